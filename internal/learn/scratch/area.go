package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const (
	areaPattern = "assay-scratch-*"

	// lockName doubles as a broken repository, at which every search for a real one above the copy ends.
	lockName = ".git"
)

// area is a temporary folder, locked while it is in use so that one which a killed process left can be told apart.
type area struct {
	dir  string
	lock *os.File
}

func newArea() (*area, error) {
	temp, err := filepath.EvalSymlinks(os.TempDir())
	if err != nil {
		return nil, err
	}
	sweep(temp)
	a := &area{}
	if a.dir, err = os.MkdirTemp(temp, areaPattern); err != nil {
		return nil, err
	}
	if a.lock, err = os.CreateTemp(a.dir, ""); err == nil {
		err = errors.Join(a.take(), os.Rename(a.lock.Name(), filepath.Join(a.dir, lockName)))
	}
	if err != nil {
		a.remove()
		return nil, err
	}
	return a, nil
}

func (a *area) take() error { return syscall.Flock(int(a.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }

func sweep(temp string) {
	dirs, _ := filepath.Glob(filepath.Join(temp, areaPattern))
	for _, dir := range dirs {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		lock, err := os.OpenFile(filepath.Join(dir, lockName), os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			continue
		}
		if left := (&area{dir, lock}); left.take() == nil {
			left.remove()
		}
		_ = lock.Close()
	}
}

func (a *area) remove() {
	defer a.lock.Close()
	if os.RemoveAll(a.dir) == nil {
		return
	}
	// A command has left a folder read-only.
	_ = filepath.WalkDir(a.dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(a.dir)
}
