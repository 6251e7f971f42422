package dialogue

import (
	"database/sql"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/search"
)

// How many messages are weighed by their vectors, beyond those asked for.
const (
	bestByWords   = 150
	bestByMeaning = 100
)

// Query is one search.
type Query struct {
	Text     string
	Within   string    // the label of the messages to search
	Without  string    // a label to leave out
	From, To time.Time // To is excluded; a zero one is no bound
	Now      time.Time // for "yesterday", in the asker's time zone
	Limit    int

	Model  string
	Vector search.Vector // of Text; nil for words alone
}

// Search returns the numbers of the messages that fit best, best first.
func Search(tx *sql.Tx, q Query) ([]int64, error) {
	c, err := load(tx, q)
	if err != nil || len(c.messages) == 1 || q.Limit < 1 {
		return nil, err
	}
	q.Limit = min(q.Limit, len(c.messages))
	m, err := c.match(q.Text)
	if err != nil {
		return nil, err
	}
	r := ranking{
		match: m, periods: periodsIn(q.Text, q.Now), keyword: isKeyword(q.Text),
		bestScore: slices.Max(m.scores), bestSitting: slices.Max(m.sittings),
	}
	best := podium{size: q.Limit + bestByWords}
	for at := range int32(len(c.messages)) {
		if at != none && r.isFound(at) {
			best.offer(at, r.score(at, 0))
		}
	}
	places := best.places()
	if q.Vector != nil {
		// The scan of all signs is spared when what it adds could hardly place.
		plenty := len(places) == best.size && best.entries[q.Limit-1].score >= beyondMeaning
		if !plenty {
			nearest, err := r.nearest(q.Model, q.Vector, q.Limit+bestByMeaning)
			if err != nil {
				return nil, err
			}
			places = append(places, nearest...)
		}
		if places, err = r.withMeaning(q, places, len(best.entries) > 0); err != nil {
			return nil, err
		}
	}
	var seqs []int64
	for _, at := range places[:min(len(places), q.Limit)] {
		seqs = append(seqs, int64(c.messages[at].seq))
	}
	return seqs, nil
}

type ranking struct {
	*match
	periods                []period
	keyword                bool
	bestScore, bestSitting float32
}

// isFound reports whether a message is a result whatever its vector.
func (r *ranking) isFound(at int32) bool {
	if r.keyword {
		return r.direct[at] || r.named[at]
	}
	m := &r.messages[at]
	return r.scores[at] > 0 || r.named[at] && r.sittings[m.sitting] > 0 || r.periods != nil && timeliness(r.periods, m.day()) > 0
}

// score adds up what speaks for a message's topic, and scales that by how well it fits the rest of the query.
func (r *ranking) score(at int32, meaning float32) float32 {
	const least = 1e-3
	m := &r.messages[at]
	timely := timeliness(r.periods, m.day())
	score := least + meaningWeight*meaning + dateWeight*timely
	if r.bestScore > 0 {
		score += r.scores[at]/r.bestScore + sittingWeight*r.sittings[m.sitting]/r.bestSitting
	}
	score *= 1 + dateBoost*timely
	if r.named[at] {
		score *= 1 + speakerBoost
	}
	if m.traits&isAside != 0 {
		score *= asideWeight
	}
	return score
}

// withMeaning ranks some messages by words and vectors together.
func (r *ranking) withMeaning(q Query, places []int32, wordsFound bool) ([]int32, error) {
	candidates := slices.Compact(slices.Sorted(slices.Values(places)))
	similarities, err := r.similarities(q.Model, q.Vector, candidates)
	if err != nil || len(similarities) == 0 {
		return places, err
	}
	// Models differ in what unrelated texts score, so only the excess over the median counts.
	// A message that still waits for its vector loses nothing but that.
	var all []float32
	for _, similarity := range similarities {
		all = append(all, similarity)
	}
	slices.Sort(all)
	usual := all[(len(all)-1)/2]
	best := podium{size: q.Limit}
	for _, at := range candidates {
		if r.isFound(at) || similarities[at] >= search.Related && (!r.keyword || !wordsFound) {
			best.offer(at, r.score(at, max(similarities[at]-usual, 0)))
		}
	}
	return best.places(), nil
}
