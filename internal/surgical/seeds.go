package surgical

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/surgical/block"
	"github.com/assay-agent/assay/internal/surgical/trace"
)

// seed is a place to follow names from.
type seed struct {
	*chunk
	line   int
	weight float64
	fails  bool
}

const (
	failingLink = 3.0 // nothing else adds up to this
	maxSeeds    = 4
)

// seeds are the innermost frames or, without any, what the query names and what matches it best.
func (r *ranking) seeds() (seeds []seed) {
	link := 0.9
	for _, frame := range r.frames {
		c, line := r.locate(frame)
		if c == nil || c.framed {
			continue
		}
		where := fmt.Sprintf("at line %d", frame.Line)
		if line != frame.Line-1 {
			where = "about here; the trace's line differs"
		}
		switch {
		case c.file.noise != "":
			c.linkTo(link, line, "on the stack")
		case len(seeds) == 0:
			c.linkTo(failingLink, line, "fails "+where)
			seeds = append(seeds, seed{c, line, 1, true})
		default:
			c.linkTo(link, line, "on the stack "+where)
			seeds = append(seeds, seed{c, line, link / 2, false})
			link *= 0.8
		}
		c.framed = true
	}
	r.linkNamed()
	if len(seeds) > 0 {
		return seeds[:min(len(seeds), maxSeeds)]
	}
	for i, c := range r.best(maxSeeds, func(c *chunk) bool { return c.file.noise == "" && c.file.aside != docs }) {
		seeds = append(seeds, seed{c, r.bestLine(c), 0.5 / float64(i+1), false})
	}
	return seeds
}

// linkNamed favours the definitions of what the query spells as code.
func (r *ranking) linkNamed() {
	for spelling := range block.Words(r.said) {
		if len(stems(spelling)) < 2 {
			continue
		}
		for _, c := range r.declared[key(spelling)] {
			if c.Name == spelling {
				c.linkTo(0.8, c.Head, "defines "+c.Name)
			}
		}
	}
}

func (c *chunk) linkTo(link float64, line int, why string) {
	if link > c.link && !c.framed {
		c.centre, c.why = line, why
	}
	c.link = max(c.link, link)
}

// locate finds a frame's place. The code that ran may have been compiled from
// this, or be an older version, so a function's name outranks a line's number.
func (r *ranking) locate(frame trace.Frame) (*chunk, int) {
	file := r.fileOf(frame)
	if file == nil {
		return nil, 0
	}
	line := frame.Line - 1
	at, sameLanguage := file.chunkAt(line), path.Ext(file.path) == path.Ext(frame.Path)
	var named []*chunk
	for _, c := range file.chunks {
		if frame.Function != "" && c.Name == frame.Function {
			named = append(named, c)
		}
	}
	switch {
	case at != nil && sameLanguage && (len(named) == 0 || slices.Contains(named, at)):
		return at, line
	case len(named) == 0:
		named = file.chunks
	}
	if len(named) == 0 {
		return nil, 0
	}
	c := slices.MaxFunc(named, func(a, b *chunk) int { return cmp.Compare(a.match, b.match) })
	return c, r.bestLine(c)
}

// fileOf finds the file whose path ends most like the frame's.
func (r *ranking) fileOf(frame trace.Frame) (found *source) {
	wanted, best := segments(frame.Path), 0
	for _, file := range r.files {
		if !strings.Contains(file.path, wanted[len(wanted)-1]) {
			continue
		}
		has := segments(file.path)
		shared := 0
		for shared < min(len(wanted), len(has)) && wanted[len(wanted)-1-shared] == has[len(has)-1-shared] {
			shared++
		}
		library := frame.InLibrary()
		if shared == 0 || family(file.path) != family(frame.Path) || library != "" && shared < len(segments(library)) {
			continue
		}
		mentions := frame.Function != "" && slices.ContainsFunc(file.lines, func(line string) bool { return strings.Contains(line, frame.Function) })
		if shared == 1 && len(wanted) > 1 && len(has) > 1 && frame.Function != "" && !mentions {
			continue // a namesake
		}
		score := 4 * shared
		if mentions {
			score += 2
		}
		if frame.Line <= len(file.lines) {
			score++
		}
		if file.noise == "" {
			score += 1000 // the source, rather than what was built from it
		}
		if score > best {
			found, best = file, score
		}
	}
	return found
}

// segments splits a path, without its extension.
func segments(name string) []string {
	return strings.Split(strings.TrimSuffix(path.Clean(name), path.Ext(name)), "/")
}

// family is the same for a script and the source that it may have been compiled from.
func family(name string) string {
	extension := path.Ext(name)
	if slices.Contains([]string{".ts", ".tsx", ".mts", ".cts", ".jsx", ".mjs", ".cjs", ".vue", ".svelte"}, extension) {
		return ".js"
	}
	return extension
}
