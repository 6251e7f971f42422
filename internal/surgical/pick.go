package surgical

import (
	"cmp"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/surgical/block"
	"github.com/assay-agent/assay/internal/text"
)

const (
	maxCandidates = 200
	maxLineBytes  = 200
	maxNoisy      = 3 // excerpts, each from another file

	// floor is the share of the best ordinary score under which a chunk is left out, even if there is room.
	floor = 0.2

	// again is what each excerpt costs the next from its file, so that one file does not take all.
	again = 0.75
)

func (r *ranking) score(c *chunk) float64 {
	score := c.link + c.match
	if len(r.frames) > 0 {
		score = c.link + c.match/2 // a trace knows better than the words around it
	}
	switch {
	case c.link >= failingLink:
	case c.file.noise != "" && c.isLinkedSchema():
		score /= 2 // the only schema that there is
	case c.file.noise != "":
		score /= 10
	case c.file.aside != "" && !r.says(string(c.file.aside)):
		score *= 0.6
	case c.Sort == block.None && isImport(c.file.lines[c.Head]):
		score /= 2
	}
	return score
}

// best returns the highest scoring chunks among those that are wanted.
func (r *ranking) best(count int, wanted func(*chunk) bool) []*chunk {
	scores := map[*chunk]float64{}
	var found []*chunk
	for _, c := range r.chunks {
		if c.link+c.match > 0 && wanted(c) {
			found, scores[c] = append(found, c), r.score(c)
		}
	}
	slices.SortStableFunc(found, func(a, b *chunk) int { return cmp.Compare(scores[b], scores[a]) })
	return found[:min(len(found), count)]
}

// pick fills bytes with the best chunks. Noise gets only the room that is left.
func (r *ranking) pick(bytes int) []Excerpt {
	candidates := r.best(maxCandidates, func(*chunk) bool { return true })
	if len(candidates) == 0 {
		return nil
	}
	least, room := floor*min(r.score(candidates[0]), 1), bytes
	discount := map[*source]float64{}
	worth := func(c *chunk) float64 {
		if c.framed || c.isLinkedSchema() {
			return r.score(c)
		}
		return r.score(c) * cmp.Or(discount[c.file], 1)
	}
	var excerpts []Excerpt
	noisy := 0
	for len(candidates) > 0 {
		c := slices.MaxFunc(candidates, func(a, b *chunk) int { return cmp.Or(cmp.Compare(a.tier(), b.tier()), cmp.Compare(worth(a), worth(b))) })
		candidates = slices.DeleteFunc(candidates, func(other *chunk) bool { return other == c })
		if worth(c) < least || c.tier() == 0 && (noisy == maxNoisy || discount[c.file] != 0) {
			continue
		}
		if excerpt, size := r.excerpt(c, min(room, c.share(bytes))); size <= room {
			excerpts, room = append(excerpts, excerpt), room-size
			discount[c.file], noisy = again*cmp.Or(discount[c.file], 1), noisy+1-c.tier()
		}
	}
	return excerpts
}

func (c *chunk) isLinkedSchema() bool { return c.Sort == block.Schema && c.link > 0 }

// tier is 0 for what must come last, and else 1.
func (c *chunk) tier() int {
	if c.file.noise != "" && !c.isLinkedSchema() {
		return 0
	}
	return 1
}

// share is how much of the whole one chunk may take.
func (c *chunk) share(bytes int) int {
	switch {
	case c.tier() == 0:
		return 400
	case c.link >= failingLink:
		return max(bytes/4, 600)
	case c.link >= 0.5:
		return max(bytes/7, 400)
	}
	return max(bytes/12, 400)
}

// excerpt grows from a chunk's centre as far as bytes allow, and to three lines in any case.
func (r *ranking) excerpt(c *chunk, bytes int) (Excerpt, int) {
	const leastLines = 3
	centre, why := c.centre, c.why
	if c.link < c.match/2 && !c.framed {
		centre, why = r.bestLine(c), "matches"
	}
	if c.file.noise != "" {
		why += "; " + string(c.file.noise)
	}
	cut := func(first, end int) (Excerpt, int) {
		lines := slices.Clone(c.file.lines[first:end])
		for i, line := range lines {
			if lines[i] = strings.ToValidUTF8(strings.TrimSuffix(line, "\r"), "\uFFFD"); len(lines[i]) > maxLineBytes {
				lines[i] = text.Head(lines[i], maxLineBytes) + "…"
			}
		}
		excerpt := Excerpt{Path: c.file.path, First: first + 1, Last: end, Why: why, Text: strings.Join(lines, "\n")}
		return excerpt, len(Render([]Excerpt{excerpt}))
	}
	first, end := centre, centre+1
	for first > c.Start || end < c.End {
		wider, longer := first, end+1
		// What leads up to a line says more than what follows it.
		if end == c.End || first > c.Start && centre-first < 2*(end-centre) {
			wider, longer = first-1, end
		}
		if _, size := cut(wider, longer); size > bytes && (end-first >= leastLines || c.link >= failingLink) {
			break
		}
		first, end = wider, longer
	}
	return cut(first, end)
}
