package parcel

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"syscall"
)

// Changes are what some work did to a workspace. Each tree has every folder, and of the files only those that changed.
type Changes struct {
	Old Tree `json:"old"`
	New Tree `json:"new"`
}

// change is one path that is a file or a link on at least one side. The other may be nil.
type change struct {
	path     string
	old, new *File
}

func (t Tree) index(folders bool) map[string]*File {
	index := map[string]*File{}
	for i, f := range t {
		if f.Mode.IsDir() == folders {
			index[f.Path] = &t[i]
		}
	}
	return index
}

func (c Changes) list() (all []change, err error) {
	before, after := c.Old.index(false), c.New.index(false)
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(paths)
	for _, name := range slices.Compact(paths) {
		all = append(all, change{name, before[name], after[name]})
	}
	return all, cmp.Or(c.Old.Check(), c.New.Check())
}

// Apply makes the changes in a folder. It changes nothing if one of their paths
// is neither as the work found it nor as it left it, so it is safe to repeat.
func (c Changes) Apply(dir string) error {
	all, err := c.list()
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	wasFile, wasFolder, isFolder := c.Old.index(false), c.Old.index(true), c.New.index(true)
	for _, f := range slices.Concat(c.Old, c.New) {
		// A link where the work saw a folder could lead to what no result may touch.
		if info, err := root.Lstat(f.Path); err == nil && f.Mode.IsDir() && !info.IsDir() && wasFile[f.Path] == nil && isFolder[f.Path] != nil {
			return fmt.Errorf("%q is no longer a folder", f.Path)
		}
	}
	for _, changed := range all {
		now, err := read(root, changed.path)
		if err != nil {
			return err
		}
		if !same(now, changed.old) && !same(now, changed.new) {
			return fmt.Errorf("%q has been changed here meanwhile", changed.path)
		}
	}

	for _, changed := range all {
		if now, _ := read(root, changed.path); now != nil && changed.new == nil { // it has just been read
			err = cmp.Or(err, root.Remove(changed.path))
		}
	}
	for _, f := range slices.Backward(c.Old) {
		if now, _ := read(root, f.Path); f.Mode.IsDir() && isFolder[f.Path] == nil && now == nil && isPlainPath(root, f.Path) {
			_ = root.Remove(f.Path) // one that has gained files here stays
		}
	}
	for i := 0; i < len(c.New) && err == nil; i++ {
		if f := c.New[i]; !f.Mode.IsDir() {
			err = write(root, f)
		} else if wasFolder[f.Path] == nil {
			err = root.MkdirAll(f.Path, f.Mode.Perm()|0o700)
		}
	}
	return err
}

// isPlainPath reports whether only real folders lead to a path.
func isPlainPath(root *os.Root, name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err != nil || !info.IsDir() {
			return false
		}
	}
	return true
}

// read returns the file or link at a path, or nil.
func read(root *os.Root, name string) (*File, error) {
	if !isPlainPath(root, name) {
		return nil, nil
	}
	info, err := root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && info.IsDir() {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	f := &File{Path: name, Mode: info.Mode()}
	switch {
	case info.Mode().Type() == fs.ModeSymlink:
		f.Target, err = root.Readlink(name)
	case info.Mode().IsRegular() && info.Size() <= MaxFileBytes:
		f.Data, err = root.ReadFile(name)
	default:
		err = fmt.Errorf("%q is not a file that a result may replace", name)
	}
	return f, err
}

func same(a, b *File) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Mode.Type() == b.Mode.Type() && a.Target == b.Target && bytes.Equal(a.Data, b.Data)
}

func write(root *os.Root, f File) error {
	temp := path.Join(path.Dir(f.Path), ".assay-"+rand.Text()+".tmp")
	err := root.MkdirAll(path.Dir(f.Path), 0o755)
	if err == nil && f.Mode.IsRegular() {
		err = root.WriteFile(temp, f.Data, f.Mode.Perm())
	} else if err == nil {
		err = root.Symlink(f.Target, temp)
	}
	if err == nil {
		err = root.Rename(temp, f.Path)
	}
	if err != nil {
		_ = root.Remove(temp)
	}
	return err
}
