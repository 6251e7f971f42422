package claims

import (
	"context"
	"fmt"
	"slices"
	"strconv"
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
	record, err := r.record(turn)
	if err != nil {
		return nil, err
	}
	var own []string
	for _, claim := range Unsupported(turn.Answer, record) {
		own = append(own, fmt.Sprintf("%q: %s", claim.Text, claim.Why))
	}
	theirs, err := subagentsClaims(turn, record)
	turn.End.Unverified = slices.Concat(own, theirs)
	// An agent that has given up on a red check has been sent back enough.
	if err != nil || len(own) == 0 || turn.Nudged(nudgeReason) > 0 || turn.End.Status != "" {
		return nil, err
	}
	return &journal.Nudge{Reason: nudgeReason, Text: "Nothing in the record supports these claims in your answer:\n- " +
		strings.Join(own, "\n- ") + "\nVerify them with your tools or take them back, then give your whole answer again."}, nil
}

// quotedIn reports whether an entry of TurnEnd.Unverified is about this claim.
func (c Claim) quotedIn(unverified string) bool {
	return strings.HasPrefix(unverified, strconv.Quote(c.Text))
}

// record holds earlier turns only if the turn's own steps leave something open.
func (r Reviewer) record(turn *agent.Turn) (Record, error) {
	conversation := turn.Conversation()
	record := Record{Steps: slices.Clone(turn.Steps()), Folder: conversation.Folder, Since: conversation.Started}
	if r.GreenChecks != nil {
		for _, check := range r.GreenChecks() {
			record.Steps = append(record.Steps, stepOf(check, record.Folder))
		}
	}
	if opened, err := withSubagents(conversation, record); err != nil || len(Unsupported(turn.Answer, opened)) == 0 {
		return opened, err
	}
	entries, err := conversation.Entries(0)
	if err != nil {
		return record, err
	}
	record.Earlier = earlierSteps(entries, record.Folder)
	record.Seen = func(s string) bool {
		return slices.ContainsFunc(entries, func(e journal.Entry) bool { return strings.Contains(witnessed(e), s) })
	}
	return withSubagents(conversation, record)
}
