package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// A move is the renaming of something that snapshots do not hold: a repository or a
// large file. It can be undone only by renaming, and deleting it as new would lose it.
type move struct{ from, to pair }

// findMoves also holds each new path that may be something lost, whether or not it can be moved back.
func (r *restorer) findMoves(all []pair) (moves []move) {
	lost := slices.DeleteFunc(slices.Clone(all), func(p pair) bool { return !p.before.is(unsaved) && !p.before.isRepository() })
	if len(lost) == 0 {
		return nil
	}
	r.held, r.returned, r.vacated = map[string]bool{}, map[string]bool{}, map[string]bool{}
	lostRepository := slices.ContainsFunc(lost, func(p pair) bool { return p.before.isRepository() })
	for _, p := range all {
		identity := ""
		switch {
		case p.after.is(unsaved):
			identity = p.after.data
		case lostRepository && p.before == nil && (p.after.is(folder) || p.after.isRepository()):
			identity = gitState(filepath.Join(r.workspace, p.path))
			r.held[p.path] = identity != ""
		}
		i := slices.IndexFunc(lost, func(l pair) bool { return l.before.data == identity && l.path != p.path })
		if i < 0 {
			continue
		}
		if r.held[p.path] = true; lost[i].after == nil {
			moves = append(moves, move{lost[i], p})
		}
		lost = slices.Delete(lost, i, i+1)
	}
	return moves
}

// moveBack reports whether it moved anything. What it cannot move stays held, and is reported as uncovered.
func (r *restorer) moveBack(moves []move) (moved bool) {
	root, err := os.OpenRoot(r.workspace)
	if err != nil {
		return false
	}
	defer root.Close()
	for _, m := range moves {
		from, to := filepath.Join(r.workspace, m.from.path), filepath.Join(r.workspace, m.to.path)
		linked := realPath(from) != from || realPath(to) != to
		if _, err := root.Lstat(m.from.path); !errors.Is(err, fs.ErrNotExist) || linked || !unchanged(to, m.to.after) || root.Rename(m.to.path, m.from.path) != nil {
			continue
		}
		delete(r.held, m.to.path)
		r.returned[m.from.path], r.vacated[m.to.path], moved = true, true, true
		r.Reverted = append(r.Reverted, m.from.path)
	}
	return moved
}

// unchanged reports whether a large file is as the turn left it. A repository was recognised by its present state.
func unchanged(path string, after *entry) bool {
	if !after.is(unsaved) {
		return true
	}
	now, err := describe(unix.AT_FDCWD, path)
	if err != nil || now.kind != file {
		return false
	}
	now.leaveUnsaved()
	return now.data == after.data
}
