package bundle

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// ReadFolder lists a folder without following its links.
func ReadFolder(dir string) (*Tree, error) {
	var tree Tree
	seen := 0
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch seen++; {
		case err != nil:
			return err
		case seen > MaxEntries:
			return errTooMany
		case entry.IsDir() && isClutter(name):
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return tree.Add(name, Node{Mode: info.Mode(), Size: info.Size(), Read: func() ([]byte, error) {
			if info.Mode()&fs.ModeSymlink != 0 {
				target, err := os.Readlink(filepath.Join(dir, name))
				return []byte(target), err
			}
			file, err := os.OpenFile(filepath.Join(dir, name), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0) // it may have been swapped since
			if err != nil {
				return nil, err
			}
			defer file.Close()
			return ReadLimited(file)
		}})
	})
	return &tree, err
}
