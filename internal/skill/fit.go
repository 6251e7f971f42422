package skill

import (
	"math"
	"slices"

	"github.com/assay-agent/assay/internal/skill/segment"
)

// A BM25 score orders skills but cannot say whether the best one is any good:
// its scale moves with the library, down to zero in a library of two. So fit is
// counted in words. A distinctive word in a skill's description is worth 1.
const (
	nameBonus = 1.0 // shared among the words of the name
	bodyWorth = 0.5 // in a body of up to shortBody bytes; a long one holds most words by chance
	shortBody = 1000

	// A skill fits if it has baseNeed, and needPerWord more for each word of
	// the request. For a request too short to reach that, shortShare of it will do.
	baseNeed    = 1.25
	needPerWord = 0.1
	shortShare  = 0.6
	leastNeed   = 0.5

	// everydayWeight is the weight of a word that any request might contain.
	everydayWeight = 0.2
	// unseenSkills pads a small library, in which every word looks common.
	unseenSkills = 20
)

// fitting returns the first hits, up to limit, that are worth offering.
func (v *view) fitting(hits []hit, terms []term, limit int) ([]hit, error) {
	have, total := make([]float64, len(hits)), 0.0
	var found []segment.Posting
	for _, term := range terms {
		var err error
		if found, err = v.postings(term.stem, found[:0]); err != nil {
			return nil, err
		}
		described := 0
		for _, p := range found {
			described += min(1, p.Name+p.Description)
		}
		weight := rarity(described, len(v.entries))
		if term.everyday {
			weight *= everydayWeight
		}
		total += weight
		for i, h := range hits {
			if at, ok := slices.BinarySearchFunc(found, h.row, func(p segment.Posting, row int) int { return p.Doc - row }); ok {
				have[i] += weight * worth(found[at], v.entries[h.row])
			}
		}
	}
	need := max(leastNeed, min(baseNeed+needPerWord*total, shortShare*total))
	var offered []hit
	for i, h := range hits {
		if len(offered) < limit && have[i] >= need && h.Unfit() == "" {
			offered = append(offered, h)
		}
	}
	return offered, nil
}

// worth is what a word counts for, by the best place that a skill has it in.
func worth(p segment.Posting, e entry) float64 {
	switch {
	case p.Name > 0:
		return 1 + nameBonus/float64(max(1, len(wordsOf(e.Name))))
	case p.Description > 0:
		return 1
	}
	return bodyWorth * math.Sqrt(shortBody/float64(max(e.BodyBytes, shortBody)))
}

// rarity is 1 for a word that describes at most one skill, and falls towards 0
// as it describes more of them: slowly, since ten skills on one subject do not
// make a request about it unrelated.
func rarity(described, skills int) float64 {
	all := float64(skills + unseenSkills)
	return math.Sqrt(math.Log(all/float64(max(described, 1))) / math.Log(all))
}
