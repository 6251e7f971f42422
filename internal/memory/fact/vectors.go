package fact

import (
	"context"
	"math"

	"github.com/assay-agent/assay/internal/search"
)

// embedBatch is also the most that a search embeds while someone waits.
const embedBatch = 32

// similarities is nil where words must serve alone.
func (s Store) similarities(ctx context.Context, query string, facts int) (map[int64]float64, error) {
	asked := s.Hybrid.Vectors(ctx, query)
	if asked == nil {
		return nil, nil
	}
	model, similarities := s.Hybrid.Embedder.Name(), make(map[int64]float64, facts)
	err := s.Journal.FactVectors(s.Owner, model, func(id int64, packed []byte) { similarities[id] = cosine(asked[0], packed) })
	if err != nil || len(similarities) >= facts {
		return similarities, err
	}
	missing, err := s.Journal.FactsWithoutVectors(s.Owner, model, embedBatch)
	vectors := s.Hybrid.Vectors(ctx, textsOf(missing)...)
	if len(vectors) == 0 {
		return similarities, err
	}
	for i, f := range missing {
		similarities[f.ID] = asked[0].Similarity(vectors[i])
	}
	return similarities, s.keepVectors(model, missing, vectors)
}

// cosine spares unpacking each of thousands of vectors.
func cosine(query search.Vector, packed []byte) float64 {
	if len(query) != len(packed) {
		return 0
	}
	var product, square float32
	for i, b := range packed {
		x := float32(int8(b))
		product, square = product+x*query[i], square+x*x
	}
	return float64(product) / math.Sqrt(float64(max(square, 1)))
}

// Embed gives every fact a vector of the present model. It is for the background.
func (s Store) Embed(ctx context.Context) error {
	if has, err := s.Journal.HasFacts(); !has || !s.Hybrid.Ready() {
		return err
	}
	for model := s.Hybrid.Embedder.Name(); ; {
		missing, err := s.Journal.FactsWithoutVectors(s.Owner, model, embedBatch)
		if len(missing) == 0 {
			return err
		}
		vectors, err := s.Hybrid.Embed(ctx, textsOf(missing))
		if err == nil {
			err = s.keepVectors(model, missing, vectors)
		}
		if err != nil {
			return err
		}
	}
}

func (s Store) keepVectors(model string, facts []Fact, vectors []search.Vector) error {
	packed := map[int64][]byte{}
	for i, f := range facts {
		packed[f.ID] = vectors[i].Pack()
	}
	return s.Journal.SetFactVectors(model, packed)
}

func textsOf(facts []Fact) []string {
	texts := make([]string, len(facts))
	for i, f := range facts {
		texts[i] = f.Text
	}
	return texts
}
