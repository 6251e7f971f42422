package claims

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
)

const nudgeReason = "claims"

// Reviewer gives the model one chance to verify what the journal does not
// support, and reports what is left as unverified.
type Reviewer struct {
	Checked func() bool // see Record.Checked
}

// Review implements agent.Reviewer.
func (r Reviewer) Review(_ context.Context, turn *agent.Turn) (*journal.Nudge, error) {
	var failure error
	entries := sync.OnceValue(func() (entries []journal.Entry) {
		entries, failure = turn.Conversation().Entries(0)
		return entries
	})
	unsupported := Unsupported(turn.Answer, Record{
		Steps: turn.Steps(), Checked: r.Checked(), Folder: turn.Conversation().Folder,
		Seen: func(s string) bool {
			return slices.ContainsFunc(entries(), func(e journal.Entry) bool { return strings.Contains(witnessed(e), s) })
		},
	})
	turn.End.Unverified = nil
	for _, claim := range unsupported {
		turn.End.Unverified = append(turn.End.Unverified, fmt.Sprintf("%q: %s", claim.Text, claim.Why))
	}
	// An agent that has given up on a red check has been sent back enough.
	if failure != nil || len(unsupported) == 0 || turn.Nudged(nudgeReason) > 0 || turn.End.Status != "" {
		return nil, failure
	}
	return &journal.Nudge{Reason: nudgeReason, Text: "Nothing in the record supports these claims in your answer:\n- " +
		strings.Join(turn.End.Unverified, "\n- ") + "\nVerify them with your tools or take them back, then give your whole answer again."}, nil
}

// witnessed is the part of an entry that the model did not make up itself.
func witnessed(entry journal.Entry) string {
	switch body := entry.Body.(type) {
	case *journal.Prefix:
		return body.System
	case *journal.Request, *journal.Goal, *journal.Check:
		return entry.Text()
	case *journal.Result:
		if body.Status == tool.StatusOK {
			return body.Text + "\n" + strings.Join(body.Paths, "\n")
		}
	}
	return ""
}
