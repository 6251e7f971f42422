package disk

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"github.com/assay-agent/assay/internal/sandbox/gitignore"
	"github.com/assay-agent/assay/internal/sandbox/textfile"
)

// walker lists files in name order. It leaves out .git, what git ignores and
// what is hidden, and follows no symlink.
type walker struct {
	veil   veil
	budget int // the most entries to look at; zero means no limit

	seen       int
	ignored    int
	unreadable int
}

func (w *walker) files(ctx context.Context, root string) iter.Seq2[string, fs.FileInfo] {
	return func(yield func(string, fs.FileInfo) bool) {
		w.walk(ctx, root, gitignore.Above(root, readText), yield)
	}
}

func (w *walker) walk(ctx context.Context, dir string, rules gitignore.Rules, yield func(string, fs.FileInfo) bool) bool {
	entries, err := os.ReadDir(dir)
	if err != nil {
		w.unreadable++
	}
	rules = rules.Enter(dir, readText)
	for _, entry := range entries {
		if w.seen++; w.seen == w.budget || ctx.Err() != nil {
			return false
		}
		path := filepath.Join(dir, entry.Name())
		if entry.Name() == ".git" || isKernelTree(path) {
			continue
		}
		if rules.Ignored(path, entry.IsDir()) {
			w.ignored++
			continue
		}
		info, err := entry.Info()
		switch {
		case err != nil || w.veil.hides(path, info):
		case entry.IsDir() && !w.walk(ctx, path, rules, yield), !entry.IsDir() && !yield(path, info):
			return false
		}
	}
	return true
}

// isKernelTree keeps a search of / out of files that never end or that
// reading uses up.
func isKernelTree(path string) bool {
	return path == "/proc" || path == "/sys" || path == "/dev"
}

// readText returns "" for anything but a readable text file.
func readText(path string) string {
	data, _, _ := readAll(path)
	file, _ := textfile.Decode(data)
	return file.Text
}
