package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// chunkBytes is the size of the pieces that a file is stored in. It bounds
	// memory, and lets a file that grew share its start with older versions.
	chunkBytes = 256 << 10
	maxWorkers = 8
	// filesPerWorker keeps a small job on one goroutine.
	filesPerWorker = 16
)

// errUnreadable is a fault in the workspace, which skips one file. A fault in
// the store fails the snapshot.
var errUnreadable = errors.New("cannot read the file")

// A Snapshot is the state of a workspace at one time.
type Snapshot struct {
	ID ID
	// Skipped lists the paths that were too large or could not be read. It
	// omits what is left out by rule, such as .git and node_modules.
	Skipped []string
}

// located is a node with its path in the workspace.
type located struct {
	*node
	path string
}

// Take records the workspace. If that is over a limit, the error is a
// *TooLargeError.
func (s *Store) Take(ctx context.Context, workspace string) (Snapshot, error) {
	workspace = realPath(workspace)
	scanned := time.Now()
	root, err := s.scan(ctx, workspace)
	if err != nil {
		return Snapshot{}, err
	}
	o, err := s.acquire(ctx, shared)
	if err != nil {
		return Snapshot{}, err
	}
	defer o.release()
	snapshot, err := o.save(ctx, workspace, root, scanned)
	if err != nil {
		return Snapshot{}, fmt.Errorf("cannot store a snapshot: %w", err)
	}
	return snapshot, nil
}

func (o *objects) save(ctx context.Context, workspace string, root *node, scanned time.Time) (Snapshot, error) {
	cachePath := o.cachePath(workspace)
	known, lastID := o.readCache(cachePath)
	folders := appendFolders(nil, located{root, ""})
	var misses []located
	for _, dir := range folders {
		for _, n := range known.fill(dir.path, dir.node) {
			misses = append(misses, located{n, path.Join(dir.path, n.name)})
		}
	}
	if err := o.saveFiles(ctx, workspace, misses); err != nil {
		return Snapshot{}, err
	}
	skipped, err := o.saveListings(folders)
	if err != nil {
		return Snapshot{}, err
	}
	// The record comes last, so a snapshot exists whole or not at all.
	id := o.idOf(name(root.data))
	if err := touch(o.path(recordsDir, id)); err != nil {
		return Snapshot{}, err
	}
	if id != lastID || slices.ContainsFunc(misses, func(f located) bool { return f.kind == file && f.stat.settled(scanned) }) {
		o.writeCache(cachePath, id, folders, scanned)
	}
	return Snapshot{id, skipped}, nil
}

// appendFolders appends dir and the folders in it, each after its contents.
func appendFolders(folders []located, dir located) []located {
	for i := range dir.children {
		if n := &dir.children[i]; n.kind == folder {
			folders = appendFolders(folders, located{n, path.Join(dir.path, n.name)})
		}
	}
	return append(folders, dir)
}

func (o *objects) saveListings(folders []located) (skipped []string, err error) {
	var listing []byte
	for _, dir := range folders {
		listing = listing[:0]
		for i := range dir.children {
			n := &dir.children[i]
			listing = n.appendTo(listing)
			if n.is(unsaved, unreadable) {
				skipped = append(skipped, path.Join(dir.path, n.name))
			}
		}
		stored, err := o.put(listing)
		if err != nil {
			return nil, err
		}
		dir.data = string(stored)
	}
	slices.Sort(skipped)
	return skipped, nil
}

func (o *objects) saveFiles(ctx context.Context, workspace string, files []located) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var taken atomic.Int64
	work := func() {
		var c chunker
		for i := taken.Add(1); i <= int64(len(files)) && ctx.Err() == nil; i = taken.Add(1) {
			f := files[i-1]
			switch err := c.read(f.node, unix.AT_FDCWD, filepath.Join(workspace, f.path), o.put); {
			case errors.Is(err, errUnreadable):
				f.leaveUnsaved()
			case err != nil:
				stop(err)
			}
		}
	}
	var wg sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers, len(files)/filesPerWorker) - 1 {
		wg.Go(work)
	}
	work()
	wg.Wait()
	return context.Cause(ctx)
}

// A chunker cuts files into chunks, reusing one buffer.
type chunker struct{ buffer []byte }

// read sets n's data to the names that put gives to the chunks of the file at
// path, relative to the open folder dir.
func (c *chunker) read(n *node, dir int, path string, put func([]byte) (name, error)) error {
	fd, err := unix.Openat(dir, path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return errUnreadable
	}
	f := os.NewFile(uintptr(fd), path)
	defer f.Close()
	// A folder on the way may have become a symlink since the scan.
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || st.Ino != n.stat.inode || st.Mode&unix.S_IFMT != unix.S_IFREG {
		return errUnreadable
	}
	var names []byte
	// Reading no more than the scan saw keeps a growing file within the limits.
	for left := n.stat.size; left > 0; left -= chunkBytes {
		size := int(min(left, chunkBytes))
		c.buffer = slices.Grow(c.buffer[:0], size)[:size]
		got, err := io.ReadFull(f, c.buffer)
		if got == 0 && errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return errUnreadable
		}
		chunk, err := put(c.buffer[:got])
		if err != nil {
			return err
		}
		names = append(names, chunk...)
	}
	n.data = string(names)
	return nil
}

// touch creates an empty file if need be, and dates it by a finer clock than
// the file system's, so that snapshots sort in the order they were taken.
func touch(path string) error {
	now := time.Now()
	if os.Chtimes(path, now, now) == nil {
		return nil
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	return os.Chtimes(path, now, now)
}
