package tool

import (
	"fmt"
	"slices"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/text"
)

// Set is the tools of one conversation. The resident ones are described in
// every request. The others cost no prompt until tool_search finds them, and a
// call by name reaches either kind.
type Set struct {
	// Hybrid, if set, lets tool_search find tools by meaning too.
	Hybrid *search.Hybrid

	resident, deferred []*Tool
}

// NewSet adds tool_search and tool_call if there are deferred tools.
func NewSet(resident, deferred []*Tool) *Set {
	set := &Set{resident: slices.Clone(resident), deferred: deferred}
	if len(deferred) > 0 {
		set.resident = append(set.resident, searchTool(set), callTool())
	}
	return set
}

// Specs describes the resident tools.
func (s *Set) Specs() []llm.ToolSpec {
	specs := make([]llm.ToolSpec, len(s.resident))
	for i, tool := range s.resident {
		specs[i] = tool.Spec()
	}
	return specs
}

// Find returns the tool with this name or alias. Its error is for the model.
func (s *Set) Find(name string) (*Tool, error) {
	all := slices.Concat(s.resident, s.deferred)
	for _, tool := range all {
		if tool.Name == name || slices.Contains(tool.Aliases, name) {
			return tool, nil
		}
	}
	if i := slices.IndexFunc(all, func(t *Tool) bool { return t.holds(name) }); i >= 0 {
		return all[i].family.Find(plainName(name))
	}
	name = text.Line(name, 64)
	if near := text.Nearest(name, names(all)); near != "" {
		return nil, fmt.Errorf("there is no tool named %q. Did you mean %s?", name, near)
	}
	return nil, fmt.Errorf("there is no tool named %q. The tools are: %s", name, listNames(all))
}

// Has reports whether there is a tool of that name.
func (s *Set) Has(name string) bool {
	_, err := s.Find(name)
	return err == nil
}

func names(tools []*Tool) []string {
	out := make([]string, len(tools))
	for i, tool := range tools {
		out[i] = tool.Name
	}
	return out
}
