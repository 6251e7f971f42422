package goal

import (
	"context"

	"github.com/assay-agent/assay/internal/journal"
)

// Before runs a check that belongs to no goal, ahead of the work.
func (t *Tracker) Before(ctx context.Context, command, request string) (*journal.Check, error) {
	check, err := t.run(ctx, command)
	if err == nil {
		check.Baseline = takeBaseline(t.Runner.Workspace(), command, request)
	}
	return check, err
}

// After runs a check again, and compares it with its run before the work.
func (t *Tracker) After(ctx context.Context, before *journal.Check) (*journal.Check, error) {
	changed, extended := compare(t.Runner.Workspace(), before.Baseline)
	check, err := t.run(ctx, before.Command)
	if err != nil {
		return nil, err
	}
	switch check.Changed, check.Extended = changed, extended; {
	case !check.Green:
		check.Verdict = journal.CheckFail
	case before.Green && (len(changed) == 0 || t.mayChangeTests):
		check.Verdict = journal.CheckWasGreen
	case len(changed) > 0:
		check.Verdict = journal.CheckAltered
	default:
		check.Verdict = journal.CheckPass
	}
	return check, nil
}

// Again runs a check that is kept elsewhere, for the work that task describes.
// before is its run ahead of that work; without one, the result has no verdict.
func (t *Tracker) Again(ctx context.Context, command string, before *journal.Check, task string) (*journal.Check, error) {
	if before == nil {
		return t.run(ctx, command)
	}
	t.mayChangeTests = asksToChangeTests(task)
	return t.After(ctx, before)
}
