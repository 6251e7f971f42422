package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

// maxGuessEntries bounds the look for a file that is in another folder.
const maxGuessEntries = 5000

// suggest adds the nearest real path to the error for a missing one.
func (d *Disk) suggest(path string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir := filepath.Dir(path)
	for !exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	v := d.veil()
	nearest := v.respell(dir, strings.TrimPrefix(path[len(dir):], "/"))
	if nearest == "" && dir != "/" {
		nearest = v.namesake(dir, filepath.Base(path))
	}
	if nearest != "" {
		return fmt.Errorf("%w. Did you mean %s?", err, nearest)
	}
	names, _ := v.list(dir)
	if len(names) == 0 {
		return fmt.Errorf("%w. The nearest folder is %s", err, dir)
	}
	return fmt.Errorf("%w. The nearest folder, %s, holds: %s", err, dir, text.Line(strings.Join(names, ", "), 300))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// respell corrects each name in a relative path, or returns "".
func (v veil) respell(dir, relative string) string {
	stem := func(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }
	for wanted := range strings.SplitSeq(relative, "/") {
		names, _ := v.list(dir)
		for i, name := range names {
			names[i] = strings.TrimSuffix(name, "/")
		}
		nearest := text.Nearest(wanted, names)
		for _, name := range names {
			if nearest != wanted && stem(name) != "" && strings.EqualFold(stem(name), stem(wanted)) {
				nearest = name
				break
			}
		}
		if nearest == "" {
			return ""
		}
		dir = filepath.Join(dir, nearest)
	}
	if !exists(dir) { // a dangling symlink
		return ""
	}
	return dir
}

// namesake returns a file of this name below dir, or "".
func (v veil) namesake(dir, name string) string {
	w := walker{veil: v, budget: maxGuessEntries}
	for path := range w.files(context.Background(), dir) {
		if strings.EqualFold(filepath.Base(path), name) {
			return path
		}
	}
	return ""
}

// list returns the names in a folder. Those of folders end in a slash.
func (v veil) list(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		switch {
		case v.hides(filepath.Join(dir, entry.Name()), nil):
		case entry.IsDir():
			names = append(names, entry.Name()+"/")
		default:
			names = append(names, entry.Name())
		}
	}
	return names, err
}
