package evolve

import (
	"context"
	"sync"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/replay"
)

// job is one version on one case.
type job struct{ version, caseID string }

func jobs(version string, caseIDs []string) []job {
	all := make([]job, len(caseIDs))
	for i, id := range caseIDs {
		all[i] = job{version, id}
	}
	return all
}

// fillCache takes in what earlier runs found with the same model, and all that this
// one has. Test rollouts and void ones are never borrowed.
func (s *search) fillCache(earlier []*Run) {
	s.cache = map[job]*journal.Evaluation{}
	for _, run := range earlier {
		for _, e := range run.Evaluations {
			if run.Model == s.run.Model && !e.Test && e.Void == "" {
				s.cache[job{e.Version, e.Case}] = e
			}
		}
	}
	for _, e := range s.run.Evaluations {
		s.cache[job{e.Version, e.Case}] = e
	}
}

// evaluate runs the jobs that are not in the cache, several at once, and records each as it ends.
func (s *search) evaluate(ctx context.Context, what string, all []job) ([]*journal.Evaluation, error) {
	results, done := make([]*journal.Evaluation, len(all)), 0
	var due []int
	for i, j := range all {
		if results[i] = s.cache[j]; results[i] == nil {
			due = append(due, i)
		}
	}
	var mu sync.Mutex
	likely := s.likelyCost()
	return results, replay.InParallel(s.parallel, len(due), func(n int) error {
		j := all[due[n]]
		e, err := s.lab.rollout(ctx, journal.Evaluation{RunRef: s.run.RunRef, Version: j.version, Case: j.caseID, Test: s.run.Finalist != nil}, likely)
		if err != nil {
			return err
		}
		s.apply(e)
		mu.Lock()
		defer mu.Unlock()
		results[due[n]], s.cache[j], done = e, e, done+1
		s.tell(Progress{Text: what, Done: done, Total: len(due)})
		return nil
	})
}

func score(e *journal.Evaluation) float64 {
	if e.Pass {
		return 1
	}
	return 0
}

func scores(all []*journal.Evaluation) []float64 {
	row := make([]float64, len(all))
	for i, e := range all {
		row[i] = score(e)
	}
	return row
}

func passes(scores []float64) (count int) {
	for _, score := range scores {
		count += int(score)
	}
	return count
}

// allVoid returns the first reason if no rollout says anything of the skill.
func allVoid(all []*journal.Evaluation) string {
	for _, e := range all {
		if e.Void == "" {
			return ""
		}
	}
	return all[0].Void
}

func pick[T any](from []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = from[place]
	}
	return picked
}
