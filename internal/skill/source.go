package skill

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

// ErrReadOnly is the error of a change to a skill in an extra folder.
var ErrReadOnly = errors.New("Assay reads that folder and never writes to it") //nolint:staticcheck // it starts with a name

// Source is an extra folder of skills, which is read in place and never written.
type Source struct {
	Dir string // absolute

	// Project, if set, is the folder that links may not lead out of. Commands can
	// make links there, and Assay would follow them outside the sandbox.
	Project string
}

const labelDigits = 6

// Label starts the ID of each skill in the folder, as in "@claude-3fa2c1/deploy".
// It depends on the folder's path alone.
func (s Source) Label() string {
	name := filepath.Base(s.Dir)
	if name == "skills" {
		name = filepath.Base(filepath.Dir(s.Dir))
	}
	sum := sha256.Sum256([]byte(s.Dir))
	return fmt.Sprintf("@%s-%x", cmp.Or(text.Head(Slug(name), MaxName), "skills"), sum[:labelDigits/2])
}

// External reports whether the skill is in an extra folder.
func (s Skill) External() bool {
	label, _, nested := strings.Cut(s.ID, "/")
	digits := label[strings.LastIndexByte(label, '-')+1:]
	return nested && strings.HasPrefix(label, "@") && len(digits) == labelDigits && strings.Trim(digits, "0123456789abcdef") == ""
}

// SetExtra says which folders are read beside the library's own.
func (l *Library) SetExtra(sources []Source) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.extra = slices.Clone(sources)
}

// shelf is one folder of skills as it is now.
type shelf struct {
	Source
	label string // "" for the library's own
	listing
}

func (s *shelf) at(file string) Skill {
	found := at(s.Dir, file)
	if s.label != "" {
		found.ID = s.label + "/" + found.ID
	}
	return found
}

// shelves scans every folder. A skill that an earlier one holds too, through a
// link or because one lies in the other, counts once.
func (l *Library) shelves() ([]*shelf, error) {
	own, err := scan(l.root)
	if err != nil && !errors.Is(err, errNoFolder) {
		return nil, fmt.Errorf("cannot read the skills folder: %w", err)
	}
	all := []*shelf{{Source: Source{Dir: l.root}, listing: own}}
	seen := map[fileID]bool{}
	for _, source := range l.extra {
		for _, f := range all[len(all)-1].files {
			seen[f.id] = true
		}
		s := &shelf{Source: source, label: source.Label()}
		if s.listing, err = scan(source.Dir); errors.Is(err, errNoFolder) {
			s.problems = []Problem{{Path: source.Dir, Reason: "there is no such folder; make it, or take it out of skills.extra_dirs"}}
		} else if err != nil {
			s.problems = []Problem{{Path: source.Dir, Reason: reason(err)}}
		}
		s.files = slices.DeleteFunc(s.files, func(f stamped) bool { return seen[f.id] || !s.confines(f.file, l.root) })
		all = append(all, s)
	}
	return all, nil
}

// confines reports whether a project's skill is really in the project, and names it if not.
func (s *shelf) confines(file, library string) bool {
	if s.Project == "" {
		return true
	}
	path := filepath.Join(s.Dir, file)
	project, dir, target := resolved(s.Project), resolved(filepath.Dir(path)), resolved(path)
	if isBelow(dir, project) && isBelow(target, project) && isSkillFile(filepath.Base(target)) && !isBelow(resolved(library), dir) {
		return true
	}
	s.problems = append(s.problems, Problem{Path: path, Reason: "it is a link to something other than a skill of this project; list the folder that it leads to in skills.extra_dirs"})
	return false
}

func resolved(path string) string {
	target, _ := filepath.EvalSymlinks(path) // "" is below nothing
	return target
}

func isBelow(path, dir string) bool { return dir != "" && strings.HasPrefix(path, dir+"/") }
