package search

import (
	"context"
	"math"
)

// Embedder turns texts into vectors.
type Embedder interface {
	// Name changes whenever the vectors would: those of two names cannot be compared.
	Name() string

	// Embed returns a vector for each text, in order and of any length.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// Vector has length 1, or is all zeros for a text of which the model knows nothing.
type Vector []float32

// unit scales a vector in place.
func unit(v Vector) Vector {
	length := math.Sqrt(v.Similarity(v))
	if length == 0 || math.IsInf(length, 0) || math.IsNaN(length) {
		clear(v)
		return v
	}
	for i, x := range v {
		v[i] = float32(float64(x) / length)
	}
	return v
}

// Similarity is the cosine of the angle between two vectors, or 0 if their sizes differ.
func (v Vector) Similarity(other Vector) float64 {
	if len(v) != len(other) {
		return 0
	}
	var sum float64
	for i, x := range v {
		sum += float64(x) * float64(other[i])
	}
	return sum
}

// Pack rounds a vector to one byte a dimension, for storing.
func (v Vector) Pack() []byte {
	var peak float32
	for _, x := range v {
		peak = max(peak, x, -x)
	}
	packed := make([]byte, len(v))
	if peak > 0 {
		for i, x := range v {
			packed[i] = byte(int8(math.Round(float64(x / peak * math.MaxInt8))))
		}
	}
	return packed
}

// Unpack reverses Pack.
func Unpack(packed []byte) Vector {
	raw := make([]float32, len(packed))
	for i, b := range packed {
		raw[i] = float32(int8(b))
	}
	return unit(raw)
}
