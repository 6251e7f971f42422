package surgical

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/surgical/block"
	"github.com/assay-agent/assay/internal/surgical/trace"
)

// ranking is the state of one query.
type ranking struct {
	*index
	frames []trace.Frame
	said   string // the query without its frames

	terms   map[string]int // stems, with their place in weights
	weights []float64
}

func newRanking(ix *index, said string, frames []trace.Frame) *ranking {
	r := &ranking{index: ix, frames: frames, said: said, terms: map[string]int{}}
	for spelling := range block.Words(said) {
		lower, weight := strings.ToLower(spelling), 1.0
		if search.IsStopWord(lower) {
			continue
		} else if search.IsEveryday(lower) {
			weight = 0.6
		}
		for _, stem := range stems(spelling) {
			if _, known := r.terms[stem]; !known && len(r.terms) < 2*search.MaxTerms {
				r.terms[stem], r.weights = len(r.weights), append(r.weights, weight)
			}
		}
	}
	for _, w := range ix.words {
		w.terms = r.termsAmong(w.stems)
	}
	return r
}

func (r *ranking) termsAmong(stems []string) (terms []int) {
	for _, stem := range stems {
		if i, ok := r.terms[stem]; ok {
			terms = append(terms, i)
		}
	}
	return terms
}

func (r *ranking) says(stems ...string) bool { return len(r.termsAmong(stems)) > 0 }

// bag is a chunk or a file as BM25 sees it.
type bag struct {
	counts map[int]float64 // by term
	length int
	noise  bool // it is scored, but has no say in how rare a term is
}

func (b *bag) add(terms []int, times float64) {
	for _, term := range terms {
		if b.counts == nil {
			b.counts = map[int]float64{}
		}
		b.counts[term] += times
	}
}

// matchWords scores each chunk by BM25, on its own and as part of its file. Names and paths count extra.
func (r *ranking) matchWords() {
	const nameTimes, pathTimes, fileShare = 2, 3, 0.35
	var chunks, files []bag
	for _, file := range r.files {
		whole, inPath := bag{noise: file.noise != ""}, r.termsAmong(stems(file.path))
		whole.add(inPath, pathTimes)
		for _, c := range file.chunks {
			part := bag{length: len(c.words), noise: whole.noise}
			for _, w := range c.words {
				part.add(w.terms, 1)
				whole.add(w.terms, 1)
			}
			if part.counts != nil {
				part.add(r.termsAmong(stems(c.Name)), nameTimes)
				part.add(inPath, 1)
			}
			chunks, whole.length = append(chunks, part), whole.length+part.length
		}
		files = append(files, whole)
	}
	chunkScores, fileScores := r.bm25(chunks), r.bm25(files)
	for i, file := range r.files {
		for _, c := range file.chunks {
			if own := chunkScores[0]; own > 0 {
				c.match = (1-fileShare)*own + fileShare*fileScores[i]
			}
			chunkScores = chunkScores[1:]
		}
	}
}

// bm25 scales its scores so that the best ordinary bag has 1.
func (r *ranking) bm25(bags []bag) []float64 {
	const k1, b = 1.2, 0.75
	holding, all, length := make([]int, len(r.weights)), 0, 1
	for _, bag := range bags {
		if !bag.noise {
			all, length = all+1, length+bag.length
			for term := range bag.counts {
				holding[term]++
			}
		}
	}
	scores, best := make([]float64, len(bags)), 0.0
	for i, bag := range bags {
		norm := k1 * (1 - b + b*float64(bag.length*all)/float64(length))
		for term, weight := range r.weights { // in order, so that equal bags have equal sums
			if count := bag.counts[term]; count > 0 {
				scores[i] += weight * idf(holding[term], all) * count / (count + norm)
			}
		}
		if !bag.noise {
			best = max(best, scores[i])
		}
	}
	if best == 0 && len(scores) > 0 {
		best = slices.Max(scores)
	}
	for i := range scores {
		if scores[i] > 0 {
			scores[i] /= best
		}
	}
	return scores
}

// bestLine is the line of c that holds most of the query's terms.
func (r *ranking) bestLine(c *chunk) int {
	best, most := c.Head, 0
	for i, line := range c.lines() {
		var terms []int
		for spelling := range block.Words(line) {
			terms = append(terms, r.words[spelling].terms...)
		}
		slices.Sort(terms)
		if count := len(slices.Compact(terms)); count > most {
			best, most = c.Start+i, count
		}
	}
	return best
}
