package evolve

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/evolve/gepa"
	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/text"
)

const (
	minibatch = 3
	maxMerges = 5
	arms      = 3 // of the test: the new version, the old one and none

	maxBarren = 5  // steps in a row that give nothing to try
	patience  = 12 // steps that add nothing to the pool

	// costMargin allows for test rollouts that cost more than those before them.
	costMargin = 1.5
)

// lab is what a search does to the world.
type lab interface {
	keep(body string) (version string, err error)
	rollout(ctx context.Context, blank journal.Evaluation, likelyUSD float64) (*journal.Evaluation, error) // fills it in, and records it
	reflect(ctx context.Context, b brief) (*journal.Mutation, error)
}

// Progress is a step that has ended or, with a Total, how far a batch of rollouts is.
type Progress struct {
	Text        string
	Done, Total int
	Spent       journal.Spend
}

// search is a run while it runs.
type search struct {
	lab      lab
	store    func(...journal.Body) error
	progress func(Progress)
	parallel int
	secrets  *redact.Redactor
	seed     []string            // the sections of the old version
	answers  map[string][]answer // by case
	cache    map[job]*journal.Evaluation
	purse    *purse

	mu  sync.Mutex // for run, while rollouts are under way
	run *Run
}

func (s *search) record(fact journal.RunFact) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.store(fact)
	if err == nil {
		s.run.apply(fact)
	}
	return err
}

// apply takes in a fact that has been recorded.
func (s *search) apply(fact journal.RunFact) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.run.apply(fact)
}

// landed counts what a worker has spent.
func (s *search) landed(_ replay.Score, facts []journal.Body) {
	for _, fact := range facts {
		if charge, ok := fact.(*journal.Charge); ok {
			s.purse.deduct(charge.USD)
			s.apply(charge)
		}
	}
}

func (s *search) charge(usd, held float64) error {
	return s.record(&journal.Charge{RunRef: s.run.RunRef, USD: usd, Held: held})
}

func (s *search) tell(p Progress) {
	s.mu.Lock()
	p.Spent = s.run.Spent()
	s.mu.Unlock()
	s.progress(p)
}

// toEnd takes the run from wherever it is to its ending. An error leaves it to be resumed.
func (s *search) toEnd(ctx context.Context) (*Ending, error) {
	var err error
	if s.run.Finalist == nil {
		err = s.explore(ctx)
	}
	if err == nil {
		return s.test(ctx)
	}
	if ending, ok := errors.AsType[*Ending](err); ok {
		return ending, nil
	}
	return nil, err
}

// explore takes steps until it must stop, and then names a finalist or returns an *Ending.
func (s *search) explore(ctx context.Context) error {
	stopped := s.mustStop()
	for ; stopped == ""; stopped = s.mustStop() {
		s.purse.allow(s.run.Budget.USD - s.testReserve())
		step, err := s.step(ctx)
		if errors.Is(err, replay.ErrBudget) {
			stopped = moneySpent
			break
		} else if err != nil {
			return err
		}
		step.RunRef, step.Spent = s.run.RunRef, len(s.run.Evaluations)
		if err := s.record(step); err != nil {
			return err
		}
		s.tell(Progress{Text: describe(len(s.run.Steps)-1, step)})
	}
	pool := s.pool()
	if len(pool) == 0 || pool[pool.Best()].Mean() == pool[0].Mean() {
		return s.emptyHanded(stopped)
	}
	return s.record(&journal.Finalist{RunRef: s.run.RunRef, Version: s.run.members()[pool.Best()].Version, Stopped: stopped})
}

// step has a generator of its own, so that a step which is taken up again makes the same choices.
func (s *search) step(ctx context.Context) (*journal.EvolutionStep, error) {
	if len(s.run.Steps) == 0 {
		results, err := s.evaluate(ctx, "Validating the old version", jobs(s.run.Skill.Version, s.run.Split.Validation))
		if err != nil {
			return nil, err
		} else if why := allVoid(results); why != "" {
			return nil, failure(AllErred, "Every rollout erred. The first: "+why)
		}
		return &journal.EvolutionStep{Result: journal.StepSeed, Version: s.run.Skill.Version, Scores: scores(results)}, nil
	}
	pool, random := s.pool(), rand.New(rand.NewPCG(s.run.Seed, uint64(len(s.run.Steps))))
	if triple, due := s.mergeDue(pool, random); due {
		return s.merge(ctx, pool, triple, random)
	}
	return s.mutate(ctx, pool, pool.Sample(random))
}

func (s *search) pool() (pool gepa.Pool) {
	for _, step := range s.run.members() {
		parts := s.seed
		if step.Donors != nil {
			parts = pool.Assemble(step.Donors)
		} else if step.Parents != nil {
			parts = slices.Clone(pool[step.Parents[0]].Parts)
			parts[step.Section] = step.Text
		}
		pool = append(pool, gepa.Candidate{Parts: parts, Parents: step.Parents, Scores: step.Scores})
	}
	return pool
}

const (
	rolloutsSpent = "the rollouts that are left are kept for the test"
	moneySpent    = "the money that is left is kept for the test"
	allPass       = "every validation case passes"
)

// mustStop says why no further step may begin. One begins only if all of it fits beside the test.
func (s *search) mustStop() string {
	steps, split := s.run.Steps, s.run.Split
	if len(steps) == 0 {
		return ""
	}
	idle, barren, tried := 0, 0, false
	for ; steps[len(steps)-1-idle].Scores == nil; idle++ {
		switch steps[len(steps)-1-idle].Result {
		case journal.StepRejected:
			tried = true
		case journal.StepIdentical, journal.StepUnusable, journal.StepVoid:
			if !tried {
				barren++
			}
		}
	}
	switch {
	case passes(steps[0].Scores) == len(split.Validation):
		return allPass
	case steps[len(steps)-1].Spent+stepCost(split)+arms*len(split.Test) > s.run.Budget.Rollouts:
		return rolloutsSpent
	case barren >= max(maxBarren, len(s.seed)):
		return text.Count(barren, "step") + " in a row gave nothing to try"
	case idle >= max(patience, 2*len(split.Train)/minibatch):
		return fmt.Sprintf("%d steps in a row found nothing better", idle)
	}
	return ""
}

// stepCost is the most rollouts that one step takes.
func stepCost(split journal.Split) int { return 2*minibatch + len(split.Validation) }

// testReserve is the money that the search must leave.
func (s *search) testReserve() float64 {
	return costMargin*s.meanCost()*float64(arms*len(s.run.Split.Test)) + s.run.LargestHold
}

// likelyCost is the money that one rollout should have room for.
func (s *search) likelyCost() float64 { return costMargin*s.meanCost() + s.run.LargestHold }

func (s *search) meanCost() float64 {
	total := 0.0
	for _, e := range s.cache {
		total += e.USD
	}
	return total / float64(max(len(s.cache), 1))
}
