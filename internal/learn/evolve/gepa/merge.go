package gepa

import (
	"math/rand/v2"
	"slices"
)

// Triple names two candidates, the earlier first, and an ancestor of both.
type Triple struct{ Left, Right, Ancestor int }

// Mergeable returns the triples that may be merged: two survivors of pruning, neither
// descended from the other, and an ancestor that beats neither and has a component
// which only one of them changed.
func (p Pool) Mergeable() (all []Triple) {
	weights := p.Weights()
	for right := range p {
		ofRight := p.ancestors(right)
		for left := range right {
			if weights[left] == 0 || weights[right] == 0 || ofRight[left] {
				continue
			}
			for ancestor, ofLeft := range p.ancestors(left) {
				if t := (Triple{left, right, ancestor}); ofLeft && ofRight[ancestor] && p.promising(t) {
					all = append(all, t)
				}
			}
		}
	}
	return all
}

func (p Pool) ancestors(of int) []bool {
	is := make([]bool, len(p))
	for i := of; i >= 0; i-- { // a parent always comes before its child
		if i == of || is[i] {
			for _, parent := range p[i].Parents {
				is[parent] = true
			}
		}
	}
	return is
}

func (p Pool) promising(t Triple) bool {
	left, right, ancestor := p[t.Left], p[t.Right], p[t.Ancestor]
	if ancestor.Mean() > min(left.Mean(), right.Mean()) {
		return false
	}
	for i, was := range ancestor.Parts {
		if (left.Parts[i] == was) != (right.Parts[i] == was) {
			return true
		}
	}
	return false
}

// DrawMerge draws a pair that has an untried triple, and then its ancestor by score.
func (p Pool) DrawMerge(random *rand.Rand, tried []Triple) (Triple, bool) {
	open := slices.DeleteFunc(p.Mergeable(), func(t Triple) bool { return slices.Contains(tried, t) })
	if len(open) == 0 {
		return Triple{}, false
	}
	samePair := func(a, b Triple) bool { return a.Left == b.Left && a.Right == b.Right }
	pairs := slices.CompactFunc(slices.Clone(open), samePair)
	drawn, total := pairs[random.IntN(len(pairs))], 0.0
	for _, t := range open {
		if weight := p[t.Ancestor].Mean(); samePair(t, drawn) && weight > 0 {
			if total += weight; random.Float64()*total < weight {
				drawn = t
			}
		}
	}
	return drawn, true
}

// Merge returns whom each component comes from: the one who changed it, and if both did, the higher scorer.
func (p Pool) Merge(random *rand.Rand, t Triple) (donors []int) {
	left, right := p[t.Left], p[t.Right]
	for i, was := range p[t.Ancestor].Parts {
		donor := t.Left
		switch {
		case right.Parts[i] == was:
		case left.Parts[i] == was, right.Mean() > left.Mean(), right.Mean() == left.Mean() && random.IntN(2) == 1:
			donor = t.Right
		}
		donors = append(donors, donor)
	}
	return donors
}

// Assemble returns the components that donors name.
func (p Pool) Assemble(donors []int) []string {
	parts := make([]string, len(donors))
	for i, donor := range donors {
		parts[i] = p[donor].Parts[i]
	}
	return parts
}

// MergeBatch draws up to five validation cases to try a merge on: up to two that
// each parent wins, then ties, then any.
func (p Pool) MergeBatch(random *rand.Rand, t Triple) []int {
	const size, each = 5, 2
	var leftWins, rightWins, ties, batch, rest []int
	for _, c := range random.Perm(len(p[0].Scores)) {
		switch left, right := p[t.Left].Scores[c], p[t.Right].Scores[c]; {
		case left > right:
			leftWins = append(leftWins, c)
		case right > left:
			rightWins = append(rightWins, c)
		default:
			ties = append(ties, c)
		}
	}
	for _, kind := range [][]int{leftWins, rightWins, ties} {
		n := min(len(kind), each, size-len(batch))
		batch, rest = append(batch, kind[:n]...), append(rest, kind[n:]...)
	}
	random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	return append(batch, rest[:min(len(rest), size-len(batch))]...)
}

// AcceptsMerge reports whether a merge did at least as well as the better parent on the same cases.
func AcceptsMerge(left, right, merged []float64) bool {
	return sum(merged) >= max(sum(left), sum(right))
}
