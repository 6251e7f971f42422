package claims

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
)

const nudgeReason = "claims"

// Reviewer gives the model one chance to verify what the journal does not
// support, and reports what is left as unverified.
type Reviewer struct {
	// GreenChecks returns the user's checks that were green after the last step. It may be nil.
	GreenChecks func() []journal.Check
}

// Review implements agent.Reviewer.
func (r Reviewer) Review(_ context.Context, turn *agent.Turn) (*journal.Nudge, error) {
	unsupported, err := r.unsupported(turn)
	turn.End.Unverified = nil
	for _, claim := range unsupported {
		turn.End.Unverified = append(turn.End.Unverified, fmt.Sprintf("%q: %s", claim.Text, claim.Why))
	}
	// An agent that has given up on a red check has been sent back enough.
	if err != nil || len(unsupported) == 0 || turn.Nudged(nudgeReason) > 0 || turn.End.Status != "" {
		return nil, err
	}
	return &journal.Nudge{Reason: nudgeReason, Text: "Nothing in the record supports these claims in your answer:\n- " +
		strings.Join(turn.End.Unverified, "\n- ") + "\nVerify them with your tools or take them back, then give your whole answer again."}, nil
}

// unsupported reads the journal only if the turn's own steps leave something open.
func (r Reviewer) unsupported(turn *agent.Turn) ([]Claim, error) {
	conversation := turn.Conversation()
	record := Record{Steps: slices.Clone(turn.Steps()), Folder: conversation.Folder, Since: conversation.Started}
	if r.GreenChecks != nil {
		for _, check := range r.GreenChecks() {
			record.Steps = append(record.Steps, stepOf(check, record.Folder))
		}
	}
	if len(Unsupported(turn.Answer, record)) == 0 {
		return nil, nil
	}
	entries, err := conversation.Entries(0)
	record.Earlier = earlierSteps(entries, record.Folder)
	record.Seen = func(s string) bool {
		return slices.ContainsFunc(entries, func(e journal.Entry) bool { return strings.Contains(witnessed(e), s) })
	}
	return Unsupported(turn.Answer, record), err
}
