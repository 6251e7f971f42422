package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"
)

// alwaysKept snapshots, those of the last turn, are exempt from KeepBytes.
const alwaysKept = 2

// Prune drops the snapshots beyond the store's limits, oldest first, and frees
// what only they used. It reads every listing that is kept and makes other
// operations wait, so call it between turns.
func (s *Store) Prune() error {
	if _, err := os.Stat(s.dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	o, err := s.acquire(context.Background(), exclusive)
	if err != nil {
		return err
	}
	defer o.release()
	if err := o.prune(s.opts); err != nil {
		return fmt.Errorf("cannot prune snapshots: %w", err)
	}
	return nil
}

func (o *objects) prune(opts Options) error {
	records, err := o.newestFirst(recordsDir)
	if err != nil {
		return err
	}
	kept := map[ID]bool{}
	m := marker{objects: o, live: map[name]bool{}}
	var size int64
	for _, record := range records {
		if len(kept) >= opts.Keep || time.Since(record.ModTime()) > opts.KeepFor {
			break
		}
		added, err := m.markSnapshot(record.Name())
		if errors.Is(err, ErrNotFound) || errors.Is(err, ErrDamaged) {
			continue
		}
		if err != nil {
			return err
		}
		if size += added; size > opts.KeepBytes && len(kept) >= alwaysKept {
			break
		}
		maps.Copy(m.live, m.pending)
		kept[record.Name()] = true
	}
	if err := m.markHeld(opts, kept); err != nil {
		return err
	}

	// Records go first, so a kill leaves spare objects and no broken snapshot.
	if err := o.sweep(recordsDir, func(id string) bool { return kept[id] }); err != nil {
		return err
	}
	err = o.sweep(cachesDir, func(file string) bool {
		_, id := o.readCache(o.path(cachesDir, file))
		return kept[id]
	})
	if err != nil {
		return err
	}
	live := make(map[string]bool, len(m.live))
	for n := range m.live {
		live[n.String()] = true
	}
	return o.sweep(objectsDir, func(file string) bool { return live[file] })
}

func (o *objects) newestFirst(folder string) ([]fs.FileInfo, error) {
	files, err := os.ReadDir(o.path(folder, ""))
	if err != nil {
		return nil, err
	}
	records := make([]fs.FileInfo, len(files))
	for i, file := range files {
		if records[i], err = file.Info(); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(records, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return records, nil
}

// A marker finds the objects that snapshots use. In its maps, true means that
// the object was read as a listing: a file may hold the very same bytes, and
// meeting it as a chunk must not hide what it lists.
type marker struct {
	*objects
	live    map[name]bool // used by the snapshots that are kept
	pending map[name]bool // used besides by the one being weighed
	size    int64         // of the pending objects
}

// markSnapshot returns the space that keeping one more snapshot would take.
func (m *marker) markSnapshot(id ID) (int64, error) {
	m.pending, m.size = map[name]bool{}, 0
	root, err := m.root(id)
	if err == nil {
		err = m.mark(root)
	}
	return m.size, err
}

func (m *marker) mark(e *entry) error {
	for chunk := range e.chunks() {
		m.add(chunk)
	}
	listing := name(e.data)
	if e.kind != folder || m.live[listing] || m.pending[listing] {
		return nil
	}
	m.add(listing)
	m.pending[listing] = true
	entries, err := m.list(e)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = m.mark(&entries[i])
	}
	return err
}

func (m *marker) add(n name) {
	_, live := m.live[n]
	_, pending := m.pending[n]
	if live || pending {
		return
	}
	m.pending[n] = false
	if info, err := os.Lstat(m.path(objectsDir, n.String())); err == nil {
		m.size += info.Size()
	}
}
