package surgical

import (
	"context"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/surgical/block"
	"github.com/assay-agent/assay/internal/surgical/noise"
)

// index is a project cut into chunks. It serves one query, so it cannot go stale.
type index struct {
	files    []*source
	chunks   []*chunk
	declared map[string][]*chunk // by key
	ordinary int                 // the number of chunks that are not noise

	words map[string]*word
}

// word is an identifier as it is spelt.
type word struct {
	stems  []string
	chunks int    // the ordinary ones that use it
	last   *chunk // the latest to be counted
	terms  []int  // those of the query among its stems
}

type source struct {
	path   string
	lines  []string
	noise  noise.Kind
	aside  aside
	chunks []*chunk
}

// aside is a kind of file that speaks about the code without being it.
type aside string

const (
	tests      aside = "test"
	docs       aside = "doc"
	migrations aside = "migration"
)

type chunk struct {
	block.Block
	file  *source
	words []*word

	match  float64 // how well it fits the query's words, from 0 to 1
	link   float64 // how close it is to a seed
	why    string  // of the link
	centre int     // the line to keep if it must be cut
	framed bool    // it is on the stack
}

func newIndex(ctx context.Context, files []File) (*index, error) {
	ix := &index{declared: map[string][]*chunk{}, words: map[string]*word{}}
	for _, file := range files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s := &source{path: file.Path, lines: strings.Split(file.Text, "\n"), noise: noise.Of(file.Path, file.Text), aside: asideOf(file.Path)}
		split := block.Split
		if s.aside == docs {
			split = block.Sections
		}
		for _, b := range split(s.lines) {
			s.chunks = append(s.chunks, ix.add(s, b))
		}
		ix.files = append(ix.files, s)
	}
	return ix, nil
}

func (ix *index) add(file *source, b block.Block) *chunk {
	c := &chunk{Block: b, file: file, centre: b.Head}
	if b.Sort == block.Type && slices.ContainsFunc(file.lines[b.Start:b.Head], isEntityMark) {
		c.Sort = block.Schema
	}
	for _, line := range c.lines() {
		for spelling := range block.Words(line) {
			w := ix.word(spelling)
			if c.words = append(c.words, w); w.last != c && file.noise == "" {
				w.chunks, w.last = w.chunks+1, c
			}
		}
	}
	if ix.chunks = append(ix.chunks, c); file.noise == "" {
		ix.ordinary++
	}
	if c.Sort != block.None {
		ix.declared[key(c.Name)] = append(ix.declared[key(c.Name)], c)
	}
	return c
}

func isEntityMark(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "@Entity") }

func (ix *index) word(spelling string) *word {
	w := ix.words[spelling]
	if w == nil {
		w = &word{stems: stems(spelling)}
		ix.words[spelling] = w
	}
	return w
}

// idf is BM25's weight for a term that some of all chunks or files hold.
func idf(some, all int) float64 {
	return math.Log(1 + (float64(max(all-some, 0))+0.5)/(float64(some)+0.5))
}

func (c *chunk) lines() []string { return c.file.lines[c.Start:c.End] }

func (s *source) chunkAt(line int) *chunk {
	if i := slices.IndexFunc(s.chunks, func(c *chunk) bool { return c.Start <= line && line < c.End }); i >= 0 {
		return s.chunks[i]
	}
	return nil
}

func asideOf(name string) aside {
	if slices.Contains([]string{".md", ".mdx", ".rst", ".txt", ".adoc"}, path.Ext(name)) {
		return docs
	}
	for _, stem := range stems(name) {
		switch stem {
		case "test", "spec", "testdata", "fixtur", "mock", "e2e":
			return tests
		case "migration", "migrat":
			return migrations
		}
	}
	return ""
}
