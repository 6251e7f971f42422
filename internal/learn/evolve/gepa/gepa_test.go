package gepa

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func siblings() Pool {
	return Pool{
		{Parts: []string{"a", "b", "c"}, Scores: []float64{0, 0, 0, 0, 1, 0}},
		{Parts: []string{"A", "b", "c1"}, Parents: []int{0}, Scores: []float64{1, 0, 0, 0, 1, 0}},
		{Parts: []string{"a", "B", "c2"}, Parents: []int{0}, Scores: []float64{0, 1, 1, 1, 1, 0}},
	}
}

func TestPruningIsByCoverageNotDominance(t *testing.T) {
	pool := Pool{{Scores: []float64{0, 1, 1, 0, 0, 0}}, {Scores: []float64{1, 1, 0, 0, 1, 0}}, {Scores: []float64{0, 0, 1, 1, 0, 1}}}
	if got := pool.Weights(); !slices.Equal(got, []int{0, 3, 3}) {
		t.Errorf("weights %v", got)
	}
}

func TestParentsAreDrawnByWeight(t *testing.T) {
	const draws = 8000
	pool, random, drawn := siblings(), rand.New(rand.NewPCG(1, 1)), make([]float64, 3)
	for range draws {
		drawn[pool.Sample(random)]++
	}
	for i, want := range []float64{0, 3.0 / 8, 5.0 / 8} {
		if math.Abs(drawn[i]/draws-want) > 0.02 {
			t.Errorf("drawn %v", drawn)
		}
	}
}

func TestAMergeTakesWhatEachChanged(t *testing.T) {
	pool, random := siblings(), rand.New(rand.NewPCG(1, 1))
	triple, ok := pool.DrawMerge(random, nil)
	if parts := pool.Assemble(pool.Merge(random, triple)); !ok || !slices.Equal(parts, []string{"A", "B", "c2"}) {
		t.Errorf("%v gives %v", triple, parts)
	}
	if _, again := pool.DrawMerge(random, []Triple{triple}); again {
		t.Error("a triple was drawn twice")
	}
	batch := pool.MergeBatch(random, triple)
	if slices.Sort(batch); len(slices.Compact(batch)) != 5 || batch[0] != 0 || !slices.Equal(batch[3:], []int{4, 5}) {
		t.Errorf("batch %v", batch)
	}
}

func TestATieKeepsAMergeAndNotAMutation(t *testing.T) {
	one, two := []float64{1, 0}, []float64{1, 1}
	if Accepts(one, one) || !Accepts(one, two) || !AcceptsMerge(one, two, two) || AcceptsMerge(one, two, one) {
		t.Error("wrong acceptance")
	}
}

func TestAnEpochShowsEveryCase(t *testing.T) {
	var epochs [2][]int
	for n := range 8 {
		epochs[n/4] = append(epochs[n/4], Minibatch(7, 10, 3, n)...)
	}
	for _, epoch := range epochs {
		if seen := slices.Compact(slices.Sorted(slices.Values(epoch))); len(seen) != 10 {
			t.Errorf("an epoch showed %v", seen)
		}
	}
	if reflect.DeepEqual(epochs[0], epochs[1]) {
		t.Error("the epochs were not shuffled")
	}
}
