package fact

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/assay-agent/assay/internal/search"
)

// leastWeighed is how many of the best facts are read and weighed.
const leastWeighed = 40

// Match is a fact that a search found.
type Match struct {
	Fact
	Score float64 `json:"score"` // comparable only within one result
	Fits  bool    `json:"fits"`  // well enough to be attached to such a request
}

// Search returns the current facts that share a word or a topic with query, best first.
func (s Store) Search(ctx context.Context, query string, limit int) ([]Match, error) {
	if has, err := s.Journal.HasFacts(); !has {
		return nil, err
	}
	about := newTopic(query)
	total, holders, err := s.Journal.FactPostings(s.Owner, about.stems)
	if err != nil || total == 0 {
		return nil, err
	}
	scores, shared := about.weigh(total, holders)
	best := 0.0
	for _, score := range scores {
		best = max(best, score)
	}
	similarities, err := s.similarities(ctx, query)
	if err != nil {
		return nil, err
	}
	for id, score := range scores {
		scores[id] = search.Fuse(score, best, similarities[id])
	}
	for id, similarity := range similarities {
		if _, found := scores[id]; !found && similarity >= search.Related {
			scores[id] = search.Fuse(0, best, similarity)
		}
	}
	better := func(a, b int64) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(b, a)) }
	ids := slices.SortedFunc(maps.Keys(scores), better)
	facts, err := s.Journal.FactsByID(s.Owner, ids[:min(len(ids), limit)])
	matches := make([]Match, len(facts))
	for i, f := range facts {
		matches[i] = Match{f, scores[f.ID], similarities[f.ID] >= search.Related || about.fits(f.Text, shared[f.ID])}
	}
	slices.SortFunc(matches, func(a, b Match) int { return better(a.ID, b.ID) })
	return matches, err
}

// Fitting returns the facts that bear on a request, best first, and none if none does.
func (s Store) Fitting(ctx context.Context, request string) ([]Match, error) {
	matches, err := s.Search(ctx, request, leastWeighed)
	return slices.DeleteFunc(matches, func(m Match) bool { return !m.Fits }), err
}
