// Package brain keeps what is known about a project as Markdown in a git
// repository that other agents may write to as well. Assay only appends.
package brain

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ErrInvalid is wrapped by the errors that the caller can mend.
var ErrInvalid = errors.New("not recorded")

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

// Page is one of the four parts of a brain.
type Page string

// The pages.
const (
	Brief     Page = "brief"
	Decisions Page = "decisions"
	Timeline  Page = "timeline"
	Questions Page = "questions"
)

// Pages lists the pages in reading order.
func Pages() []Page { return []Page{Brief, Decisions, Timeline, Questions} }

// ParsePage accepts a page's name in the singular too.
func ParsePage(name string) (Page, error) {
	for _, page := range Pages() {
		if strings.EqualFold(strings.TrimSuffix(name, "s"), strings.TrimSuffix(string(page), "s")) {
			return page, nil
		}
	}
	return "", errors.New("the pages are brief, decisions, timeline and questions")
}

// names are what a page is called in the repositories that people have. The first is Assay's own.
func (p Page) names() []string {
	return map[Page][]string{
		Brief:     {"brief.md", "project-brief.md", "overview.md"},
		Decisions: {"decisions", "decisions.md", "adr", "adrs", "decision-log.md"},
		Timeline:  {"timeline.md"},
		Questions: {"questions.md", "open-questions.md"},
	}[p]
}

// Shelf holds the brains of all projects.
type Shelf struct {
	Root    string
	Adopted bool   // Root lies in someone's repository; otherwise each project gets its own
	Waiting string // the folder for appends that are not committed yet
	Claims  string // the file that says which project each brain serves

	Mask func(string) string // hides secrets
}

// Brain is one project's pages.
type Brain struct {
	Project string `json:"project"`
	Dir     string `json:"path"`

	shelf Shelf
	top   string // the project's folder, if it was opened by that
}

func (s Shelf) brain(project, dir string) Brain { return Brain{Project: project, Dir: dir, shelf: s} }

// Open returns a project's brain, which need not exist yet.
func (s Shelf) Open(project string) (Brain, error) {
	if project == "" || project != cleanName(project) || s.Mask(project) != project {
		return Brain{}, invalidf("a project's name is one folder name, and does not start with a dot")
	}
	if !s.Adopted {
		return s.brain(project, filepath.Join(s.Root, project)), nil
	}
	parent := s.projectsFolder()
	for _, folder := range []string{parent, s.Root} {
		if name := findName(folder, project); name != "" && isDir(filepath.Join(folder, name)) && (folder == parent && !s.isOneBrain() || hasPages(filepath.Join(folder, name))) {
			return s.brain(name, filepath.Join(folder, name)), nil
		}
	}
	if s.isOneBrain() {
		return s.brain(filepath.Base(s.Root), s.Root), nil
	}
	return s.brain(project, filepath.Join(parent, project)), nil
}

// All lists the brains that have a page.
func (s Shelf) All() ([]Brain, error) {
	all, folders := []Brain{}, []string{s.Root}
	if s.Adopted {
		folders = slices.Compact([]string{s.Root, s.projectsFolder()})
		if hasPages(s.Root) {
			all = append(all, s.brain(filepath.Base(s.Root), s.Root))
		}
	}
	for _, folder := range folders {
		entries, err := os.ReadDir(folder)
		if err != nil && (s.Adopted || !errors.Is(err, fs.ErrNotExist)) {
			return nil, err
		}
		for _, entry := range entries {
			if dir := filepath.Join(folder, entry.Name()); entry.IsDir() && entry.Name()[0] != '.' && hasPages(dir) {
				all = append(all, s.brain(entry.Name(), dir))
			}
		}
	}
	return all, nil
}

func (s Shelf) projectsFolder() string {
	if name := findName(s.Root, "projects"); name != "" && isDir(filepath.Join(s.Root, name)) {
		return filepath.Join(s.Root, name)
	}
	return s.Root
}

func (s Shelf) isOneBrain() bool { return s.projectsFolder() == s.Root && hasPages(s.Root) }

// Exists reports whether the brain has a page.
func (b Brain) Exists() bool { return hasPages(b.Dir) }

// Path is the file or folder that holds a page, or will.
func (b Brain) Path(page Page) string {
	if name := findName(b.Dir, page.names()...); name != "" {
		return filepath.Join(b.Dir, name)
	}
	return filepath.Join(b.Dir, page.names()[0])
}

// Contents names the pages that exist.
func (b Brain) Contents() []string {
	names := []string{}
	for _, page := range Pages() {
		switch name := findName(b.Dir, page.names()...); {
		case name == "":
		case isDir(filepath.Join(b.Dir, name)):
			names = append(names, name+"/")
		default:
			names = append(names, name)
		}
	}
	return names
}

func hasPages(dir string) bool {
	var names []string
	for _, page := range Pages() {
		names = append(names, page.names()...)
	}
	return findName(dir, names...) != ""
}

// findName returns the first of names that dir has, as it is spelt there.
func findName(dir string, names ...string) string {
	entries, _ := os.ReadDir(dir) // writing to it says what is wrong
	fold := func(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }
	for _, name := range names {
		for _, entry := range entries {
			if fold(entry.Name()) == fold(name) {
				return entry.Name()
			}
		}
	}
	return ""
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
