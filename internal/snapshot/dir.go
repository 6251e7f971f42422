package snapshot

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// An openDir is one folder of a workspace, open for restoring. Whatever is
// swapped in meanwhile, its os.Root keeps every operation inside it.
type openDir struct {
	*os.Root
	file     *os.File
	info     fs.FileInfo
	unlocked bool // it is read-only, and was made writable until close
}

func openWritable(root *os.Root) (*openDir, error) {
	file, err := root.Open(".")
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	unlocked := info.Mode()&0o200 == 0 && file.Chmod(info.Mode()|0o200) == nil
	return &openDir{root, file, info, unlocked}, nil
}

func (d *openDir) fd() int { return int(d.file.Fd()) }

func (d *openDir) close() (err error) {
	if d.unlocked {
		err = d.file.Chmod(d.info.Mode() & modeBits)
	}
	return errors.Join(err, d.file.Close())
}

func (d *openDir) mkdir(e *entry) error {
	if err := d.Mkdir(e.name, 0o700); err != nil {
		return err
	}
	d.adopt(e.name, ".")
	return d.Chmod(e.name, e.fileMode())
}

// replace puts a file or symlink in place in one step.
func (d *openDir) replace(e *entry, fill func(io.Writer) error) (err error) {
	temp := ".assay-" + rand.Text() + ".tmp"
	defer func() {
		if err != nil {
			_ = d.Remove(temp)
		}
	}()
	if e.kind == symlink {
		if err := d.Symlink(e.data, temp); err != nil {
			return err
		}
		d.adopt(temp, e.name)
		return d.Rename(temp, e.name)
	}
	f, err := d.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	d.adopt(temp, e.name)
	// The mode comes last, since a write or a new owner clears the setuid bit.
	if err := errors.Join(fill(f), f.Chmod(e.fileMode()), f.Close()); err != nil {
		return err
	}
	return d.Rename(temp, e.name)
}

// adopt keeps root from taking over what it restores: the new path gets the
// owner of the one that it replaces, or else of this folder.
func (d *openDir) adopt(created, replaced string) {
	if os.Geteuid() != 0 {
		return
	}
	model, err := d.Lstat(replaced)
	if err != nil {
		model = d.info
	}
	if st, ok := model.Sys().(*syscall.Stat_t); ok {
		_ = d.Lchown(created, int(st.Uid), int(st.Gid)) // not every file system has owners
	}
}
