// Package evolve searches for a better text of a skill with GEPA, scoring each
// candidate by replaying cases, and then holds the best one against cases that
// the search never met. All its state is a fold over journal entries, so a run
// that is killed goes on from its last rollout.
package evolve

import (
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/journal"
)

// Run is what the journal holds on one run.
type Run struct {
	journal.Evolution
	Started     time.Time
	Evaluations []*journal.Evaluation
	Mutations   []*journal.Mutation
	Steps       []*journal.EvolutionStep
	Finalist    *journal.Finalist
	End         *journal.EvolutionEnd

	USD         float64
	LargestHold float64
}

// Runs sorts entries into their runs, oldest first.
func Runs(entries []journal.Entry) (runs []*Run) {
	byID := map[string]*Run{}
	for _, entry := range entries {
		if start, ok := entry.Body.(*journal.Evolution); ok {
			byID[start.Run] = &Run{Evolution: *start, Started: entry.Time}
			runs = append(runs, byID[start.Run])
		} else if fact, ok := entry.Body.(journal.RunFact); ok && byID[fact.Of().Run] != nil {
			byID[fact.Of().Run].apply(fact)
		}
	}
	return runs
}

func (r *Run) apply(fact journal.RunFact) {
	switch fact := fact.(type) {
	case *journal.Evaluation:
		r.Evaluations = append(r.Evaluations, fact)
	case *journal.Charge:
		r.USD, r.LargestHold = r.USD+fact.USD, max(r.LargestHold, fact.Held)
	case *journal.Mutation:
		r.Mutations = append(r.Mutations, fact)
	case *journal.EvolutionStep:
		r.Steps = append(r.Steps, fact)
	case *journal.Finalist:
		r.Finalist = fact
	case *journal.EvolutionEnd:
		r.End = fact
	}
}

// Spent is what the run has used so far.
func (r *Run) Spent() journal.Spend { return journal.Spend{Rollouts: len(r.Evaluations), USD: r.USD} }

// members are the steps that added to the pool, in the pool's order.
func (r *Run) members() []*journal.EvolutionStep {
	return slices.DeleteFunc(slices.Clone(r.Steps), func(step *journal.EvolutionStep) bool { return step.Scores == nil })
}

func (r *Run) evaluation(version, caseID string) *journal.Evaluation {
	for _, e := range r.Evaluations {
		if e.Version == version && e.Case == caseID {
			return e
		}
	}
	return nil
}

// The ways that a run ends.
const (
	Improved      = "improved"
	NoImprovement = "no_improvement"
	Failed        = "failed"
	Unfinished    = "unfinished" // it is running, or waits to be resumed
)

// The causes, by the status that each belongs to.
const (
	WonTest = "won_test"

	NothingToFix   = "nothing_to_fix"
	NoneBetter     = "no_better_candidate"
	NotSignificant = "not_significant"

	TooFewCases = "too_few_cases"
	NoReflector = "no_reflection_model"
	NoMutation  = "no_mutation"
	Identical   = "identical_candidates"
	AllErred    = "rollouts_erred"
	OverBudget  = "budget_spent"
	Changed     = "skill_changed"
	Abandoned   = "abandoned"
)

// Ending is how a run ends. As an error it ends one at once.
type Ending struct{ Status, Cause, Reason string }

func (e *Ending) Error() string { return e.Reason }

func failure(cause, reason string) *Ending { return &Ending{Failed, cause, reason} }
