package cases

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/scratch"
	"github.com/assay-agent/assay/internal/snapshot"
)

// ErrNotFound is wrapped by the error for a name that fits no one case.
var ErrNotFound = errors.New("no single case")

// Shelf is the cases of one home.
type Shelf struct {
	Dir       string // holds a folder for each case that was added
	Store     *journal.Store
	Snapshots *snapshot.Store
	Maker     scratch.Maker
}

// Problem is a folder that cannot be used as a case.
type Problem struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// List returns the kept cases, oldest first, and then those in folders. Each ID is there once.
func (s Shelf) List(ctx context.Context) (all []Case, problems []Problem, err error) {
	if all, err = s.kept(); err != nil {
		return nil, nil, err
	}
	written, problems, err := ReadAll(ctx, s.Maker, s.Dir)
	for _, c := range written {
		if i := slices.IndexFunc(all, func(other Case) bool { return other.ID == c.ID }); i < 0 {
			all = append(all, c)
		} else {
			all[i].Skills = append(all[i].Skills, c.Skills...)
		}
	}
	return all, problems, err
}

// ReadAll reads each folder in dir as a case. One that is bad stops no other.
func ReadAll(ctx context.Context, maker scratch.Maker, dir string) (all []Case, problems []Problem, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || entry.Type().IsRegular() {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if c, err := Read(ctx, maker, path); ctx.Err() != nil {
			return nil, nil, ctx.Err()
		} else if err != nil {
			problems = append(problems, Problem{path, err.Error()})
		} else {
			all = append(all, c)
		}
	}
	return all, problems, err
}

func (s Shelf) kept() (all []Case, err error) {
	entries, err := s.Store.About(journal.TopicCases)
	seen := map[string]bool{}
	for _, entry := range slices.Backward(entries) {
		k, ok := entry.Body.(*journal.Case)
		if !ok || seen[k.ID] || !s.Snapshots.Holds(k.ID) {
			continue
		}
		seen[k.ID] = true
		c := Case{ID: k.ID, Title: k.Title, Task: k.Task, Check: k.Check, Skills: append([]string{}, k.Skills...), From: k.From, Origin: k.Folder, Tokens: k.Tokens}
		c.Start, c.Solved = Recorded(s.Snapshots, k.Start.Tree, k.End.Tree)
		all = append(all, c)
	}
	slices.Reverse(all)
	return all, err
}

// Tidy releases the files of each case whose entry was erased with its conversation, or never written.
func (s Shelf) Tidy() error {
	const beingKept = time.Minute // a case's files are held just before its entry is written
	kept, err := s.kept()
	for _, label := range s.Snapshots.Labels(time.Now().Add(-beingKept)) {
		if err == nil && !slices.ContainsFunc(kept, func(c Case) bool { return c.ID == label }) {
			err = s.Snapshots.Release(label)
		}
	}
	return err
}

// Find returns the case with an ID that starts with name, or with a folder of that name.
func (s Shelf) Find(ctx context.Context, name string) (Case, error) {
	all, _, err := s.List(ctx)
	if err != nil {
		return Case{}, err
	}
	all = slices.DeleteFunc(all, func(c Case) bool {
		return name == "" || !strings.HasPrefix(c.ID, name) && c.Path != filepath.Join(s.Dir, name)
	})
	if len(all) != 1 {
		return Case{}, fmt.Errorf("%w fits %q", ErrNotFound, name)
	}
	return all[0], nil
}

// Keep holds the snapshots of a turn that passed, less their secrets, and fills in the
// entry that makes them a case. It returns false if that case is kept already.
func (s Shelf) Keep(ctx context.Context, k *journal.Case) (isNew bool, err error) {
	c := Case{Task: k.Task, Check: k.Check}
	c.Start, c.Solved = Recorded(s.Snapshots, k.Start.Tree, k.End.Tree)
	secrets, err := c.identify(ctx, s.Maker)
	if err != nil {
		return false, err
	}
	kept, err := s.kept()
	if err != nil || slices.ContainsFunc(kept, func(other Case) bool { return other.ID == c.ID }) {
		return false, err
	}
	later, err := s.secretsAdded(ctx, c.Solved)
	if err != nil {
		return false, err
	}
	held, err := s.Snapshots.Hold(ctx, c.ID, append(secrets, later...), k.Start.Tree, k.End.Tree)
	if err != nil {
		return false, err
	}
	k.ID, k.Start.Tree, k.End.Tree = c.ID, held[0], held[1]
	return true, nil
}

// secretsAdded lists the files in which the work left a secret.
func (s Shelf) secretsAdded(ctx context.Context, work *Work) (paths []string, err error) {
	changes, err := work.Changes()
	if err != nil {
		return nil, err
	}
	changed := map[string]bool{}
	for _, change := range changes {
		changed[change.Path] = true
	}
	err = work.End(ctx, func(f snapshot.File) error {
		if !changed[f.Path] || f.Copy == nil {
			return nil
		}
		secret, err := s.Maker.Screen(f, io.Discard)
		if secret {
			paths = append(paths, f.Path)
		}
		return err
	})
	return paths, err
}

// Add copies a case onto the shelf, and returns the files that it left out for their secrets.
// The error for one that is there already wraps fs.ErrExist.
func (s Shelf) Add(ctx context.Context, c Case) (omitted []string, err error) {
	all, _, err := s.List(ctx)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(all, func(other Case) bool { return other.ID == c.ID }) {
		return nil, fs.ErrExist
	}
	dir := filepath.Join(s.Dir, c.ID)
	for n := 2; exists(dir); n++ { // that one has been edited since
		dir = filepath.Join(s.Dir, fmt.Sprintf("%s-%d", c.ID, n))
	}
	return Write(ctx, s.Maker, c, dir)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Remove takes every copy of a case off the shelf. What trials showed on it stands.
func (s Shelf) Remove(ctx context.Context, id string) error {
	written, _, err := ReadAll(ctx, s.Maker, s.Dir)
	for _, c := range written {
		if c.ID == id {
			err = errors.Join(err, os.RemoveAll(c.Path))
		}
	}
	return errors.Join(err, s.Snapshots.Release(id))
}
