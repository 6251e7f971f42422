package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// A TooLargeError is Take's refusal of a workspace. Nothing was copied.
type TooLargeError struct {
	Workspace string
	Limit     string // such as "50000 files"
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("%s holds more than %s, too much for a snapshot; work in a smaller folder to have undo", e.Workspace, e.Limit)
}

// A node is an entry as the scan found it, before any file is read.
type node struct {
	entry
	stat     status
	children []node
}

// status is the part of stat(2) that changes whenever a file does.
type status struct {
	inode              uint64
	size, mtime, ctime int64
}

func statusOf(st *unix.Stat_t) status {
	return status{st.Ino, st.Size, st.Mtim.Nano(), st.Ctim.Nano()}
}

// A scanner lists a workspace. It moves by file descriptor, which is quick and
// means that no symlink can lead it elsewhere.
type scanner struct {
	Options
	workspace    string
	excluded     []string
	files, bytes atomic.Int64
	stop         context.CancelCauseFunc
	workers      chan struct{}
	wg           sync.WaitGroup
}

func (s *Store) scan(ctx context.Context, workspace string) (*node, error) {
	dir, err := openFolder(unix.AT_FDCWD, workspace)
	if err != nil {
		return nil, fmt.Errorf("cannot open the workspace %s: %w", workspace, err)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	sc := &scanner{Options: s.opts, workspace: workspace, excluded: s.excluded(), stop: stop}
	sc.workers = make(chan struct{}, min(runtime.GOMAXPROCS(0), maxWorkers))
	root := &node{entry: entry{kind: folder}}
	sc.folder(ctx, dir, workspace, root)
	sc.wg.Wait()
	if root.kind == unreadable {
		return nil, fmt.Errorf("cannot list the workspace %s; check its permissions", workspace)
	}
	return root, context.Cause(ctx)
}

func openFolder(parent int, name string) (int, error) {
	for {
		fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

// folder fills in n from the open folder fd, and closes that.
func (sc *scanner) folder(ctx context.Context, fd int, path string, n *node) {
	dir := os.NewFile(uintptr(fd), path)
	defer dir.Close()
	if ctx.Err() != nil {
		return
	}
	names, err := readNames(dir, sc.MaxFiles)
	if err != nil {
		n.kind = unreadable
		return
	}
	if path != sc.workspace && slices.ContainsFunc(names, marksCache) {
		n.kind, n.mode = ignored, 0
		return
	}
	if sc.files.Add(int64(len(names))) > int64(sc.MaxFiles) {
		sc.stop(&TooLargeError{sc.workspace, fmt.Sprintf("%d files", sc.MaxFiles)})
		return
	}
	if n.children, err = sc.describe(fd, path, names); err != nil {
		n.kind = unreadable
	}
	for i := range n.children {
		if child := &n.children[i]; child.kind == folder && ctx.Err() == nil {
			sc.descend(ctx, fd, filepath.Join(path, child.name), child)
		}
	}
}

// descend scans a subfolder: on another goroutine if one is free.
func (sc *scanner) descend(ctx context.Context, parent int, path string, n *node) {
	fd, err := openFolder(parent, n.name)
	if err != nil {
		n.kind = unreadable
		return
	}
	select {
	case sc.workers <- struct{}{}:
		sc.wg.Go(func() {
			sc.folder(ctx, fd, path, n)
			<-sc.workers
		})
	default:
		sc.folder(ctx, fd, path, n)
	}
}

func (sc *scanner) describe(fd int, path string, names []string) ([]node, error) {
	var excluded []string
	for _, e := range sc.excluded {
		if filepath.Dir(e) == path {
			excluded = append(excluded, filepath.Base(e))
		}
	}
	slices.Sort(names)
	nodes := make([]node, 0, len(names))
	var bytes int64
	for _, name := range names {
		n, err := describe(fd, name)
		switch {
		case errors.Is(err, unix.ENOENT):
			continue
		case err != nil:
			return nil, err
		case isGit(name):
			n.entry = entry{name: name, kind: ignored, data: gitState(filepath.Join(path, name))}
		case slices.Contains(excluded, name), n.kind == folder && isCache(name):
			n.entry = entry{name: name, kind: ignored}
		case n.kind == file && n.stat.size > sc.MaxFileBytes:
			n.leaveUnsaved()
		case n.kind == file:
			bytes += n.stat.size
		}
		nodes = append(nodes, n)
	}
	if sc.bytes.Add(bytes) > sc.MaxBytes {
		sc.stop(&TooLargeError{sc.workspace, fmt.Sprintf("%.4g MiB", float64(sc.MaxBytes)/(1<<20))})
	}
	return nodes, nil
}

// describe returns what is at name in the open folder fd, short of a file's or
// folder's contents.
func describe(fd int, name string) (node, error) {
	var st unix.Stat_t
	err := unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return node{}, err
	}
	n := node{entry: entry{name: name, kind: ignored}, stat: statusOf(&st)}
	mode := uint16(uint64(st.Mode) & 0o7777) // its width varies by system
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		n.kind, n.mode = file, mode
	case unix.S_IFDIR:
		n.kind, n.mode = folder, mode
	case unix.S_IFLNK:
		target := make([]byte, unix.PathMax)
		length, err := unix.Readlinkat(fd, name, target)
		if err != nil {
			return node{}, err
		}
		n.kind, n.data = symlink, string(target[:length])
	}
	return n, nil
}

// leaveUnsaved records enough of a file to tell later whether it has changed.
func (n *node) leaveUnsaved() {
	n.kind, n.data = unsaved, fmt.Sprint(n.stat.size, n.stat.mtime)
}
