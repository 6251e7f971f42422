package skill

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/text"
)

// The errors of a name that does not lead to one skill, or that is taken.
var (
	ErrNotFound  = errors.New("no skill is named")
	ErrAmbiguous = errors.New("several skills are named")
	ErrExists    = errors.New("there is already a skill named")
)

// Library is a folder of skills. Several goroutines and several processes can
// use one at once.
type Library struct {
	// Mask, if set before first use, keeps secrets out of the index.
	Mask func(string) string

	root, indexPath string

	mu       sync.Mutex
	index    *index // opened on first use
	unusable error  // why the index is in memory and not at indexPath
}

// Open returns the library in the folder root, which need not exist yet. Its
// index is cached in the file indexPath, or in memory for "". It does no I/O.
func Open(root, indexPath string) *Library {
	return &Library{root: filepath.Clean(root), indexPath: indexPath}
}

// Root returns the library's folder.
func (l *Library) Root() string { return l.root }

// Close releases the index.
func (l *Library) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.index == nil {
		return nil
	}
	err := l.index.db.Close()
	l.index = nil
	return err
}

// read runs query on an index that matches the folders, unless they hold no
// skills. A file that fails is rebuilt, and then given up for memory, so query
// may run more than once.
func (l *Library) read(ctx context.Context, query func(view) error) (listing, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	found, err := scan(l.root)
	if err != nil || len(found.files) == 0 {
		return found, err
	}
	for mayRebuild := true; ; mayRebuild = false {
		path := l.indexPath
		if l.unusable != nil {
			path = ""
		}
		if l.index == nil {
			l.index, err = openIndex(l.root, path, l.Mask)
		}
		if l.index != nil {
			err = l.index.read(ctx, found, query)
		}
		switch {
		case err == nil:
			return found, nil
		case ctx.Err() != nil:
			return found, ctx.Err()
		case path == "":
			return found, fmt.Errorf("cannot index the skills: %w", err)
		case l.index == nil || !l.index.discard(err) || !mayRebuild:
			l.unusable = err
		}
		l.index = nil
	}
}

func (l *Library) entries(ctx context.Context, clause string, args ...any) (all []entry, err error) {
	_, err = l.read(ctx, func(v view) (err error) {
		all, err = v.entries(clause, args...)
		return err
	})
	return all, err
}

// List returns the usable skills in the order of their IDs, without bodies.
func (l *Library) List(ctx context.Context) ([]Skill, error) {
	all, err := l.entries(ctx, "WHERE problem = '' ORDER BY folder")
	skills := make([]Skill, len(all))
	for i, e := range all {
		skills[i] = e.Skill
	}
	return skills, err
}

// Problems returns what the other methods pass over, and why.
func (l *Library) Problems(ctx context.Context) ([]Problem, error) {
	var broken []entry
	found, err := l.read(ctx, func(v view) (err error) {
		broken, err = v.entries("WHERE problem != ''")
		return err
	})
	problems := found.problems
	for _, e := range broken {
		problems = append(problems, Problem{Path: e.Path, Reason: e.problem})
	}
	slices.SortFunc(problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unusable != nil {
		problems = append(problems, Problem{
			Path:   l.indexPath,
			Reason: fmt.Sprintf("the search index cannot be kept there (%v), so it is built in memory, which slows each start", l.unusable),
		})
	}
	return problems, err
}

// Get reads a skill. It takes an ID, a name or a category/name, and forgives
// case and punctuation. The error for an unknown name suggests the nearest,
// and the one for a shared name lists the IDs to choose from.
func (l *Library) Get(ctx context.Context, name string) (Skill, error) {
	e, err := l.find(ctx, name)
	if err != nil {
		return Skill{}, err
	}
	return l.load(e)
}

func (l *Library) load(e entry) (Skill, error) {
	s, err := load(l.root, e.file)
	if err != nil {
		return Skill{}, fmt.Errorf("%s cannot be used: %s", e.Path, reason(err))
	}
	s.Ref = e.Ref
	return s, nil
}

func (l *Library) find(ctx context.Context, name string) (entry, error) {
	name = strings.TrimSpace(name)
	all, err := l.entries(ctx, "WHERE folder = ?1 OR name = ?1 ORDER BY folder", name)
	if err == nil && len(all) == 0 {
		all, err = l.entries(ctx, "ORDER BY folder")
	}
	if err != nil {
		return entry{}, err
	}
	slug := Slug(name)
	for _, matches := range []func(entry) bool{
		func(e entry) bool { return e.ID == name },
		func(e entry) bool { return e.Name == name || e.Category+"/"+e.Name == name },
		func(e entry) bool {
			return slug != "" && (Slug(e.Name) == slug || Slug(path.Base(e.ID)) == slug || Slug(e.Category+"/"+e.Name) == slug)
		},
	} {
		var ids []string
		var match entry
		for _, e := range all {
			if matches(e) {
				match, ids = e, append(ids, e.ID)
			}
		}
		if len(ids) == 1 {
			return match, nil
		} else if len(ids) > 1 {
			return entry{}, fmt.Errorf("%w %q; use one of %s", ErrAmbiguous, name, strings.Join(ids, ", "))
		}
	}
	return entry{}, notFound(text.Line(name, 2*MaxName), all)
}

func notFound(name string, all []entry) error {
	names := make([]string, len(all))
	for i, e := range all {
		names[i] = e.Name
	}
	i := slices.Index(names, text.Nearest(path.Base(name), names))
	if slug := Slug(name); i < 0 && slug != "" {
		i = slices.IndexFunc(names, func(n string) bool { return strings.Contains("-"+Slug(n)+"-", "-"+slug+"-") })
	}
	if i < 0 {
		return fmt.Errorf("%w %q", ErrNotFound, name)
	}
	return fmt.Errorf("%w %q; did you mean %q?", ErrNotFound, name, all[i].Ref)
}
