package evolve

import (
	"context"
	"errors"
	"fmt"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/trust"
)

// alpha is the level of the one look at the test set.
const alpha = 0.05

// Paired is one side against another, on the test cases that both finished.
type Paired struct {
	Pairs  int     `json:"pairs"`
	Wins   int     `json:"wins"`
	Losses int     `json:"losses"`
	P      float64 `json:"p"` // of a one-sided sign test
}

// compare leaves out void pairs, unless the other side passed: a version must not
// shed its losses by making them look like passing faults.
func (r *Run) compare(version, against string) (p Paired) {
	for _, id := range r.Split.Test {
		with, without := r.evaluation(version, id), r.evaluation(against, id)
		if with == nil || without == nil || without.Void != "" || with.Void != "" && !without.Pass {
			continue
		}
		if p.Pairs++; with.Pass && !without.Pass {
			p.Wins++
		} else if without.Pass && !with.Pass {
			p.Losses++
		}
	}
	p.P = trust.SignTest(p.Wins, p.Losses)
	return p
}

// test is the one look. It gives no verdict on part of the set.
func (s *search) test(ctx context.Context) (*Ending, error) {
	run := s.run
	s.purse.allow(run.Budget.USD)
	s.tell(Progress{Text: "The search is over: " + run.Finalist.Stopped})
	var all []job
	for _, id := range run.Split.Test {
		all = append(all, job{run.Finalist.Version, id}, job{run.Skill.Version, id}, job{"", id})
	}
	results, err := s.evaluate(ctx, "Testing", all)
	if errors.Is(err, replay.ErrBudget) {
		return failure(OverBudget, "The money ran out during the test, whose rollouts cost more than those before them. Raise --budget."), nil
	} else if err != nil {
		return nil, err
	}
	paired, void := run.compare(run.Finalist.Version, run.Skill.Version), ""
	for _, e := range results {
		if e.Void != "" {
			void = e.Void
		}
	}
	figures := fmt.Sprintf("On %s that the search never met, the new version won %d and lost %d against the old one (p = %.3f",
		text.Count(paired.Pairs, "test case"), paired.Wins, paired.Losses, paired.P)
	switch {
	case paired.Pairs < minTest:
		return failure(AllErred, fmt.Sprintf("Only %d of %d test cases could be finished. The last error: %s", paired.Pairs, len(run.Split.Test), void)), nil
	case paired.P < alpha:
		return &Ending{Improved, WonTest, figures + ")." + run.caveat()}, nil
	}
	return &Ending{NoImprovement, NotSignificant, fmt.Sprintf("%s, and a win needs under %g).", figures, alpha)}, nil
}

// caveat keeps a version that only does less harm from passing for one that helps.
func (r *Run) caveat() string {
	bare := r.compare(r.Finalist.Version, "")
	if bare.P < alpha {
		return ""
	}
	return fmt.Sprintf(" It is not shown to be better than no skill at all: against that it won %d and lost %d.", bare.Wins, bare.Losses)
}

// emptyHanded names the reason for which a search has no finalist. The test set stays unseen.
func (s *search) emptyHanded(stopped string) *Ending {
	count, last := map[journal.StepResult]int{}, map[journal.StepResult]string{}
	for _, step := range s.run.Steps {
		count[step.Result]++
		last[step.Result] = step.Why
	}
	identical, unusable := count[journal.StepIdentical], count[journal.StepUnusable]
	switch tried := count[journal.StepAccepted] + count[journal.StepRejected]; {
	case stopped == allPass:
		return &Ending{NoImprovement, NothingToFix, "The skill already passes every validation case. Add cases that it fails."}
	case tried > 0:
		return &Ending{NoImprovement, NoneBetter, fmt.Sprintf("Of %s tried, %d won a minibatch and none beat the old version on the validation cases. The search stopped because %s.",
			text.Count(tried, "candidate"), count[journal.StepAccepted], stopped)}
	case count[journal.StepVoid] > identical+unusable:
		return failure(AllErred, "The rollouts of every step erred. The last: "+last[journal.StepVoid])
	case identical > unusable:
		return failure(Identical, fmt.Sprintf("The candidates were identical: the reflection model returned the skill unchanged %s. Set a stronger one under [roles.reflect].", text.Count(identical, "time")))
	case unusable > 0:
		return failure(NoMutation, fmt.Sprintf("No mutation was produced: the reflection model was asked %s, and no reply could be used. The last: %s.", text.Count(identical+unusable, "time"), last[journal.StepUnusable]))
	case stopped == moneySpent && s.run.USD == 0 && len(s.cache) == 0:
		return failure(OverBudget, fmt.Sprintf("A budget of $%g does not cover the most that the first request could cost. Raise --budget, or lower max_output_tokens.", s.run.Budget.USD))
	case stopped == moneySpent || stopped == rolloutsSpent:
		return failure(OverBudget, "The budget ran out before any candidate was tried: "+stopped+". Raise it; the rollouts so far will not be paid for again.")
	}
	return &Ending{NoImprovement, NothingToFix, "The skill passes every training case, so there is no failure to learn from. Add cases that it fails."}
}
