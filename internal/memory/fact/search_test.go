package fact

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/search"
)

// themes gives texts with a word in common, or with two names for a pet, similar vectors.
type themes struct {
	name     string
	embedded *int
}

func (e themes) Name() string { return e.name }

func (e themes) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for _, text := range texts {
		vector := make([]float32, 256)
		for _, stem := range Distinctive(strings.ReplaceAll(text, "puppy", "dog")) {
			hash := fnv.New32()
			hash.Write([]byte(stem))
			vector[hash.Sum32()%256]++
		}
		vectors = append(vectors, vector)
	}
	*e.embedded += len(texts)
	return vectors, nil
}

// fill adds made-up facts, whose words are common or rare as real ones are.
func fill(t testing.TB, s Store, count int) {
	t.Helper()
	words := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 20_000)
	err := s.Change(func(tx Tx) error {
		for i := range count {
			text := fmt.Sprint("The user keeps item", i)
			for range 8 {
				text += fmt.Sprint(" w", words.Uint64())
			}
			if _, err := tx.Add(Draft{Text: text}); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestRecallByMeaningFollowsAChangeOfModel(t *testing.T) {
	s := newStore(t)
	dog := add(t, s, Draft{Text: "My dog snores."})
	fill(t, s, 3*embedBatch)
	if got := fitting(t, s, "the puppy"); got != nil {
		t.Errorf("words alone recall %q", got)
	}
	for _, model := range []string{"first", "second"} {
		embedded := 0
		s.Hybrid = &search.Hybrid{Embedder: themes{model, &embedded}}
		for range 2 {
			if err := s.Embed(t.Context()); err != nil || embedded != 3*embedBatch+1 {
				t.Fatalf("%s embedded %d texts: %v", model, embedded, err)
			}
		}
		if got := fitting(t, s, "the puppy"); len(got) == 0 || got[0] != dog.Text {
			t.Errorf("%s recalls %q", model, got)
		}
	}
	add(t, s, Draft{Text: "My cat snores.", Replaces: dog.ID})
	if got := fitting(t, s, "the puppy"); slices.Contains(got, dog.Text) {
		t.Error("a superseded fact is recalled by its vector")
	}
}

// cpuTime says more than the clock on a busy machine.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkRecallAmong5000(b *testing.B) {
	s := newStore(b)
	fill(b, s, 5_000)
	for _, hybrid := range []*search.Hybrid{nil, {Embedder: themes{"themes", new(int)}}} {
		s.Hybrid = hybrid
		if err := s.Embed(b.Context()); err != nil {
			b.Fatal(err)
		}
		for name, request := range map[string]string{"rare words": "where did I put item77 and w900?", "words in every fact": "what does the user keep near w0, w1 and item77?"} {
			b.Run(fmt.Sprintf("vectors %t, %s", hybrid != nil, name), func(b *testing.B) {
				before := cpuTime()
				for b.Loop() {
					if got, err := s.Search(b.Context(), request, leastWeighed); err != nil || !slices.ContainsFunc(got[:min(len(got), MaxAttached)], func(m Match) bool { return m.ID == 78 }) {
						b.Fatalf("item77 is not among the first: %v", err)
					}
				}
				b.ReportMetric((cpuTime()-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
			})
		}
	}
}
