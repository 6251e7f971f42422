package skill

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Problem is a part of the library that cannot be used, or not in full.
type Problem struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	Usable bool   `json:"usable"` // no skill is lost by it
}

// String words the problem for the user.
func (p Problem) String() string {
	if p.Usable {
		return p.Path + ": " + p.Reason
	}
	return "Skipped " + p.Path + ": " + p.Reason
}

// Stamp is a number that changes when what is at Path does.
func (p Problem) Stamp() int64 {
	var st unix.Stat_t
	// A link to a folder stands for itself, since that folder may change for other reasons.
	if (unix.Stat(p.Path, &st) != nil || st.Mode&unix.S_IFMT == unix.S_IFDIR) && unix.Lstat(p.Path, &st) != nil {
		return 0
	}
	return stampOf(&st)
}

// Problems returns what the other methods pass over, and why. It measures every skill's folder.
func (l *Library) Problems(ctx context.Context) ([]Problem, error) {
	var all []Skill
	err := l.read(ctx, func(v *view) error {
		all = nil
		for _, e := range v.entries {
			if e.Usable {
				all = append(all, e.place())
			}
		}
		return nil
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.problems(all), err
}

// KnownProblems returns those that the latest reading came upon, without looking at the library again.
func (l *Library) KnownProblems() []Problem {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.problems(l.large)
}

func (l *Library) problems(toMeasure []Skill) []Problem {
	problems := slices.Clone(l.broken)
	for _, s := range toMeasure {
		if err := measure(s); err != nil {
			problems = append(problems, Problem{Path: s.Dir(), Reason: "this skill loads, but cannot earn trust or keep a history: " + err.Error(), Usable: true})
		}
	}
	slices.SortFunc(problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
	if l.unusable != nil {
		why := strings.TrimPrefix(reason(l.unusable), unreadable)
		problems = append(problems, Problem{
			Path: l.indexPath, Usable: true,
			Reason: fmt.Sprintf("the search index cannot be kept there (%s), so it is built in memory, which slows each start", why),
		})
	}
	return problems
}

// note keeps a reading's problems.
func (l *Library) note(shelves []*shelf, entries []entry) {
	l.broken, l.large = nil, nil
	for _, s := range shelves {
		l.broken = append(l.broken, s.problems...)
	}
	for _, e := range entries {
		if !e.Usable {
			l.broken = append(l.broken, Problem{Path: e.place().Path, Reason: e.Problem})
		} else if e.Problem != "" {
			l.large = append(l.large, e.place())
		}
	}
}
