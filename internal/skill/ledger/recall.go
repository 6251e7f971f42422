package ledger

import (
	"cmp"
	"context"
	"slices"

	"github.com/assay-agent/assay/internal/skill"
)

// spare is how many more matches are weighed than are wanted, since trust reorders and withholds some.
const spare = 10

// Match is a skill that a query found.
type Match struct {
	Record
	Score float64 // its relevance, times the weight of its standing
}

// Search ranks the skills that share a word with query by relevance, then
// trust. It leaves out those that are withheld.
func (l Ledger) Search(ctx context.Context, query string, limit int) ([]Match, error) {
	return l.rank(ctx, l.Library.Search, query, limit)
}

// Recall is Search, keeping only the skills that are worth offering. Often there are none.
func (l Ledger) Recall(ctx context.Context, request string, limit int) ([]Match, error) {
	return l.rank(ctx, l.Library.Recall, request, limit)
}

func (l Ledger) rank(ctx context.Context, find func(context.Context, string, int) ([]skill.Match, error), query string, limit int) ([]Match, error) {
	found, err := find(ctx, query, limit+spare)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	skills := make([]skill.Skill, len(found))
	for i, match := range found {
		skills[i] = match.Skill
	}
	records, err := l.Judge(skills...)
	var ranked []Match
	for i, record := range records {
		if !record.Withheld() {
			ranked = append(ranked, Match{record, found[i].Score * record.Weight()})
		}
	}
	slices.SortStableFunc(ranked, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
	return ranked[:min(limit, len(ranked))], err
}
