package surgical

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/surgical/block"
)

// effect is what a line does to stored data.
type effect string

const (
	deletes effect = "deletes"
	writes  effect = "writes"
)

func effectOf(stem string) effect {
	switch stem {
	case "delet", "destroy", "remov", "drop", "purg", "truncat", "del", "eras", "evict":
		return deletes
	case "creat", "insert", "updat", "upsert", "sav", "put", "set", "persist", "writ", "add":
		return writes
	}
	return ""
}

// writing is a line on which a chunk changes some data.
type writing struct {
	*chunk
	line int
}

// linkWriters links the code that changes the data behind a failure, and returns
// the closest. When something is missing, deletions come first.
func (r *ranking) linkWriters(data map[string]float64) (writers []*chunk) {
	const maxData, maxWriters = 6, 2
	weights := map[effect]float64{deletes: 0.6, writes: 0.6}
	if r.says("null", "nil", "non", "undefin", "miss", "dangl", "orphan", "exist", "found") || slices.ContainsFunc(stems(r.said), func(s string) bool { return effectOf(s) == deletes }) {
		weights = map[effect]float64{deletes: 1.1, writes: 0.4}
	}
	keys := slices.Sorted(maps.Keys(data))
	slices.SortStableFunc(keys, func(a, b string) int { return int(1000 * (data[b] - data[a])) })
	for _, name := range keys[:min(len(keys), maxData)] {
		for does, found := range r.writings(strings.Fields(name)) {
			for _, w := range found {
				w.linkTo(data[name]*weights[does]/math.Sqrt(float64(max(len(found)-1, 1))), w.line, string(does)+" "+r.declared[name][0].Name)
				writers = append(writers, w.chunk)
			}
		}
	}
	writers = slices.DeleteFunc(slices.Clone(r.chunks), func(c *chunk) bool { return c.link >= failingLink || !slices.Contains(writers, c) })
	slices.SortStableFunc(writers, byLink)
	return writers[:min(len(writers), maxWriters)]
}

// writings finds the lines on which a verb of change stands beside a name, as in
// db.team.delete(, deleteTeam( and DELETE FROM teams.
func (r *ranking) writings(name []string) map[effect][]writing {
	found := map[effect][]writing{}
	for _, c := range r.chunks {
		if len(name) == 0 || !c.file.isPlain() || c.Sort == block.Schema || !slices.ContainsFunc(c.words, func(w *word) bool { return slices.Contains(w.stems, name[0]) }) {
			continue
		}
		lines := map[effect]int{}
		for i, line := range c.lines() {
			if does := r.effectOn(name, line); does != "" && !block.IsComment(line) && !isImport(line) {
				lines[does] = c.Start + i
			}
		}
		if line, ok := lines[deletes]; ok {
			found[deletes] = append(found[deletes], writing{c, line})
		} else if line, ok := lines[writes]; ok {
			found[writes] = append(found[writes], writing{c, line})
		}
	}
	return found
}

func (r *ranking) effectOn(name []string, line string) effect {
	// Words that only lead from a verb to its object, or back.
	between := []string{"from", "into", "public", "many", "all", "object", "filter", "query", "where", "find", "by", "and", "repo", "repository", "stor", "dao", "servic", "model"}
	var words []string
	for spelling := range block.Words(line) {
		words = append(words, r.word(spelling).stems...)
	}
	words = slices.DeleteFunc(words, func(stem string) bool { return slices.Contains(between, stem) && !slices.Contains(name, stem) })
	for i := 0; i+len(name) <= len(words); i++ {
		if !slices.Equal(words[i:i+len(name)], name) {
			continue
		}
		after := ""
		if i+len(name) < len(words) {
			after = words[i+len(name)]
		}
		if does := effectOf(after); does != "" && !strings.Contains(strings.ToLower(line), after+"ed") {
			return does // but team.deletedAt does nothing
		}
		// deleteTeamInvite is about an invitation.
		if i > 0 && effectOf(words[i-1]) != "" && !r.isData(after) && !r.isData(strings.Join(name, " ")+" "+after) {
			return effectOf(words[i-1])
		}
	}
	return ""
}

func (r *ranking) isData(key string) bool {
	return slices.ContainsFunc(r.declared[key], func(c *chunk) bool { return c.Sort == block.Schema })
}
