package trust

import (
	"slices"

	"github.com/assay-agent/assay/internal/journal"
)

// The conversations in a row in which a line must be blamed to quarantine its skill.
const (
	blamesIfNeverWorked = 2
	blamesIfOnceWorked  = 3
)

// Blame is a line that has been wrong since it last worked, if it ever did.
type Blame struct {
	journal.LineRun // the latest time, numbered as in the version that is judged
	Conversations   []string
	UsedToWork      bool
}

// Left is how many more conversations must blame the line to quarantine its skill.
func (b Blame) Left() int {
	if b.UsedToWork {
		return blamesIfOnceWorked - len(b.Conversations)
	}
	return blamesIfNeverWorked - len(b.Conversations)
}

// lineHere returns the number that a line has in this version, or 0 if what
// was seen of it does not carry over.
func (c *court) lineHere(run *journal.LineRun) int {
	switch {
	case c.current(run):
		return run.Line
	case run.Own && run.Fault != "" || c.LineOf == nil:
		return 0
	}
	return c.LineOf(run.Text)
}

func (c *court) weighBlame() {
	c.lifted = map[int64]string{}
	var lines []*Blame
	for i, entry := range c.facts {
		run, ok := entry.Body.(*journal.LineRun)
		if !ok || c.lineHere(run) == 0 {
			continue
		}
		at := slices.IndexFunc(lines, func(b *Blame) bool { return b.Text == run.Text })
		if at < 0 {
			at, lines = len(lines), append(lines, &Blame{LineRun: *run})
		}
		blame := lines[at]
		switch {
		case run.Fault == "":
			blame.UsedToWork, blame.Conversations = true, nil
		case mended(run, c.facts[i+1:]):
			c.lifted[entry.Seq] = "a probe has since found " + run.Subject
		case entry.Seq > c.pardon:
			blame.LineRun = *run
			blame.Line = c.lineHere(run)
			if conversation := journal.Principal(entry.Conversation); !slices.Contains(blame.Conversations, conversation) {
				blame.Conversations = append(blame.Conversations, conversation)
			}
		}
	}
	for _, blame := range lines {
		if len(blame.Conversations) > 0 {
			c.standing.Blames = append(c.standing.Blames, *blame)
		}
	}
	slices.SortStableFunc(c.standing.Blames, func(a, b Blame) int { return a.Left() - b.Left() })
}

// mended reports whether a later probe found what the line lacked.
func mended(run *journal.LineRun, later []journal.Entry) bool {
	return (run.Fault == journal.FaultProgram || run.Fault == journal.FaultPath) && slices.ContainsFunc(later, func(e journal.Entry) bool {
		probe, ok := e.Body.(*journal.Probe)
		return ok && slices.Contains(probe.Present, run.Subject)
	})
}
