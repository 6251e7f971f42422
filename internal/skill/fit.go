package skill

import (
	"math"

	"github.com/assay-agent/assay/internal/search"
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

// topic is a request as weighted words.
type topic struct {
	words []word
	need  float64
}

type word struct {
	query  string
	weight float64
	inName map[int64]bool // has the row of each skill with it in the name or description
}

// fitting returns the first hits, up to limit, that are worth offering.
func (v view) fitting(hits []hit, terms []string, limit int) ([]hit, error) {
	if len(hits) == 0 {
		return nil, nil
	}
	t, err := v.topicOf(terms)
	if err != nil {
		return nil, err
	}
	var offered []hit
	for _, h := range hits {
		if len(offered) == limit || !h.RunsHere() {
			continue
		}
		if fits, err := v.fits(h.entry, t); err != nil {
			return nil, err
		} else if fits {
			offered = append(offered, h)
		}
	}
	return offered, nil
}

func (v view) topicOf(terms []string) (topic, error) {
	skills, err := v.number("SELECT count(*) FROM skills")
	if err != nil {
		return topic{}, err
	}
	var t topic
	total := 0.0
	for _, term := range terms {
		w := word{query: search.Match([]string{term}), inName: map[int64]bool{}}
		const query = `SELECT rowid, false FROM heads WHERE heads MATCH ?1 UNION ALL SELECT rowid, true FROM heads WHERE name MATCH ?1`
		var row int64
		var inName bool
		if err := v.each(query, []any{w.query}, []any{&row, &inName}, func() { w.inName[row] = inName }); err != nil {
			return topic{}, err
		}
		w.weight = rarity(len(w.inName), int(skills))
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
// as it describes more of them: slowly, since ten skills on one subject do not
// make a request about it unrelated.
func rarity(described, skills int) float64 {
	all := float64(skills + unseenSkills)
	return math.Sqrt(math.Log(all/float64(max(described, 1))) / math.Log(all))
}

func (v view) fits(e entry, t topic) (bool, error) {
	inName := 1 + nameBonus/float64(max(1, len(wordsOf(e.Name))))
	inBody := bodyWorth * math.Sqrt(shortBody/float64(max(e.bodyBytes, shortBody)))
	have, possible := 0.0, 0.0
	for _, w := range t.words {
		switch named, described := w.inName[e.row]; {
		case named:
			have += w.weight * inName
		case described:
			have += w.weight
		default:
			possible += w.weight * inBody
		}
	}
	// The body is asked only while it can still change the answer.
	for _, w := range t.words {
		if have >= t.need || have+possible < t.need {
			break
		}
		if _, counted := w.inName[e.row]; counted {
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
