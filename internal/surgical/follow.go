package surgical

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/surgical/block"
)

// follow links chunks to the seeds: what they use, who calls them, and who writes the data that they read.
func (r *ranking) follow(seeds []seed) {
	data := map[string]float64{} // the keys of types and tables, with their weight
	for _, s := range seeds {
		uses := r.uses(s)
		for _, spelling := range slices.Sorted(maps.Keys(uses)) {
			weight := s.weight * uses[spelling]
			for _, c := range r.linkDefinitions(s.chunk, spelling, weight) {
				switch name := key(c.Name); {
				case c.file.aside == tests:
				case c.Sort == block.Schema:
					data[name] = max(data[name], weight)
				case c.Sort == block.Type: // which may have namesakes that are written elsewhere
					data[name] = max(data[name], weight/float64(len(r.declared[name])))
				}
			}
		}
		r.linkCallers(s.chunk, 0.6*s.weight)
	}
	for _, writer := range r.linkWriters(data) {
		r.linkCallers(writer, 0.6*writer.link)
	}
}

// uses weighs the identifiers in a seed by how near they are to its line. The
// line that gave one of that line's variables its value is near, wherever it is.
func (r *ranking) uses(s seed) map[string]float64 {
	uses := map[string]float64{}
	onLine := slices.Collect(block.Words(s.file.lines[s.line]))
	for i, line := range s.lines() {
		if block.IsComment(line) {
			continue
		}
		distance := math.Abs(float64(s.Start + i - s.line))
		weight := max(1/(1+distance/2), 0.3)
		if target, _, assigns := strings.Cut(line, "= "); assigns && s.Start+i < s.line {
			if words := slices.Collect(block.Words(target)); slices.ContainsFunc(words[max(len(words)-2, 0):], func(w string) bool { return slices.Contains(onLine, w) && !isKeyword(w) }) {
				weight = max(weight, 0.75)
			}
		}
		for spelling := range block.Words(line) {
			if !isKeyword(spelling) || strings.Contains(line, "."+spelling) {
				uses[spelling] = max(uses[spelling], weight)
			}
		}
	}
	// In a.b.c, what is missing when c cannot be read is b.
	if owner := r.owner(s.file.lines[s.line]); s.fails && owner != "" {
		uses[owner] = 1.3
	}
	return uses
}

// owner returns the name before the member that the error quotes.
func (r *ranking) owner(line string) string {
	words := slices.Collect(block.Words(line))
	for i := 1; i < len(words); i++ {
		quoted := strings.Contains(r.said, "'"+words[i]+"'") || strings.Contains(r.said, "`"+words[i]+"'")
		if quoted && strings.Contains(line, "."+words[i]) {
			return words[i-1]
		}
	}
	return ""
}

// isKeyword keeps a language's own words from being taken for the models Export and Return.
func isKeyword(word string) bool {
	const keywords = " const let var val mut err self this export import return function class package module case match type range default interface func if for defer nil "
	return strings.Contains(keywords, " "+word+" ")
}

// linkDefinitions links what may define a name. A schema's names are spelt otherwise in code, and a key names its table.
func (r *ranking) linkDefinitions(from *chunk, spelling string, weight float64) []*chunk {
	name := key(spelling)
	found := slices.Clone(r.declared[name])
	if entity := strings.TrimSuffix(strings.TrimPrefix(name, "get "), " id"); entity != name {
		found = append(found, r.declared[entity]...)
	}
	found = slices.DeleteFunc(found, func(c *chunk) bool {
		switch {
		case c == from, c.Sort == block.Function && c.Name == from.Name, c.file.aside == tests && from.file.aside != tests:
			return true
		case c.Sort == block.Schema:
			return false
		case c.file.noise != "", family(c.file.path) != family(from.file.path):
			return true
		case c.Sort == block.Value && c.file != from.file && indented(c.file.lines[c.Head]):
			return true
		}
		return c.Sort != block.Type && c.Name != spelling
	})
	// Today's schema speaks for its migrations and dumps.
	if slices.ContainsFunc(found, func(c *chunk) bool { return c.Sort == block.Schema && c.file.isPlain() }) {
		found = slices.DeleteFunc(found, func(c *chunk) bool { return !c.file.isPlain() })
	}
	for _, c := range found {
		rivals := 0
		for _, other := range found {
			if other.Sort == c.Sort {
				rivals++
			}
		}
		switch share := 1 / float64(rivals); {
		case c.Sort == block.Schema:
			c.linkTo(1.4*weight*math.Sqrt(share), c.Head, "schema of "+c.Name)
		case c.file == from.file:
			c.linkTo(weight, c.Head, "defines "+c.Name)
		case path.Dir(c.file.path) == path.Dir(from.file.path):
			c.linkTo(weight*math.Sqrt(share)*r.rarity(c.Name), c.Head, "defines "+c.Name)
		default:
			c.linkTo(weight*share*r.rarity(c.Name), c.Head, "defines "+c.Name)
		}
	}
	return found
}

func indented(line string) bool { return strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t") }

func (s *source) isPlain() bool { return s.noise == "" && s.aside == "" }

// rarity is 1 for a name that few chunks use, and nears 0 for one that all do.
func (r *ranking) rarity(name string) float64 {
	const few = 3
	return min(idf(r.word(name).chunks, r.ordinary+few)/idf(few, r.ordinary+few), 1)
}

// linkCallers shares a weight among the chunks that use what callee declares.
func (r *ranking) linkCallers(callee *chunk, weight float64) {
	if callee.Name == "" {
		return
	}
	name := r.word(callee.Name)
	calls, ownNamesake := map[*chunk]int{}, map[*source]bool{}
	for _, c := range r.declared[key(callee.Name)] {
		ownNamesake[c.file] = ownNamesake[c.file] || c.file != callee.file && c.Name == callee.Name
	}
	for _, c := range r.chunks {
		if c.Name == callee.Name || ownNamesake[c.file] || c.file.noise != "" || c.file.aside == docs || !slices.Contains(c.words, name) {
			continue
		}
		if i := slices.IndexFunc(c.lines(), func(line string) bool {
			return !isImport(line) && !block.IsComment(line) && slices.Contains(slices.Collect(block.Words(line)), callee.Name)
		}); i >= 0 {
			calls[c] = c.Start + i
		}
	}
	for c, line := range calls {
		c.linkTo(weight/math.Sqrt(float64(max(len(calls)-1, 1))), line, "calls "+callee.Name)
	}
}

func isImport(line string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	return slices.Contains([]string{"import", "from", "use", "using", "module.exports"}, first) || strings.Contains(line, "require(") || strings.HasPrefix(line, "export {")
}

// byLink orders chunks from the closest, and otherwise as they lie.
func byLink(a, b *chunk) int { return cmp.Compare(b.link, a.link) }
