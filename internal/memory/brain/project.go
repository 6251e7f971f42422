package brain

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/assay-agent/assay/internal/text"
)

// projectTop is the project that a folder belongs to: its repository's main work tree, else itself.
func projectTop(folder string) string {
	top := cmp.Or(repositoryTop(folder), folder)
	if info, err := os.Lstat(filepath.Join(top, ".git")); err == nil && info.Mode().IsRegular() && info.Size() < 4096 {
		pointer, _ := os.ReadFile(filepath.Join(top, ".git"))
		if main, _, linked := strings.Cut(strings.TrimPrefix(string(pointer), "gitdir: "), "/.git/worktrees/"); linked {
			top = main
		}
	}
	return top
}

func repositoryTop(dir string) string {
	for ; !exists(filepath.Join(dir, ".git")); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
}

func cleanName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '/' || !unicode.IsPrint(r) {
			return -1
		}
		return r
	}, name)
	return strings.TrimSpace(text.Head(strings.TrimLeft(name, ". "), 200))
}

// slug turns a title into part of a file name.
func slug(title string) string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return cmp.Or(strings.TrimRight(text.Head(strings.Join(words, "-"), 60), "-"), "decision")
}
