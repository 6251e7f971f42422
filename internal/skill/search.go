package skill

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/skill/segment"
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
	err := l.read(ctx, func(v *view) (err error) {
		hits, err = v.rank(termsOf(query), l.depth(limit))
		return err
	})
	return l.rerank(ctx, query, matches(hits), limit), err
}

// recallDepth is how far down the ranking Recall looks, beyond its limit.
const recallDepth = 10

// Recall returns the skills worth offering for a request, in Search's order:
// those that fit it and can work here. Often there are none.
func (l *Library) Recall(ctx context.Context, request string, limit int) ([]Match, error) {
	if limit <= 0 {
		return nil, nil
	}
	var offered []hit
	err := l.read(ctx, func(v *view) error {
		terms := termsOf(request)
		hits, err := v.rank(terms, limit+recallDepth)
		if err == nil {
			offered, err = v.fitting(hits, terms, l.depth(limit))
		}
		return err
	})
	return l.rerank(ctx, request, matches(offered), limit), err
}

// term is a word of a query, as the index holds it.
type term struct {
	stem     string
	everyday bool
}

func termsOf(query string) (terms []term) {
	for _, typed := range search.Terms(query) {
		words := search.Words(typed)
		for _, word := range words {
			if len(terms) < search.MaxTerms && (len(words) == 1 || !search.IsFragment(word)) {
				terms = append(terms, term{search.Stem(word), search.IsEveryday(typed)})
			}
		}
	}
	return terms
}

type hit struct {
	Match
	row int // in the view's entries
}

func matches(hits []hit) []Match {
	found := make([]Match, len(hits))
	for i, h := range hits {
		found[i] = h.Match
	}
	return found
}

// rank is the one place that orders skills by relevance.
func (v *view) rank(terms []term, limit int) ([]hit, error) {
	scores, err := v.scores(terms)
	if err != nil {
		return nil, err
	}
	rows := v.best(scores, limit)
	hits := make([]hit, len(rows))
	for i, row := range rows {
		s, err := v.skill(v.entries[row])
		if err != nil {
			return nil, err
		}
		hits[i] = hit{Match{s, scores[row]}, row}
	}
	return hits, nil
}

// scores adds each skill's BM25 score over its name and description, where the name counts
// double, to its score over the body. Taken together, a long body would dilute the description.
func (v *view) scores(terms []term) ([]float64, error) {
	var heads, bodies field
	for _, e := range v.entries {
		if e.Usable {
			heads.add(e.HeadWords)
			bodies.add(e.BodyWords)
		}
	}
	// Nearly every body has the everyday words, so they tell nothing there.
	allEveryday := !slices.ContainsFunc(terms, func(t term) bool { return !t.everyday })
	scores := make([]float64, len(v.entries))
	var found []segment.Posting
	for _, term := range terms {
		var err error
		if found, err = v.postings(term.stem, found[:0]); err != nil {
			return nil, err
		}
		inHeads, inBodies := 0, 0
		for _, p := range found {
			inHeads, inBodies = inHeads+min(1, p.Name+p.Description), inBodies+min(1, p.Body)
		}
		headWeight, bodyWeight := heads.weight(inHeads), 0.0
		if allEveryday || !term.everyday {
			bodyWeight = bodies.weight(inBodies)
		}
		for _, p := range found {
			e := &v.entries[p.Doc]
			scores[p.Doc] += headWeight*heads.saturate(2*p.Name+p.Description, e.HeadWords) + bodyWeight*bodies.saturate(p.Body, e.BodyWords)
		}
	}
	return scores, nil
}

// field is what BM25 needs to know of one part of all skills.
type field struct{ skills, words float64 }

func (f *field) add(words int) { f.skills, f.words = f.skills+1, f.words+float64(words) }

// weight is the inverse document frequency. A word that most skills have still counts a little.
func (f field) weight(holders int) float64 {
	return max(1e-6, math.Log((f.skills-float64(holders)+0.5)/(float64(holders)+0.5)))
}

func (f field) saturate(count, length int) float64 {
	const k1, b = 1.2, 0.75 // the usual values
	if count == 0 {
		return 0
	}
	return float64(count) * (k1 + 1) / (float64(count) + k1*(1-b+b*float64(length)*f.skills/f.words))
}

// best returns the rows with the highest scores, in order, without sorting the rest.
func (v *view) best(scores []float64, limit int) []int {
	order := func(a, b int) int {
		if scores[a] != scores[b] {
			return cmp.Compare(scores[b], scores[a])
		}
		return strings.Compare(v.entries[a].id(), v.entries[b].id())
	}
	if limit <= 0 {
		limit = len(scores)
	}
	var rows []int
	least := 0.0
	cut := func() {
		if slices.SortFunc(rows, order); len(rows) > limit {
			rows, least = rows[:limit], scores[rows[limit-1]]
		}
	}
	for row, score := range scores {
		if score > 0 && score >= least {
			if rows = append(rows, row); len(rows)/2 >= limit {
				cut()
			}
		}
	}
	cut()
	return rows
}
