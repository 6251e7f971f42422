package skill

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// Host says what a skill can count on. Whatever it leaves unset is taken to be there.
type Host struct {
	System      string // where commands run, as GOOS spells it; "" for this machine
	HasTool     func(name string) bool
	HasProgram  func(name string) bool
	HasVariable func(name string) bool
}

// SetHost says what the skills that the library returns from now on are held against.
func (l *Library) SetHost(host Host) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.host = &host
}

// hasTool takes one of Hermes's toolsets for the tool that stands for it.
func (h *Host) hasTool(name string) bool {
	toolsets := map[string]string{
		"file": "read_file", "files": "read_file", "web": "web_search", "search": "web_search", "browser": "browser_navigate",
		"skills": "skill_view", "delegation": "delegate_task", "kanban": "kanban_show", "code_execution": "execute_code", "vision": "vision_analyze",
		"image_gen": "image_generate", "tts": "text_to_speech", "process_manage": "process", "todo_list": "todo", "cronjob_manage": "cronjob",
	}
	return h.HasTool(name) || toolsets[name] != "" && h.HasTool(toolsets[name])
}

// RunsHere reports whether the skill is meant for the system that commands run on.
func (s Skill) RunsHere() bool {
	if s.host != nil && s.host.System != "" {
		return runsOn(s.Platforms, s.host.System)
	}
	return runsOn(s.Platforms, runtime.GOOS)
}

func runsOn(platforms []string, goos string) bool {
	aliases := map[string][]string{"darwin": {"macos", "mac", "osx", "unix"}, "linux": {"unix"}}
	return len(platforms) == 0 || slices.ContainsFunc(platforms, func(p string) bool {
		return p == goos || p == "all" || p == "any" || slices.Contains(aliases[goos], p)
	})
}

// Unfit says why the skill is not offered here, as in "it is meant for macos", or is "".
func (s Skill) Unfit() string {
	if !s.RunsHere() {
		return "it is meant for " + strings.Join(s.Platforms, ", ") + ", not for this system"
	}
	if s.host == nil || s.host.HasTool == nil {
		return ""
	}
	if absent := slices.DeleteFunc(slices.Clone(s.Needs.Tools), s.host.hasTool); len(absent) > 0 {
		return "it needs tools that are not available here: " + strings.Join(absent, ", ")
	}
	if i := slices.IndexFunc(s.Needs.FallbackFor, s.host.hasTool); i >= 0 {
		return "it is a fallback for " + s.Needs.FallbackFor[i] + ", which is available here"
	}
	return ""
}

// Lack is something that a skill needs, and that the user can supply.
type Lack struct {
	Name     string
	Variable bool   // or else a program
	Advice   string // says what is missing and how to supply it
}

// Lacks returns the skill's programs and variables that are missing.
func (s Skill) Lacks() (lacks []Lack) {
	if s.host == nil {
		return nil
	}
	for _, name := range s.Needs.Programs {
		if s.host.HasProgram != nil && !s.host.HasProgram(name) {
			lacks = append(lacks, Lack{Name: name, Advice: fmt.Sprintf("the program %s, which is not on the PATH. Install it first.", name)})
		}
	}
	for _, v := range s.Needs.Variables {
		if s.host.HasVariable != nil && !s.host.HasVariable(v.Name) {
			advice := fmt.Sprintf("the variable %s, which is not set. The user can export it, or run: assay secrets set %[1]s", v.Name)
			if v.Help != "" {
				advice += " (the skill says: " + v.Help + ")"
			}
			lacks = append(lacks, Lack{Name: v.Name, Variable: true, Advice: advice})
		}
	}
	return lacks
}

// Caveat is what goes beside an offer of the skill, such as " [missing: jq, API_KEY]", or "".
func (s Skill) Caveat() string {
	var names []string
	for _, lack := range s.Lacks() {
		names = append(names, lack.Name)
	}
	if len(names) == 0 {
		return ""
	}
	return " [missing: " + strings.Join(names, ", ") + "]"
}
