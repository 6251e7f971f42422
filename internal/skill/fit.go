package skill

import (
	"math"

	"github.com/assay-agent/assay/internal/search"
)

// A BM25 score orders skills but cannot say whether the best one is any good:
// its scale moves with the library, down to zero in a library of two. So fit is
// counted in words. A distinctive word in a skill's description is worth 1.
const (
	nameWorth = 1.5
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

// topic is a request as weighted words.
type topic struct {
	words []word
	need  float64
}

type word struct {
	query  string
	weight float64
	worth  map[int64]float64 // by the row of each skill with it in the name or description
}

func (v view) topicOf(terms []string) (topic, error) {
	skills, err := v.number("SELECT count(*) FROM skills")
	if err != nil {
		return topic{}, err
	}
	var t topic
	total := 0.0
	for _, term := range terms {
		w := word{query: search.Match([]string{term}), worth: map[int64]float64{}}
		const query = `SELECT rowid, 1.0 FROM heads WHERE heads MATCH ?1 UNION ALL SELECT rowid, ?2 FROM heads WHERE name MATCH ?1`
		var row int64
		var worth float64
		if err := v.each(query, []any{w.query, nameWorth}, []any{&row, &worth}, func() { w.worth[row] = max(w.worth[row], worth) }); err != nil {
			return topic{}, err
		}
		w.weight = rarity(len(w.worth), int(skills))
		if search.IsEveryday(term) {
			w.weight *= everydayWeight
		}
		t.words = append(t.words, w)
		total += w.weight
	}
	t.need = max(leastNeed, min(baseNeed+needPerWord*total, shortShare*total))
	return t, nil
}

// rarity is 1 for a word that describes at most one skill, and falls towards 0
// as it describes more of them.
func rarity(described, skills int) float64 {
	all := float64(skills + unseenSkills)
	return math.Log(all/float64(max(described, 1))) / math.Log(all)
}

func (v view) fits(e entry, t topic) (bool, error) {
	inBody := bodyWorth * math.Sqrt(shortBody/float64(max(e.bodyBytes, shortBody)))
	have, possible := 0.0, 0.0
	for _, w := range t.words {
		if worth, ok := w.worth[e.row]; ok {
			have += w.weight * worth
		} else {
			possible += w.weight * inBody
		}
	}
	// The body is asked only while it can still change the answer.
	for _, w := range t.words {
		if have >= t.need || have+possible < t.need {
			break
		}
		if _, counted := w.worth[e.row]; counted {
			continue
		}
		found, err := v.number("SELECT count(*) FROM bodies WHERE bodies MATCH ? AND rowid = ?", w.query, e.row)
		if err != nil {
			return false, err
		}
		have += float64(found) * w.weight * inBody
		possible -= w.weight * inBody
	}
	return have >= t.need, nil
}
