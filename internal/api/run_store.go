package api

import (
	"slices"
	"sync"
	"time"
)

// What is kept of the runs that have ended. Their conversations stay in the journal.
const (
	maxEndedRuns  = 200
	maxEndedBytes = 16 << 20
	endedRunTime  = time.Hour
)

// runStore holds the runs, oldest first. Its zero value is ready for use.
type runStore struct {
	mu   sync.Mutex
	runs []*run
}

func (s *runStore) add(r *run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, r)
	s.prune()
}

// find returns nil for a run that is not kept.
func (s *runStore) find(id string) *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prune()
	if at := slices.IndexFunc(s.runs, func(r *run) bool { return r.id == id }); at >= 0 {
		return s.runs[at]
	}
	return nil
}

// prune goes by when a run ended, so that a long one is not the first to be forgotten.
func (s *runStore) prune() {
	type ending struct {
		run   *run
		time  time.Time
		bytes int
	}
	var endings []ending
	for _, r := range s.runs {
		r.mu.Lock()
		if !r.ended.IsZero() {
			endings = append(endings, ending{r, r.ended, r.bytes})
		}
		r.mu.Unlock()
	}
	slices.SortFunc(endings, func(a, b ending) int { return b.time.Compare(a.time) })
	bytes := 0
	for i, e := range endings {
		if bytes += e.bytes; i >= maxEndedRuns || bytes > maxEndedBytes || time.Since(e.time) > endedRunTime {
			s.runs = slices.DeleteFunc(s.runs, func(r *run) bool { return r == e.run })
		}
	}
}
