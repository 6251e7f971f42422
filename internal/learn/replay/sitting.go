package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/work/parcel"
)

// Crew is the workers that take a sitting's rounds.
type Crew struct {
	parcel.Courier
	Lanes int    // how many rounds are out at once
	Model string // that they must have, or "" for any
	Terms Terms
	Tell  func(string)
}

// Sitting scores rounds within one budget, on workers if it has any. It is safe for concurrent use.
type Sitting struct {
	Stage Stage
	Model llm.Model // this machine's, which keeps to the budget by itself

	// The rest matters only with a crew.
	Crew     *Crew
	Here     int                         // how many rounds this machine plays at once
	ReplyCap int                         // Model's, if the terms are strict
	Left     func() Cost                 // of the budget
	Landed   func(Score, []journal.Body) // is told of what came from a worker, once that is recorded

	once    sync.Once
	here    chan struct{}
	mu      sync.Mutex
	repaid  sync.Cond
	lent    Cost
	debtors int
}

// Entry is a round, with what is to come of it.
type Entry struct {
	Round
	Errand journal.Errand
	Likely Cost                       // what it should be given at least
	Facts  func(Score) []journal.Body // are recorded with the score, in one transaction
}

// Score plays a round and records its facts. What no worker can play is played here, and the user is told why.
func (s *Sitting) Score(ctx context.Context, entry Entry) (score Score, err error) {
	if s.Crew == nil {
		score, err = s.Stage.Play(ctx, s.Model, entry.Round)
	} else {
		score, err = s.share(ctx, entry)
	}
	if err != nil || score.Worker != "" { // a worker's facts came with its transcripts
		return score, err
	}
	return score, s.Stage.Ledger.Store.AppendToHome(entry.Facts(score)...)
}

func (s *Sitting) share(ctx context.Context, entry Entry) (score Score, err error) {
	s.once.Do(func() { s.here, s.repaid.L = make(chan struct{}, max(s.Here, 1)), &s.mu })
	job, err := s.Stage.Pack(ctx, entry.Round, s.Crew.Terms)
	if err == nil {
		score, err = s.withShare(entry, func(budget Cost, whole bool) (Score, error) { return s.send(ctx, entry, job, budget, whole) })
	}
	switch {
	case errors.Is(err, parcel.ErrStays):
		score.Refusal = err.Error()
	case err != nil, score.Refusal == "":
		return score, err
	}
	s.Crew.Tell(fmt.Sprintf("Case %s runs on this machine, because %s.", entry.Case.ID, score.Refusal))
	s.here <- struct{}{}
	defer func() { <-s.here }()
	return s.withShare(entry, func(budget Cost, _ bool) (Score, error) {
		return s.Stage.Play(ctx, &Meter{Model: s.Model, Budget: budget, ReplyCap: s.ReplyCap}, entry.Round)
	})
}

func (s *Sitting) send(ctx context.Context, entry Entry, job Job, budget Cost, whole bool) (score Score, err error) {
	var facts []journal.Body
	entry.Errand.Purpose, entry.Errand.Parent = entry.Purpose, entry.Case.From
	order := parcel.Order{Kind: JobKind, Body: job, Budget: parcel.Cost(budget), Model: s.Crew.Model, Errand: entry.Errand}
	result, err := s.Crew.Send(ctx, order, func(_ journal.Errand, result *parcel.Result) ([]journal.Body, error) {
		if score = ScoreOf(result, len(entry.Sides)); score.OverBudget && !whole {
			score.Refusal = "its share of the budget ran out"
		}
		facts = entry.Facts(score)
		return facts, nil
	})
	if err == nil {
		score.Refusal = cmp.Or(score.Refusal, result.Refusal) // it may not have been sent at all
		s.Landed(score, facts)
	}
	return score, err
}

// withShare plays a round on a part of the budget. If that runs out it plays it
// again on all that is left, as it would have had alone.
func (s *Sitting) withShare(entry Entry, play func(budget Cost, whole bool) (Score, error)) (Score, error) {
	for all := false; ; all = true {
		share, whole := s.borrow(entry.Likely, all)
		score, err := play(share, whole)
		s.repay(share)
		if err != nil || whole || !score.OverBudget {
			return score, err
		}
	}
}

// borrow waits while the others may still give back enough.
func (s *Sitting) borrow(least Cost, all bool) (share Cost, whole bool) {
	const plenty = 1e15 // stands for no limit, and can be added up
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; ; s.repaid.Wait() {
		left := s.Left()
		free := Cost{max(min(left.Tokens, plenty)-s.lent.Tokens, 0), max(min(left.USD, plenty)-s.lent.USD, 0)}
		lanes := max(s.Crew.Lanes-s.debtors, 1)
		share = Cost{max(free.Tokens/lanes, least.Tokens), max(free.USD/float64(lanes), least.USD)}
		if all || !share.Within(free) {
			if share = free; s.debtors > 0 {
				continue
			}
		}
		s.lent, s.debtors = s.lent.Plus(share), s.debtors+1
		return share, s.debtors == 1 && share == free
	}
}

func (s *Sitting) repay(share Cost) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lent, s.debtors = s.lent.Less(share), s.debtors-1; s.debtors == 0 {
		s.lent = Cost{} // with no trace of rounding
	}
	s.repaid.Broadcast()
}

// InParallel starts nothing more after an error, and lets what has started finish: it is paid for.
func InParallel(lanes, count int, do func(i int) error) (first error) {
	var (
		mu    sync.Mutex
		group sync.WaitGroup
		next  int
	)
	take := func(err error) (int, bool) {
		mu.Lock()
		defer mu.Unlock()
		first, next = cmp.Or(first, err), next+1
		return next - 1, first == nil && next <= count
	}
	for range min(lanes, count) {
		group.Go(func() {
			for i, ok := take(nil); ok; {
				i, ok = take(do(i))
			}
		})
	}
	group.Wait()
	return first
}
