package hermes

import (
	"crypto/sha256"
	"encoding/hex"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/lines"
	"github.com/assay-agent/assay/internal/trust/evidence"
)

// Witness derives from conversations what they show about skills.
type Witness struct {
	byName   map[string]*Skill
	read     map[[2]string]evidence.Skill // by name and text
	readSize int
	loaded   []evidence.Skill // in the conversation so far
}

// NewWitness returns a witness for a home's skills.
func NewWitness(skills []Skill) *Witness {
	w := &Witness{byName: map[string]*Skill{}, read: map[[2]string]evidence.Skill{}}
	for i := range slices.Backward(skills) { // a live skill wins over an archived one, and a name over a folder
		w.byName[path.Base(skills[i].ID)], w.byName[skills[i].ID] = &skills[i], &skills[i]
	}
	for i := range slices.Backward(skills) {
		w.byName[skills[i].Name] = &skills[i]
	}
	return w
}

// Facts returns a *journal.SkillUsage for each load, and a *journal.LineRun for each line that worked or proved
// wrong, each with the Seq of its turn's end. Nothing else can be known: Hermes ran no checks, so there is no pass.
//
// A fact's Version is skill.Version if the text that was loaded is the skill's present one.
// Give it the parts of a conversation in order.
func (w *Witness) Facts(c *Conversation) (facts []journal.Entry) {
	if c.Part == 0 {
		w.loaded = nil
	}
	loads, start := c.Loads, 0
	for i, end := range c.Entries {
		closing, ok := end.Body.(*journal.TurnEnd)
		if !ok {
			continue
		}
		turn := evidence.Turn{Entries: c.Entries[start : i+1], Status: closing.Status, Folder: c.Folder, Model: c.Model}
		start = i + 1
		// A branch starts with a copy of its parent, which has been counted.
		copied := c.Parent != "" && c.Source != SourceSubagent && end.Time.Before(c.Started.Add(time.Second))
		for ; len(loads) > 0 && loads[0].Seq <= end.Seq; loads = loads[1:] {
			if ref := w.load(loads[0]); !copied {
				facts = append(facts, journal.Entry{Seq: loads[0].Seq, Conversation: c.ID, Time: loads[0].Time, Body: &journal.SkillUsage{SkillRef: ref, Loaded: true}})
			}
		}
		if len(w.loaded) == 0 || copied {
			continue
		}
		for _, line := range evidence.Lines(turn, w.loaded) {
			facts = append(facts, journal.Entry{Seq: end.Seq, Conversation: c.ID, Time: end.Time, Body: line})
		}
	}
	return facts
}

// mostLoaded bounds the skills that a turn is held against, in a conversation that has run for months.
const mostLoaded = 16

func (w *Witness) load(load Load) journal.SkillRef {
	s := w.asRead(load)
	at := slices.IndexFunc(w.loaded, func(earlier evidence.Skill) bool { return earlier.ID == s.ID })
	if at >= 0 {
		if load.Text == "" { // Hermes does not repeat a text that the model has
			s = w.loaded[at]
		}
		w.loaded = slices.Delete(w.loaded, at, at+1)
	}
	w.loaded = append(w.loaded[max(0, len(w.loaded)+1-mostLoaded):], s)
	return s.SkillRef
}

func (w *Witness) asRead(load Load) evidence.Skill {
	key := [2]string{load.Name + "\x00" + load.Dir, load.Text}
	if s, ok := w.read[key]; ok {
		return s
	}
	s := evidence.Skill{SkillRef: journal.SkillRef{Name: load.Name, ID: load.Name}, Dir: load.Dir}
	present := w.byName[load.Name]
	if present != nil {
		s.Name, s.ID = present.Name, present.ID
		s.Files, _ = skill.Files(present.Skill) // without them, no line counts as running its own
	}
	if load.Text != "" {
		then, sum := skill.FromText(path.Join("/", load.Dir, skill.FileName), load.Text), sha256.Sum256([]byte(load.Text))
		s.Version = hex.EncodeToString(sum[:16])
		// Hermes fills in the skill's folder before the model reads it.
		filled := func(body string) string {
			return strings.TrimSpace(strings.ReplaceAll(body, skill.DirVariable, load.Dir))
		}
		if present != nil && filled(present.Body) == filled(then.Body) {
			then.Body, then.BodyLine = present.Body, present.BodyLine
			if version, err := skill.Version(present.Skill); err == nil {
				s.Version = version
			}
		}
		s.Lines = lines.Of(then)
	}
	const cacheBytes = 12 << 20
	if w.readSize += len(load.Text) + 200*(1+len(s.Lines)); w.readSize > cacheBytes {
		clear(w.read)
		w.readSize = 0
	}
	w.read[key] = s
	return s
}
