package search

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type embedFunc func(ctx context.Context, texts []string) ([][]float32, error)

func (embedFunc) Name() string { return "test" }
func (f embedFunc) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	return f(ctx, texts)
}

func animals(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for _, s := range texts {
		vectors = append(vectors, []float32{float32(5 * (strings.Count(s, "dog") + strings.Count(s, "puppy"))), 1})
	}
	return vectors, nil
}

func order(h *Hybrid) (places []int) {
	for _, r := range h.Rerank(context.Background(), "dog", []Candidate{{"hot food", 10}, {"puppy food", 8}, {"puppy", 0}, {"tax", 0}}) {
		places = append(places, r.Index)
	}
	return places
}

func TestRerank(t *testing.T) {
	if got := order(nil); !slices.Equal(got, []int{0, 1}) {
		t.Errorf("by words: %v", got)
	}
	if got := order(&Hybrid{Embedder: embedFunc(animals)}); !slices.Equal(got, []int{1, 0, 2}) {
		t.Errorf("with vectors: %v", got)
	}
}

func TestOutageIsToldOnceAndPasses(t *testing.T) {
	for name, fail := range map[string]embedFunc{
		"error": func(context.Context, []string) ([][]float32, error) { return nil, errors.New("down") },
		"short": func(context.Context, []string) ([][]float32, error) { return nil, nil },
		"hang":  func(ctx context.Context, _ []string) ([][]float32, error) { <-ctx.Done(); return nil, ctx.Err() },
	} {
		synctest.Test(t, func(t *testing.T) {
			warnings := 0
			h := &Hybrid{Embedder: fail, Warn: func(string) { warnings++ }}
			for range 3 {
				if got := order(h); !slices.Equal(got, []int{0, 1}) || warnings != 1 || h.Ready() {
					t.Errorf("%s: %v after %d warnings", name, got, warnings)
				}
				time.Sleep(2 * restAfterFault)
			}
			if h.Embedder = embedFunc(animals); order(h)[0] != 1 {
				t.Errorf("%s: the embedder was not tried again", name)
			}
		})
	}
}

func TestStems(t *testing.T) {
	for word, want := range map[string]string{
		"caresses": "caress", "ponies": "poni", "feed": "feed", "hopping": "hop", "filing": "file", "relational": "relat",
		"generalization": "gener", "adoption": "adopt", "controlling": "control", "bought": "bui", "buying": "bui", "is": "is", "día": "día",
	} {
		if got := Stem(word); got != want {
			t.Errorf("%s gives %s, want %s", word, got, want)
		}
	}
}

func TestWords(t *testing.T) {
	for text, want := range map[string]string{"Café-AU_lait!": "cafe au lait", "ＡＰＩ数据v2": "api 数 据 数据 v2", "ｶﾞｽ": "ガ ス ガス", "ΟΔΌΣ οδός": "οδοσ οδοσ", "हिन्दी": "हिन्दी"} {
		if got := strings.Join(Words(text), " "); got != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}
