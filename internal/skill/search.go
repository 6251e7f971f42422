package skill

import (
	"context"
	"fmt"
	"slices"

	"github.com/assay-agent/assay/internal/search"
)

// Match is a skill that a query found, without its body.
type Match struct {
	Skill
	Score float64 // higher is better; comparable only within one result
}

// Search returns the skills that share a word with query, best first: at most
// limit of them, or all if limit is not positive.
func (l *Library) Search(ctx context.Context, query string, limit int) ([]Match, error) {
	var hits []hit
	_, err := l.read(ctx, func(v view) (err error) {
		hits, err = v.rank(search.Terms(query), limit)
		return err
	})
	return matches(hits), err
}

// recallDepth is how far down the ranking Recall looks, beyond its limit.
const recallDepth = 10

// Recall returns the skills worth offering for a request, in Search's order:
// those that fit it and are meant for this system. Often there are none.
func (l *Library) Recall(ctx context.Context, request string, limit int) ([]Match, error) {
	if limit <= 0 {
		return nil, nil
	}
	var offered []hit
	_, err := l.read(ctx, func(v view) error {
		terms := search.Terms(request)
		hits, err := v.rank(terms, limit+recallDepth)
		if err == nil {
			offered, err = v.fitting(hits, terms, limit)
		}
		return err
	})
	return matches(offered), err
}

type hit struct {
	entry
	score float64
}

func matches(hits []hit) []Match {
	found := make([]Match, len(hits))
	for i, h := range hits {
		found[i] = Match{h.Skill, h.score}
	}
	return found
}

// rank adds a skill's BM25 score over its name and description, where the name
// counts double, to its score over the body.
func (v view) rank(terms []string, limit int) ([]hit, error) {
	const query = `SELECT id, total FROM skills JOIN (
			SELECT row, -sum(score) AS total FROM (
				SELECT rowid AS row, bm25(heads, 2, 1) AS score FROM heads WHERE heads MATCH ?1
				UNION ALL
				SELECT rowid, bm25(bodies) FROM bodies WHERE bodies MATCH ?2
			) GROUP BY row
		) ON id = row ORDER BY total DESC, folder LIMIT ?3`
	if len(terms) == 0 {
		return nil, nil
	}
	if limit <= 0 {
		limit = -1
	}
	// Nearly every body has the everyday words: they would cost most and tell least.
	telling := slices.DeleteFunc(slices.Clone(terms), search.IsEveryday)
	if len(telling) == 0 {
		telling = terms
	}
	var hits []hit
	var h hit
	args := []any{search.Match(terms), search.Match(telling), limit}
	if err := v.each(query, args, []any{&h.row, &h.score}, func() { hits = append(hits, h) }); err != nil {
		return nil, err
	}
	for i, h := range hits {
		found, err := v.entries("WHERE id = ?", h.row)
		if err != nil {
			return nil, err
		}
		if len(found) != 1 {
			return nil, fmt.Errorf("row %d is missing", h.row)
		}
		hits[i].entry = found[0]
	}
	return hits, nil
}
