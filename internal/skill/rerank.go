package skill

import (
	"context"
	"strings"

	"github.com/assay-agent/assay/internal/search"
)

// rerankDepth is the least number of matches that are weighed by their meaning.
const rerankDepth = 10

func (l *Library) depth(limit int) int {
	if limit <= 0 || !l.Hybrid.Ready() {
		return limit
	}
	return max(limit, rerankDepth)
}

// rerank only reorders, so a single match costs no vector.
func (l *Library) rerank(ctx context.Context, query string, found []Match, limit int) []Match {
	if len(found) > 1 && l.Hybrid.Ready() {
		candidates := make([]search.Candidate, len(found))
		for i, match := range found {
			candidates[i] = search.Candidate{Text: strings.ReplaceAll(match.Name, "-", " ") + ". " + match.Description, Score: match.Score}
		}
		var reordered []Match
		for _, ranked := range l.Hybrid.Rerank(ctx, query, candidates) {
			reordered = append(reordered, Match{found[ranked.Index].Skill, ranked.Score})
		}
		found = reordered
	}
	if limit > 0 && len(found) > limit {
		return found[:limit]
	}
	return found
}
