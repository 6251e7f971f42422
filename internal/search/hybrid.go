package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/text"
)

const (
	// Related is the similarity from which two texts that share no word are taken to be on one topic.
	Related = 0.45

	meaningWeight  = 1.0 // of a similarity, beside the best BM25 score as 1
	maxEmbedBytes  = 2000
	maxRemembered  = 512
	searchPatience = 3 * time.Second
	restAfterFault = time.Minute
)

// Hybrid adds meaning to a search by words. A nil *Hybrid is BM25 alone, and so
// is one whose embedder fails: it says so once, and tries again a minute later.
// It is safe for concurrent use.
type Hybrid struct {
	Embedder Embedder
	Mask     func(texts []string) error // hides secrets in place, before the embedder sees them
	Warn     func(string)

	mu       sync.Mutex
	known    map[string]Vector
	failedAt time.Time
}

// Candidate is a text with its BM25 score, which is 0 if it shares no word with the query.
type Candidate struct {
	Text  string
	Score float64
}

// Ranked is a candidate's place in a result.
type Ranked struct {
	Index      int     // among the candidates
	Score      float64 // higher is better; comparable only within one result
	Similarity float64 // to the query; 0 with BM25 alone
}

// Rerank orders candidates by words and meaning together, best first. One that
// shares no word with the query is kept only if it is Related to it.
func (h *Hybrid) Rerank(ctx context.Context, query string, candidates []Candidate) []Ranked {
	if len(candidates) == 0 {
		return nil
	}
	texts, best := []string{query}, 0.0
	for _, c := range candidates {
		texts, best = append(texts, c.Text), max(best, c.Score)
	}
	vectors := h.Vectors(ctx, texts...)
	var ranked []Ranked
	for i, c := range candidates {
		r := Ranked{Index: i, Score: c.Score}
		if vectors != nil {
			r.Similarity = vectors[0].Similarity(vectors[i+1])
			r.Score = Fuse(c.Score, best, r.Similarity)
		}
		if c.Score > 0 || r.Similarity >= Related {
			ranked = append(ranked, r)
		}
	}
	slices.SortStableFunc(ranked, func(a, b Ranked) int { return cmp.Compare(b.Score, a.Score) })
	return ranked
}

// Fuse makes one score of a BM25 score, the best such score of its search, and a similarity.
// It adds scores and not ranks, so that a clear winner by words stays one.
func Fuse(score, best, similarity float64) float64 {
	if best > 0 {
		score /= best
	}
	return score + meaningWeight*max(similarity, 0)
}

// Vectors embeds texts for a search that someone waits for, or returns nil if BM25 must serve alone.
func (h *Hybrid) Vectors(ctx context.Context, texts ...string) []Vector {
	if !h.Ready() {
		return nil
	}
	vectors, missing := h.remembered(texts)
	if len(missing) == 0 {
		return vectors
	}
	patient, cancel := context.WithTimeout(ctx, searchPatience)
	defer cancel()
	fresh, err := h.Embed(patient, missing)
	if ctx.Err() != nil {
		return nil
	}
	if patient.Err() != nil {
		err = fmt.Errorf("it did not answer within %s", searchPatience)
	}
	if err != nil {
		h.Failed(err)
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failedAt = (time.Time{}); h.known == nil || len(h.known) > maxRemembered {
		h.known = map[string]Vector{}
	}
	for i := range vectors {
		if vectors[i] == nil {
			vectors[i], fresh = fresh[0], fresh[1:]
			h.known[texts[i]] = vectors[i]
		}
	}
	return vectors
}

func (h *Hybrid) remembered(texts []string) (vectors []Vector, missing []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	vectors = make([]Vector, len(texts))
	for i, s := range texts {
		if vectors[i] = h.known[s]; vectors[i] == nil {
			missing = append(missing, s)
		}
	}
	return vectors, missing
}

// Embed is for building an index: it waits as long as ctx allows, and returns its failure.
func (h *Hybrid) Embed(ctx context.Context, texts []string) ([]Vector, error) {
	sent := slices.Clone(texts)
	if h.Mask != nil { // before the cut, which could leave a key's start
		if err := h.Mask(sent); err != nil {
			return nil, err
		}
	}
	for i, s := range sent {
		sent[i] = text.Head(s, maxEmbedBytes)
	}
	raw, err := h.Embedder.Embed(ctx, sent)
	if err != nil {
		return nil, err
	}
	if len(raw) != len(texts) {
		return nil, fmt.Errorf("it gave %d vectors for %d texts", len(raw), len(texts))
	}
	vectors := make([]Vector, len(raw))
	for i := range raw {
		vectors[i] = unit(slices.Clone(raw[i]))
	}
	return vectors, nil
}

// Ready reports whether there is an embedder that has not just failed.
func (h *Hybrid) Ready() bool {
	if h == nil {
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return time.Since(h.failedAt) > restAfterFault
}

// Failed rests the embedder, and tells the user unless they know of this outage.
func (h *Hybrid) Failed(err error) {
	h.mu.Lock()
	news := h.failedAt.IsZero()
	h.failedAt = time.Now()
	h.mu.Unlock()
	if news && h.Warn != nil {
		h.Warn("Searching by words alone (BM25), since the embedding model failed: " + err.Error())
	}
}
