package fact

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

// The most that is attached to one message. The best fact goes whatever its size.
const (
	MaxAttached      = 5
	MaxAttachedBytes = 1_200
)

const (
	opening = "<facts>\n"
	preface = "From memory. They may be out of date: the newer wins, and directives outrank all.\n"
	closing = "</facts>"
	label   = ", fact "
)

// Recall attaches to each request of one conversation the facts that fit it.
type Recall struct {
	Store Store
	Rules func() (Rules, error)

	system string
	from   int64           // the model no longer sees the entries before it
	told   map[int64]int64 // the request that carried each fact
}

// Apply notes what the model has in view.
func (r *Recall) Apply(entry journal.Entry) {
	switch body := entry.Body.(type) {
	case *journal.Prefix:
		r.system = body.System
	case *journal.Compaction:
		r.from = max(r.from, body.KeepFrom)
		maps.DeleteFunc(r.told, func(_, seq int64) bool { return seq < r.from })
	case *journal.Request:
		_, block, _ := cutBlock(body.Context)
		for line := range strings.Lines(block) {
			if r.told == nil {
				r.told = map[int64]int64{}
			}
			r.told[idOf(line)] = entry.Seq
		}
	}
}

// Reset implements agent.View.
func (r *Recall) Reset() { r.system, r.from, r.told = "", 0, nil }

// Standing is empty: after a summary, a fact is attached again when it fits.
func (*Recall) Standing() string { return "" }

// Brief implements agent.Briefer. A turn can do without facts, so a failure is only reported.
func (r *Recall) Brief(ctx context.Context, turn *agent.Turn) (string, error) {
	brief, err := r.attachment(ctx, turn)
	if err != nil && ctx.Err() == nil {
		turn.NotifyOnce("No facts were recalled for this message: " + err.Error())
	}
	return brief, nil
}

func (r *Recall) attachment(ctx context.Context, turn *agent.Turn) (string, error) {
	matches, err := r.Store.Fitting(ctx, text.Head(turn.Request.Text, 8_000))
	if len(matches) == 0 {
		return "", err
	}
	rules, err := r.Rules()
	if err != nil {
		return "", err
	}
	matches = slices.DeleteFunc(matches, func(m Match) bool { return rules.Reworded(m.Text) != nil })
	var lines string
	for _, match := range matches[:min(len(matches), MaxAttached)] {
		if line := Line(match.Fact); !r.inView(match.Fact, turn.Conversation().ID) && (lines == "" || len(lines)+len(line) <= MaxAttachedBytes) {
			lines += line
		}
	}
	if lines == "" {
		return "", nil
	}
	return opening + preface + lines + closing, nil
}

func (r *Recall) inView(f Fact, conversation string) bool {
	_, told := r.told[f.ID]
	saidHere := func(c journal.Citation) bool { return c.Conversation == conversation && c.Entry >= r.from }
	return told || f.Stated && slices.ContainsFunc(f.Source.Evidence, saidHere) || strings.Contains(r.system, "\n"+f.Text+"\n")
}

// Line is a fact as a model reads it.
func Line(f Fact) string {
	return fmt.Sprintf("- %s (%s %s%s%d)\n", Defuse(text.Line(f.Text, MaxBytes)), Label(f), f.Date.Format(time.DateOnly), label, f.ID)
}

// idOf returns 0 for a line that is not a fact's.
func idOf(line string) int64 {
	at := strings.LastIndex(line, label)
	if at < 0 {
		return 0
	}
	id, _ := strconv.ParseInt(strings.TrimSuffix(line[at+len(label):], ")\n"), 10, 64)
	return id
}

func cutBlock(attached string) (before, block, after string) {
	before, rest, found := strings.Cut(attached, opening+preface)
	if !found {
		return attached, "", ""
	}
	block, after, _ = strings.Cut(rest, closing)
	return before, block, after
}

// Without returns what was attached to a request, less the facts with these numbers.
func Without(attached string, ids []int64) string {
	before, block, after := cutBlock(attached)
	kept := slices.DeleteFunc(slices.Collect(strings.Lines(block)), func(line string) bool { return slices.Contains(ids, idOf(line)) })
	if len(kept) == 0 {
		return before + after
	}
	return before + opening + preface + strings.Join(kept, "") + closing + after
}
