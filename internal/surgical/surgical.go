// Package surgical picks the few lines of a project that bear on a question or
// a stack trace. It starts from the frames and the best matches, and follows
// names from there: to definitions, to callers, and to what writes the same data.
package surgical

import (
	"context"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/surgical/trace"
	"github.com/assay-agent/assay/internal/text"
)

// The sizes of a result, in tokens.
const (
	DefaultTokens = 2000
	MinTokens     = 200
	MaxTokens     = 50_000
)

// MaxQueryBytes is how much of a query counts: its start and its end.
const MaxQueryBytes = 32_000

// File is a text file. Its path is relative to the project.
type File struct {
	Path, Text string
}

// Excerpt is a run of lines, and why it was chosen.
type Excerpt struct {
	Path  string `json:"path"`
	First int    `json:"first_line"`
	Last  int    `json:"last_line"`
	Why   string `json:"why"`
	Text  string `json:"text"`
}

// Bytes is the size of a number of tokens of code, with a margin.
func Bytes(tokens int) int { return tokens * 7 / 2 }

// Tokens is the inverse of Bytes.
func Tokens(bytes int) int { return bytes * 2 / 7 }

// Find returns the excerpts that matter most, best first. Rendered, they take at most bytes.
func Find(ctx context.Context, files []File, query string, bytes int) ([]Excerpt, error) {
	frames, words := trace.Parse(text.Clip(query, MaxQueryBytes))
	ix, err := newIndex(ctx, files)
	if err != nil {
		return nil, err
	}
	r := newRanking(ix, words, frames)
	r.matchWords()
	r.follow(r.seeds())
	return r.pick(bytes), nil
}

// Render writes excerpts out with numbered lines.
func Render(excerpts []Excerpt) string {
	var b strings.Builder
	for _, e := range excerpts {
		fmt.Fprintf(&b, "== %s:%d-%d (%s)\n", e.Path, e.First, e.Last, e.Why)
		for i, line := range strings.Split(e.Text, "\n") {
			fmt.Fprintf(&b, "%d|%s\n", e.First+i, line)
		}
	}
	return b.String()
}
