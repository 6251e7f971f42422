package replay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/policy"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/snapshot"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/trust"
	"github.com/assay-agent/assay/internal/work/parcel"
)

// JobKind names the jobs that are rounds.
const JobKind = "round"

const maxSides = 2

// Terms are the settings of a round's home that bear on its score, or on its cost.
type Terms struct {
	Steps          int           `json:"steps"`
	CommandSeconds int           `json:"command_seconds"`
	Deny           []policy.Rule `json:"deny,omitempty"`

	Priced bool `json:"priced,omitempty"` // only dollars bound it, so the worker's model needs a price
	Strict bool `json:"strict,omitempty"` // not even the last reply may pass the budget
}

// Job is a round with all that another machine needs to play it.
type Job struct {
	Terms
	Task   string      `json:"task"`
	Check  string      `json:"check"`
	Folder string      `json:"folder,omitempty"` // its name alone
	Start  parcel.Tree `json:"start"`
	Solved *solution   `json:"solved,omitempty"`
	Sides  []*side     `json:"sides"`
}

// solution is the work that once passed the check, which shows whether a worker can run it.
type solution struct {
	Changes []snapshot.Change `json:"changes"`
	End     parcel.Tree       `json:"end"` // of the files, only those that changed
}

type side struct {
	journal.SkillRef
	Ref    string               `json:"ref"`
	Limits []journal.Limitation `json:"limits,omitempty"`
	Tree   parcel.Tree          `json:"tree"`
}

// Pack makes a job of a round. The error for one that cannot travel wraps parcel.ErrStays.
func (s Stage) Pack(ctx context.Context, round Round, terms Terms) (job Job, err error) {
	c := round.Case
	packer := &parcel.Packer{Maker: s.Maker, Origin: c.Origin}
	job = Job{Terms: terms, Task: c.Task, Check: c.Check}
	if c.Origin != "" {
		job.Folder = filepath.Base(c.Origin)
	}
	words := []string{c.Task, c.Check, job.Folder}
	for _, rule := range terms.Deny {
		words = append(words, rule.Text, rule.Pattern)
	}
	if err := packer.Text("its task, its check or a directive", words...); err != nil {
		return job, err
	}
	if job.Start, err = packer.Tree(ctx, c.Start, nil); err == nil && c.Solved != nil {
		var changed parcel.Changes
		job.Solved = &solution{}
		changed, job.Solved.Changes, err = packer.Changed(ctx, nil, c.Solved)
		job.Solved.End = changed.New
	}
	for i := 0; i < len(round.Sides) && err == nil; i++ {
		if job.Sides = append(job.Sides, nil); round.Sides[i] != nil {
			record := round.Sides[i]
			job.Sides[i] = &side{SkillRef: ledger.Ref(record.Skill, record.Version), Ref: record.Skill.Ref, Limits: record.Limits}
			job.Sides[i].Tree, err = packer.Skill(ctx, record.Skill)
		}
	}
	if errors.Is(err, snapshot.ErrNotFound) || errors.Is(err, snapshot.ErrDamaged) {
		err = parcel.Staysf("%v", err) // Vet will say so
	}
	return job, err
}

// Unpack returns a job's round, and writes its skills below dir.
func (s Stage) Unpack(ctx context.Context, job Job, dir string) (round Round, err error) {
	if len(job.Sides) == 0 || len(job.Sides) > maxSides || job.Folder != "" && (!parcel.IsPath(job.Folder) || strings.Contains(job.Folder, "/")) {
		return round, errors.New("it is damaged: it needs one or two sides, and a plain name for its folder")
	}
	round = Round{Case: cases.Case{Task: job.Task, Check: job.Check, Start: job.Start.Walk}, Purpose: journal.PurposeRemote}
	if solved := job.Solved; solved != nil {
		if slices.ContainsFunc(solved.Changes, func(c snapshot.Change) bool { return !parcel.IsPath(c.Path) }) {
			return round, errors.New("it is damaged: it changes a path outside its workspace")
		}
		round.Case.Solved = &cases.Work{End: solved.End.Walk, Changes: func() ([]snapshot.Change, error) { return solved.Changes, nil }}
	}
	for i := 0; i < len(job.Sides) && err == nil; i++ {
		if round.Sides = append(round.Sides, nil); job.Sides[i] != nil {
			round.Sides[i], err = s.unpackSide(ctx, job.Sides[i], filepath.Join(dir, fmt.Sprint(i)))
		}
	}
	return round, err
}

func (s Stage) unpackSide(ctx context.Context, packed *side, dir string) (*ledger.Record, error) {
	if !parcel.IsPath(path.Base(packed.ID)) {
		return nil, errors.New("it is damaged: its skill has no name")
	}
	read, err := packed.Tree.UnpackSkill(ctx, s.Maker, dir)
	read.Name, read.ID, read.Ref = packed.Name, packed.ID, packed.Ref
	return &ledger.Record{Skill: read, Standing: trust.Standing{SkillRef: packed.SkillRef, Limits: packed.Limits}}, err
}

// Identity is the same for the jobs of one case.
func (j Job) Identity() [sha256.Size]byte {
	j.Sides = nil
	encoded, _ := json.Marshal(j) // it was decoded from JSON
	return sha256.Sum256(encoded)
}

// Answer is a worker's score as it travels home, with the transcript of each side.
func (s Stage) Answer(score Score) (result parcel.Result, err error) {
	result.Transcripts = make([]parcel.Transcript, len(score.Results))
	for i := 0; i < len(score.Results) && err == nil; i++ {
		result.Transcripts[i].Entries, err = s.Ledger.Store.Parcel(score.Results[i].Conversation)
	}
	if err == nil {
		result.Body, err = json.Marshal(score)
	}
	return result, err
}

// ScoreOf reads what came back for a round of so many sides.
func ScoreOf(result *parcel.Result, sides int) Score {
	var score Score
	refusal := result.Refusal
	switch unread := json.Unmarshal(result.Body, &score); {
	case refusal != "":
	case score.Unfit != "": // the fault may be that machine's
		refusal = fmt.Sprintf("on the worker %s, %s", result.Worker, text.Printable(text.Line(score.Unfit, 300)))
	case unread != nil, len(score.Results) != len(result.Transcripts), len(score.Results) > sides,
		len(score.Results) < sides && score.Err() == nil && score.Last().Void == "":
		refusal = "the result from the worker " + result.Worker + " is damaged"
	}
	if refusal != "" {
		score = Score{Refusal: refusal}
	}
	score.Model, score.Worker, score.Spent = result.Model, cmp.Or(result.Worker, "unknown"), Cost(result.Spent)
	for i := range score.Results {
		score.Results[i].Conversation, score.Results[i].Worker = result.Transcripts[i].ID, score.Worker
	}
	return score
}
