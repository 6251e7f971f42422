// Package fsutil writes files so that a crash or a full disk loses nothing.
package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteFile replaces the file at path in one step: readers see the old bytes
// or the new ones. A symlink is written through and an existing file keeps its
// mode; a new one gets perm.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		perm = info.Mode().Perm()
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".assay-*.tmp")
	if err != nil {
		return writeError(path, err)
	}
	_, err = temp.Write(data)
	for _, next := range []error{temp.Chmod(perm), temp.Sync(), temp.Close()} {
		if err == nil {
			err = next
		}
	}
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
		return writeError(path, err)
	}
	return nil
}

// writeError names the file that the caller knows, not the temporary one.
func writeError(path string, err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}
