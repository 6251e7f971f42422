// Package gepa is the bookkeeping of GEPA (arXiv 2507.19457): which candidate
// to change next, which child to keep, and which two to merge. It is pure: it
// runs nothing, and all chance comes from the generator that it is handed.
package gepa

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// Candidate is one text for each component, with how it did.
type Candidate struct {
	Parts   []string
	Parents []int     // places in the pool
	Scores  []float64 // one for each validation case
}

// Mean is the candidate's score on the validation set.
func (c Candidate) Mean() float64 { return sum(c.Scores) / float64(len(c.Scores)) }

// Pool holds the seed and then every candidate that was accepted. None ever leaves.
type Pool []Candidate

// Front lists, for each validation case, the candidates that lead it, in the pool's order.
type Front [][]int

// Front returns who reaches the best score on each case.
func (p Pool) Front() Front {
	front := make(Front, len(p[0].Scores))
	for c := range front {
		best := p[0].Scores[c]
		for i, candidate := range p {
			switch score := candidate.Scores[c]; {
			case score > best:
				best, front[c] = score, []int{i}
			case score == best:
				front[c] = append(front[c], i)
			}
		}
	}
	return front
}

// Pruned is the front without each candidate whose cases another survivor also
// leads. The lowest means go first, and among equals the first to lead a case.
func (p Pool) Pruned() Front {
	front := p.Front()
	var leaders []int
	for _, i := range slices.Concat(front...) {
		if !slices.Contains(leaders, i) {
			leaders = append(leaders, i)
		}
	}
	slices.SortStableFunc(leaders, func(a, b int) int { return cmp.Compare(p[a].Mean(), p[b].Mean()) })
	// One pass is enough: whoever leads a case alone still does after others have gone.
	for _, i := range leaders {
		if slices.ContainsFunc(front, func(set []int) bool { return len(set) == 1 && set[0] == i }) {
			continue
		}
		for c := range front {
			front[c] = slices.DeleteFunc(front[c], func(other int) bool { return other == i })
		}
	}
	return front
}

// Weights returns how many cases each candidate leads after pruning.
func (p Pool) Weights() []int {
	weights := make([]int, len(p))
	for _, i := range slices.Concat(p.Pruned()...) {
		weights[i]++
	}
	return weights
}

// Sample draws a parent in proportion to its weight.
func (p Pool) Sample(random *rand.Rand) int {
	tickets := slices.Concat(p.Pruned()...)
	return tickets[random.IntN(len(tickets))]
}

// Best is the candidate with the highest mean. Of equals it is the latest, which has won more minibatches.
func (p Pool) Best() (best int) {
	for i, candidate := range p {
		if candidate.Mean() >= p[best].Mean() {
			best = i
		}
	}
	return best
}

// Accepts reports whether a child beat its parent on the same minibatch.
func Accepts(parent, child []float64) bool { return sum(child) > sum(parent) }

// Minibatch returns the nth batch of indexes below total. Each epoch is shuffled
// anew, and its last batch is filled up from its first.
func Minibatch(seed uint64, total, size, n int) []int {
	size = min(size, total)
	perEpoch := (total + size - 1) / size
	order := rand.New(rand.NewPCG(seed, ^uint64(n/perEpoch))).Perm(total)
	batch := make([]int, size)
	for i := range batch {
		batch[i] = order[(n%perEpoch*size+i)%total]
	}
	return batch
}

func sum(scores []float64) (total float64) {
	for _, score := range scores {
		total += score
	}
	return total
}
