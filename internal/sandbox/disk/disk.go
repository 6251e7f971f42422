// Package disk reads, changes and searches files. It runs inside the helper
// process. Its paths are absolute, with their symlinks already resolved.
package disk

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

// MaxFileSize is the largest file, in bytes, that can be edited or searched.
// A larger one can still be read, as UTF-8.
const MaxFileSize = 32 << 20

// ErrHidden is the error for a path that file operations must keep off.
var ErrHidden = errors.New("is private to Assay, and the file tools do not touch it")

// Disk is the file system, less some hidden paths.
type Disk struct {
	// Guard, if set, is asked before any path is read or written.
	Guard func(path string, write bool) error

	hidden   []string
	changing sync.Mutex
}

// New returns a Disk that hides the given paths, what is below them, and the
// files that SQLite keeps beside them.
func New(hidden []string) *Disk {
	d := &Disk{}
	for _, path := range hidden {
		d.hidden = append(d.hidden, path, path+"-wal", path+"-shm", path+"-journal")
	}
	return d
}

func (d *Disk) guard(path string, write bool) error {
	if d.Guard == nil {
		return nil
	}
	return d.Guard(path, write)
}

// veil knows the hidden paths by name and by identity, which catches hard
// links and other spellings on a disk that ignores case.
type veil struct {
	paths []string
	files []fs.FileInfo
	guard func(path string, write bool) error
}

func (d *Disk) veil() veil {
	v := veil{paths: d.hidden, guard: d.guard}
	for _, path := range d.hidden {
		if info, err := os.Stat(path); err == nil {
			v.files = append(v.files, info)
		}
	}
	return v
}

// hides judges one entry, whose info is nil if it does not exist.
func (v veil) hides(path string, info fs.FileInfo) bool {
	return v.covers(path, info) || v.guard(path, false) != nil
}

func (v veil) covers(path string, info fs.FileInfo) bool {
	return slices.Contains(v.paths, path) ||
		info != nil && slices.ContainsFunc(v.files, func(file fs.FileInfo) bool { return os.SameFile(file, info) })
}

// check refuses a path that is hidden or lies in a hidden folder.
func (v veil) check(path string) error {
	for part := path; len(v.paths) > 0 && part != filepath.Dir(part); part = filepath.Dir(part) {
		if info, _ := os.Stat(part); v.covers(part, info) {
			return fmt.Errorf("%s %w", path, ErrHidden)
		}
	}
	if err := v.guard(path, false); err != nil {
		return explain("open", path, err)
	}
	return nil
}

// open opens a regular file. It looks first, because merely opening a device
// can have an effect, and it does not wait if a FIFO has taken the file's place.
func open(path string) (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, explain("read", path, err)
	}
	if !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s is %s, not a regular file", path, kind(info.Mode()))
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, explain("read", path, err)
	}
	return file, info, nil
}

func kind(mode fs.FileMode) string {
	switch {
	case mode.IsDir():
		return "a folder"
	case mode&fs.ModeNamedPipe != 0:
		return "a named pipe"
	case mode&fs.ModeSocket != 0:
		return "a socket"
	}
	return "a device"
}

// explain words a system error for someone who knows only the path they gave.
func explain(verb, path string, err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("cannot %s %s: %w", verb, path, err)
}

// readAll reads a regular file of at most MaxFileSize.
func readAll(path string) ([]byte, fs.FileInfo, error) {
	file, info, err := open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	var data bytes.Buffer
	if info.Size() <= MaxFileSize {
		data.Grow(int(info.Size()) + bytes.MinRead)
		if _, err := data.ReadFrom(io.LimitReader(file, MaxFileSize+1)); err != nil {
			return nil, nil, explain("read", path, err)
		}
	}
	if max(info.Size(), int64(data.Len())) > MaxFileSize {
		return nil, nil, fmt.Errorf("%s is over %d MiB, the limit for this tool; use the terminal", path, MaxFileSize>>20)
	}
	return data.Bytes(), info, nil
}

// Content is a whole file as it was at one moment.
type Content struct {
	Exists bool
	Data   []byte // a symlink's is its target
	Mode   fs.FileMode
}

// Version identifies the content, so that Apply can tell if it has changed.
func (c Content) Version() string {
	if !c.Exists {
		return ""
	}
	sum := sha256.Sum256(c.Data)
	return string(sum[:])
}

// Load reads a file that is about to be changed. A missing file is an error
// only if it is required.
func (d *Disk) Load(path string, required bool) (Content, error) {
	if err := d.veil().check(path); err != nil {
		return Content{}, err
	}
	if target, err := os.Readlink(path); err == nil {
		return Content{Exists: true, Data: []byte(target), Mode: fs.ModeSymlink}, nil
	}
	data, info, err := readAll(path)
	switch {
	case err == nil:
		return Content{Exists: true, Data: data, Mode: info.Mode()}, nil
	case errors.Is(err, fs.ErrNotExist) && !required:
		return Content{}, nil
	}
	return Content{}, d.suggest(path, err)
}
