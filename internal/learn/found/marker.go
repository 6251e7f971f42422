// Package found does the work that follows a turn and needs no model: it runs
// in scratch copies the checks that the turn came across, credits the skills
// that were used, and keeps a case from a turn that passed.
package found

import (
	"context"
	"slices"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/trust/evidence"
)

// Marker notes what a turn leaves to be done, so that the answer need not wait and a kill loses nothing.
// It comes after the finishers that record the turn's skills and its last snapshot.
type Marker struct{}

// Finish implements agent.Finisher.
func (Marker) Finish(_ context.Context, turn *agent.Turn) error {
	if status := turn.End.Status; status == journal.StatusCancelled || status == journal.StatusError || len(turn.Steps()) == 0 {
		return nil
	}
	entries, err := turn.Entries()
	if err != nil {
		return err
	}
	if _, end := trees(entries); end == "" {
		return nil
	}
	due := &journal.ChecksDue{Turn: evidence.Turn{Entries: entries}.Number(), Status: turn.End.Status, Found: In(turn.Steps(), turn.Conversation().Folder)}
	if len(due.Found) == 0 && len(evidence.Uses(entries)) == 0 && !slices.ContainsFunc(userChecks(entries), passed) {
		return nil
	}
	return turn.Record(due)
}

func passed(check journal.SideCheck) bool { return check.Verdict == journal.CheckPass }

// trees returns the workspace before the first change among entries, and after the last.
func trees(entries []journal.Entry) (start, end string) {
	first := true
	for _, entry := range entries {
		if snapshot, ok := entry.Body.(*journal.Snapshot); ok && snapshot.AtEnd {
			end = snapshot.Tree
		} else if ok && first {
			start, first = snapshot.Tree, false
		}
	}
	if start == "" {
		return "", ""
	}
	return start, end
}

// userChecks returns the user's checks as they stood when the agent last stopped. Those of a skill name it.
func userChecks(entries []journal.Entry) (checks []journal.SideCheck) {
	for _, entry := range entries {
		switch body := entry.Body.(type) {
		case *journal.Call:
			checks = nil
		case *journal.GoalReview:
			checks = nil
			for _, check := range body.Checks {
				checks = append(checks, journal.SideCheck{Check: check, Origin: journal.OriginUser})
			}
		case *journal.SideCheck:
			if body.Origin == journal.OriginUser && body.Verdict != "" {
				checks = append(checks, *body)
			}
		}
	}
	return checks
}
