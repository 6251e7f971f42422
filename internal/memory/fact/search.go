package fact

import (
	"cmp"
	"context"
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
	shared := about.weigh(total, holders)
	similarities, err := s.similarities(ctx, query, total)
	if err != nil {
		return nil, err
	}
	ranked := rank(shared, similarities)
	ranked = ranked[:min(len(ranked), limit)]
	ids := make([]int64, len(ranked))
	for i, r := range ranked {
		ids[i] = r.id
	}
	facts, err := s.Journal.FactsByID(s.Owner, ids)
	var matches []Match
	for _, r := range ranked {
		if at, found := slices.BinarySearchFunc(facts, r.id, func(f Fact, id int64) int { return cmp.Compare(f.ID, id) }); found {
			matches = append(matches, Match{facts[at], r.score, similarities[r.id] >= search.Related || about.fits(facts[at].Text, shared[r.id])})
		}
	}
	return matches, err
}

type scored struct {
	id    int64
	score float64
}

// rank puts the newer of two equals first.
func rank(shared map[int64]overlap, similarities map[int64]float64) (ranked []scored) {
	best := 0.0
	for _, o := range shared {
		best = max(best, o.score)
	}
	for id, o := range shared {
		ranked = append(ranked, scored{id, search.Fuse(o.score, best, similarities[id])})
	}
	for id, similarity := range similarities {
		if similarity >= search.Related && shared[id].words == 0 {
			ranked = append(ranked, scored{id, search.Fuse(0, best, similarity)})
		}
	}
	slices.SortFunc(ranked, func(a, b scored) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.id, a.id)) })
	return ranked
}

// Fitting returns the facts that bear on a request, best first, and none if none does.
func (s Store) Fitting(ctx context.Context, request string) ([]Match, error) {
	matches, err := s.Search(ctx, request, leastWeighed)
	return slices.DeleteFunc(matches, func(m Match) bool { return !m.Fits }), err
}
