package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// Restored says what Restore did, as sorted paths relative to the workspace.
type Restored struct {
	Reverted []string
	Spared   []string // changed again since, and so left as they are
	// Uncovered paths changed in a way that cannot be undone, because their
	// contents were not stored: a large file or a dependency folder.
	Uncovered []string

	Notes []string // sentences on the git repositories that stay changed
}

// Restore undoes the changes from before to after, sparing every path that no
// longer is as it was in after. It follows no symlink. A damaged snapshot
// changes nothing; if single paths fail, the others are still restored and
// reported. It is safe to run again after an interruption.
func (s *Store) Restore(ctx context.Context, workspace string, before, after ID) (Restored, error) {
	o, err := s.acquire(ctx, shared)
	if err != nil {
		return Restored{}, err
	}
	defer o.release()
	pairs, err := o.compareSnapshots(before, after)
	if err != nil {
		return Restored{}, err
	}
	for _, p := range flatten(pairs) {
		if err := errors.Join(ctx.Err(), o.copy(io.Discard, p.before)); err != nil {
			return Restored{}, fmt.Errorf("nothing was restored: %w", err)
		}
	}
	r := restorer{objects: o, workspace: realPath(workspace), excluded: s.excluded()}
	moves := r.findMoves(flatten(pairs))
	if err = r.pass(ctx, pairs); err == nil && ctx.Err() == nil && r.moveBack(moves) {
		// The first pass made the folders to move into. This one removes those that are now empty.
		r.Spared, r.Uncovered, r.failures = nil, nil, nil
		err = r.pass(ctx, pairs)
	}
	r.noteRepositories(flatten(pairs))
	for _, paths := range [][]string{r.Reverted, r.Spared, r.Uncovered} {
		slices.Sort(paths)
	}
	return r.Restored, errors.Join(append(r.failures, err, ctx.Err())...)
}

func (r *restorer) pass(ctx context.Context, pairs []pair) error {
	root, err := os.OpenRoot(r.workspace)
	if err != nil {
		return fmt.Errorf("cannot open the workspace: %w", err)
	}
	return r.inside(ctx, root, pairs)
}

// copy writes a file's contents to w. Anything else has none.
func (o *objects) copy(w io.Writer, e *entry) error {
	if e == nil {
		return nil
	}
	for chunk := range e.chunks() {
		data, err := o.get(chunk)
		if err != nil {
			return err
		}
		if _, err := w.Write(data); err != nil {
			return err
		}
	}
	return nil
}

type restorer struct {
	*objects
	Restored
	workspace string
	excluded  []string
	chunker   chunker
	failures  []error

	held              map[string]bool // new paths that may be the only copy of something
	returned, vacated map[string]bool // the two ends of what has been moved back
}

// inside restores the contents of one folder, and closes root.
func (r *restorer) inside(ctx context.Context, root *os.Root, pairs []pair) (err error) {
	defer root.Close()
	if len(pairs) == 0 {
		return nil
	}
	dir, err := openWritable(root)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.close()) }()
	// New paths go first: where case is ignored, one may be an old path renamed.
	for _, added := range []bool{true, false} {
		for _, p := range pairs {
			if (p.before == nil) != added || ctx.Err() != nil {
				continue
			}
			if err := r.restore(ctx, dir, p); err != nil {
				r.failures = append(r.failures, fmt.Errorf("cannot restore %s: %w", quote(p.path), err))
			}
		}
	}
	return nil
}

func (r *restorer) restore(ctx context.Context, dir *openDir, p pair) error {
	switch {
	case r.returned[p.path]:
		return nil
	case p.before.isRepository() && p.after.isRepository():
		return nil // a note says what happened to it
	case p.before == nil && p.after.is(ignored):
		return nil // a cache that appeared does no harm
	case r.held[p.path]:
		return note(&r.Uncovered, p)
	}
	if p.before.is(unsaved, unreadable, ignored) || p.after.is(ignored) || slices.Contains(r.excluded, filepath.Join(r.workspace, p.path)) {
		return note(&r.Uncovered, p)
	}
	now, err := r.current(dir, p)
	if err != nil {
		return err
	}
	switch {
	case p.after.is(unreadable):
		if p.before.is(folder) && now.is(folder) && now.mode == p.after.mode {
			err = dir.Chmod(p.name, p.before.fileMode())
		}
		return errors.Join(err, note(&r.Uncovered, p))
	case p.before.is(folder) && now.is(folder):
		return r.keepFolder(ctx, dir, p, now)
	case same(now, p.before):
		return nil
	case p.after.is(folder) && now.is(folder):
		if removed, err := r.removeFolder(ctx, dir, p, now); !removed {
			return err
		}
	case !same(now, p.after) && !r.vacated[p.path]:
		return note(&r.Spared, p)
	}
	if err := r.recreate(ctx, dir, p); err != nil {
		return err
	}
	return note(&r.Reverted, p)
}

func note(list *[]string, p pair) error {
	*list = append(*list, p.path)
	return nil
}

// current describes the path as a snapshot would now, but for a folder's data.
func (r *restorer) current(dir *openDir, p pair) (*entry, error) {
	n, err := describe(dir.fd(), p.name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil || n.kind != file {
		return &n.entry, err
	}
	stamped := n
	stamped.leaveUnsaved()
	hash := func(data []byte) (name, error) { return r.nameOf(data), nil }
	if !same(&stamped.entry, p.after) && r.chunker.read(&n, dir.fd(), p.name, hash) == nil {
		return &n.entry, nil
	}
	return &stamped.entry, nil
}

func (r *restorer) enter(ctx context.Context, dir *openDir, p pair) error {
	if len(p.children) == 0 {
		return nil
	}
	root, err := dir.OpenRoot(p.name)
	if err != nil {
		return err
	}
	return r.inside(ctx, root, p.children)
}

// keepFolder restores the contents and mode of a folder that should exist and does.
func (r *restorer) keepFolder(ctx context.Context, dir *openDir, p pair, now *entry) error {
	if err := r.enter(ctx, dir, p); err != nil {
		return err
	}
	switch {
	case now.mode == p.before.mode, p.after.is(folder) && p.after.mode == p.before.mode:
		return nil
	case !p.after.is(folder) || now.mode != p.after.mode:
		return note(&r.Spared, p)
	}
	if err := dir.Chmod(p.name, p.before.fileMode()); err != nil {
		return err
	}
	return note(&r.Reverted, p)
}

// removeFolder removes a folder that the changes made, unless something in it
// has to stay.
func (r *restorer) removeFolder(ctx context.Context, dir *openDir, p pair, now *entry) (removed bool, err error) {
	if err := r.enter(ctx, dir, p); err != nil || ctx.Err() != nil {
		return false, err
	}
	if now.mode != p.after.mode {
		return false, note(&r.Spared, p)
	}
	err = dir.Remove(p.name)
	switch {
	case !errors.Is(err, syscall.ENOTEMPTY) && !errors.Is(err, syscall.EEXIST):
		return err == nil, err
	case slices.ContainsFunc(flatten(p.children), func(c pair) bool { return c.after.is(ignored, unreadable) && !r.vacated[c.path] || r.held[c.path] }):
		return false, note(&r.Uncovered, p)
	}
	return false, note(&r.Spared, p)
}

// recreate puts back what was before, over a path that is now a file, a symlink
// or nothing.
func (r *restorer) recreate(ctx context.Context, dir *openDir, p pair) error {
	if p.before.is(file, symlink) {
		return dir.replace(p.before, func(w io.Writer) error { return r.copy(w, p.before) })
	}
	if err := dir.Remove(p.name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if p.before == nil {
		return nil
	}
	if err := dir.mkdir(p.before); err != nil {
		return err
	}
	return r.enter(ctx, dir, p)
}
