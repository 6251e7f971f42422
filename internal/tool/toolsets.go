package tool

import (
	"slices"
	"strings"
)

// boardPrefix starts the names of the board's tools.
const boardPrefix = "kanban_"

// toolsets are Hermes's names for groups of tools, whether or not Assay has them.
var toolsets = [...]struct{ name, tools string }{
	{"terminal", "terminal process"},
	{"file", "read_file write_file patch search_files"},
	{"skills", "skill_view skills_list skill_manage"},
	{"memory", "memory brain"},
	{"session_search", "session_search"},
	{"todo", "todo"},
	{"clarify", "clarify"},
	{"delegation", "delegate_task"},
	{"cronjob", "cronjob"},
	{"kanban", "kanban_show"},
	{"web", "web_search web_extract"},
	{"search", "web_search"},
	{"browser", "browser_navigate browser_snapshot browser_click browser_type browser_press browser_scroll browser_back browser_screenshot browser_vision"},
	{"code_execution", "execute_code"},
	{"vision", "vision_analyze"},
	{"image_gen", "image_generate"},
	{"tts", "text_to_speech"},
	{"computer_use", "computer_use"},
	{ServedToolset, ServedPrefix + "*"},
	{"debugging", "terminal process read_file write_file patch search_files web_search web_extract"},
	{"safe", "web_search web_extract vision_analyze image_generate"},
}

// ToolsetNames lists the toolsets.
func ToolsetNames() (names []string) {
	for _, set := range toolsets {
		names = append(names, set.name)
	}
	return names
}

// InToolset lists the names of a toolset's tools, or nil if there is no such toolset.
func InToolset(name string) []string {
	for _, set := range toolsets {
		if set.name == name {
			return strings.Fields(set.tools)
		}
	}
	return nil
}

// ToolsetOf is the toolset that a tool belongs to, or "".
func ToolsetOf(tool string) string {
	if IsServed(tool) {
		return ServedToolset
	}
	if strings.HasPrefix(tool, boardPrefix) {
		return "kanban"
	}
	for _, set := range toolsets {
		if slices.Contains(strings.Fields(set.tools), tool) {
			return set.name
		}
	}
	return ""
}

// Listing describes a tool to the user.
type Listing struct {
	Name        string   `json:"name"`
	Aliases     []string `json:"aliases"`
	Toolset     string   `json:"toolset"`
	Resident    bool     `json:"resident"` // described in every request
	Description string   `json:"description"`
}

// List describes the set's tools, the resident ones first.
func (s *Set) List() (all []Listing) {
	for i, t := range slices.Concat(s.resident, s.deferred) {
		all = append(all, Listing{t.Name, append([]string{}, t.Aliases...), ToolsetOf(t.Name), i < len(s.resident), t.Description})
	}
	return all
}

// Keeping returns the set with only the tools that keep accepts.
func (s *Set) Keeping(keep func(name string) bool) *Set {
	sift := func(tools []*Tool) []*Tool {
		return slices.DeleteFunc(slices.Clone(tools), func(t *Tool) bool { return t.Name == "tool_search" || t.Name == callToolName || !keep(t.Name) })
	}
	kept := NewSet(sift(s.resident), sift(s.deferred))
	kept.Hybrid = s.Hybrid
	return kept
}
