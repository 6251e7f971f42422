// Package suite generates the built-in cases: families of small tasks, each in a
// project with a local convention that has to be found out. A seed fixes the
// conventions, which a family's variants share, and each variant's data.
package suite

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/learn/cases"
)

// Variants is how many cases a family has, unless fewer are asked for.
const Variants = 30

// Variant is one case of a family.
type Variant struct {
	cases.Case
	Family   string
	Solution []string // commands that do the task
}

type family struct {
	name  string
	build func(*project)
}

func families() []family {
	return []family{{"expenses", expenses}, {"deploy", deploy}, {"readings", readings}, {"settings", settings}, {"migrations", migrations}, {"retire", retire}}
}

// Families names the families.
func Families() (names []string) {
	for _, f := range families() {
		names = append(names, f.name)
	}
	return names
}

// Generate returns count rounds, each with one variant of every named family in a
// shuffled order. No names mean all. A variant does not depend on the other families.
func Generate(seed uint64, names []string, count int) (all []Variant) {
	for round := range count {
		order := families()
		source(seed, "order", round).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for _, f := range order {
			if len(names) > 0 && !slices.Contains(names, f.name) {
				continue
			}
			p := newProject(f.name, source(seed, f.name, -1), source(seed, f.name, round))
			p.late = round >= (count+1)/2
			f.build(p)
			all = append(all, Variant{Family: f.name, Solution: p.solution, Case: cases.Case{
				Title: fmt.Sprintf("%s %d", f.name, round+1), Task: p.task, Check: p.check(), Skills: []string{f.name}, Start: p.start.walk,
			}})
		}
	}
	return all
}

func source(seed uint64, purpose string, round int) dice {
	stream := fnv.New64a()
	fmt.Fprint(stream, purpose, " ", round)
	return dice{rand.New(rand.NewPCG(seed, stream.Sum64()))}
}

type dice struct{ *rand.Rand }

// pick takes one of some words.
func (d dice) pick(words string) string { return d.some(words, 1)[0] }

// some takes n different ones.
func (d dice) some(words string, n int) []string {
	all := strings.Fields(words)
	d.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all[:n]
}

// number has four digits.
func (d dice) number() int { return 1000 + d.IntN(9000) }

const trees = "alder birch cedar damson elder fig ginkgo hazel juniper larch maple olive poplar quince rowan spruce walnut willow"

// names makes n different ones, such as walnut4821.
func (d dice) names(n int) []string {
	names := d.some(trees, n)
	for i := range names {
		names[i] += fmt.Sprint(d.number())
	}
	return names
}
