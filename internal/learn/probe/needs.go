// Package probe looks, with no model and running nothing, at whether the
// programs, paths, variables and endpoints that a skill names still exist.
//
// A false alarm costs a good skill its rank, and a miss costs one failed
// command, which blame then catches. So whatever is in doubt is no need.
package probe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/lines"
)

// The kinds of need.
const (
	Program  = "program"
	Path     = "path"
	Variable = "variable"
	Endpoint = "endpoint" // host:port
)

// Need is something that must exist before a skill can be followed.
type Need = journal.Missing

// Needs returns what a skill relies on, each once, in the order of its lines.
// It needs the skill's body, and looks at nothing else.
func Needs(s skill.Skill) []Need {
	r := reading{page: newPage(s), dir: s.Dir(), all: lines.Of(s)}
	for _, name := range s.RequiredVariables() {
		if !r.page.callsOptional(name) {
			r.add(Variable, name, 0)
		}
	}
	for _, name := range s.Needs.Programs {
		r.add(Program, name, 0)
	}
	r.findOperands()
	for _, line := range r.all {
		if r.page.instructs(line) {
			for _, c := range line.Commands {
				r.read(line, c)
			}
		}
		r.noteEffects(line)
	}
	return withoutMenuOfKeys(r.needs)
}

// withoutMenuOfKeys drops the undeclared variables of a skill that shows how to use any of several services.
func withoutMenuOfKeys(needs []Need) []Need {
	const mostKeys = 2
	rest := slices.DeleteFunc(slices.Clone(needs), func(n Need) bool { return n.What == Variable && n.Line > 0 })
	if len(needs)-len(rest) > mostKeys {
		return rest
	}
	return needs
}

// reading is one pass over a skill's commands.
type reading struct {
	page     page
	dir      string
	all      []lines.Line
	operands map[string]bool // the words that its commands are given
	needs    []Need

	unsettled bool     // an earlier line may have installed anything, or left this machine
	made      []string // the paths that earlier lines may have made
}

func (r *reading) add(what, name string, line int) {
	if !slices.ContainsFunc(r.needs, func(n Need) bool { return n.What == what && n.Name == name }) {
		r.needs = append(r.needs, Need{What: what, Name: name, Line: line})
	}
}

func (r *reading) read(line lines.Line, c shellscan.Command) {
	guarded := c.Hidden == shellscan.ByOr || c.Hidden == shellscan.ByCondition || c.Conditional && !c.Chained
	if len(c.Words) == 0 || c.Remote || c.Function || guarded || slices.ContainsFunc(line.Commands, installs) {
		return
	}
	if name := c.Words[0].Text; r.isProgram(line, c) {
		r.add(Program, name, line.Number)
	}
	for _, word := range inputsOf(c) {
		if path := r.fixedPath(word); path != "" {
			r.add(Path, path, line.Number)
		}
	}
	for _, name := range r.credentialsIn(line, c) {
		r.add(Variable, name, line.Number)
	}
	if endpoint := endpointOf(c); endpoint != "" {
		r.add(Endpoint, endpoint, line.Number)
	}
}

func (r *reading) noteEffects(line lines.Line) {
	for _, c := range line.Commands {
		r.unsettled = r.unsettled || installs(c) || changesPlace(c)
		inputs := inputsOf(c)
		for _, word := range c.Words {
			if !slices.Contains(inputs, word) {
				_, value, _ := strings.Cut(word.String(), "=")
				r.noteMade(cmp.Or(value, word.String()))
			}
		}
		for _, redirect := range c.Redirects {
			if redirect.Mode != shellscan.Read {
				r.noteMade(redirect.Target.String())
			}
		}
	}
}
