package fsutil

import (
	"errors"
	"os"
	"syscall"
)

// ErrInUse means that another holder has a folder's lock.
var ErrInUse = errors.New("in use")

// ShareDir holds dir, beside any number of others, until the file is closed or the process ends.
func ShareDir(dir string) (*os.File, error) { return lockDir(dir, syscall.LOCK_SH) }

// OwnDir holds dir alone, until the file is closed or the process ends.
func OwnDir(dir string) (*os.File, error) { return lockDir(dir, syscall.LOCK_EX) }

func lockDir(dir string, how int) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB); err != nil {
		_ = file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = ErrInUse
		}
		return nil, &os.PathError{Op: "lock", Path: dir, Err: err}
	}
	return file, nil
}

// Sync flushes a file, or a folder's list of names, where the file system can.
func Sync(path string) {
	if file, err := os.Open(path); err == nil {
		_ = file.Sync()
		_ = file.Close()
	}
}
