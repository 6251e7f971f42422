package grant

import (
	"path/filepath"
	"slices"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
)

// Scope is where some work is done, which decides the grants that hold for it.
// As a view of a conversation it follows the skills that are loaded.
type Scope struct {
	Book                      Book
	Conversation, Folder, Job string
	Home                      string // Assay's, which no grant opens

	skills []tool.SkillUse
}

// Apply implements agent.View.
func (s *Scope) Apply(entry journal.Entry) {
	if request, ok := entry.Body.(*journal.Request); ok {
		s.skills = append(s.skills, request.Skills...)
	}
	result, ok := entry.Body.(*journal.Result)
	if !ok || result.Skill == nil || result.Skill.Action == tool.SkillProposed {
		return
	}
	s.skills = slices.DeleteFunc(s.skills, func(use tool.SkillUse) bool { return use.Path == result.Skill.Path })
	if result.Skill.Action == tool.SkillLoaded {
		s.skills = append(s.skills, *result.Skill)
	}
}

// Reset implements agent.View.
func (s *Scope) Reset() { s.skills = nil }

// Standing implements agent.View.
func (*Scope) Standing() string { return "" }

// Grants returns the grants that hold now.
func (s *Scope) Grants() ([]Grant, error) { return s.grantsWith(s.skills) }

func (s *Scope) grantsWith(skills []tool.SkillUse) ([]Grant, error) {
	all, err := s.Book.List()
	fits := func(wanted, actual string) bool { return wanted == "" || wanted == actual }
	return slices.DeleteFunc(all, func(g Grant) bool {
		loaded := slices.ContainsFunc(skills, func(use tool.SkillUse) bool { return use.Name == g.Skill })
		return !fits(g.Conversation, s.Conversation) || !fits(g.Folder, s.Folder) || !fits(g.Job, s.Job) || g.Skill != "" && !loaded
	}), err
}

// CoversHost reports whether a grant allows whatever runs on a host.
func (s *Scope) CoversHost(host string) (bool, error) {
	grants, err := s.Grants()
	return slices.ContainsFunc(grants, func(g Grant) bool {
		return len(g.Secrets) == 0 && slices.ContainsFunc(g.Hosts, func(pattern string) bool { return hostMatches(pattern, host) })
	}), err
}

func (s *Scope) inHome(path string) bool {
	home, err := filepath.EvalSymlinks(s.Home)
	return s.Home != "" && err == nil && within(path, []string{home})
}

// Paths returns the paths that may be written beside the workspace.
func (s *Scope) Paths() ([]string, error) {
	grants, err := s.Grants()
	var paths []string
	for _, g := range grants {
		paths = append(paths, g.Paths...)
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}
