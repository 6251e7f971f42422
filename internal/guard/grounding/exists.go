package grounding

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// The most of a name that a reason shows.
const maxShown = 300

const builtins = `. : [ [[ alias bg bind break builtin caller cd command compgen complete compopt continue declare dirs
	disown echo enable eval exec exit export false fc fg getopts hash help history jobs kill let local logout mapfile
	popd printf pushd pwd read readarray readonly return set shift shopt source suspend test time times trap true
	type typeset ulimit umask unalias unset wait`

// create notes that the line may make a file, and reports whether its name is known.
// Names are kept rather than paths, so that no link or ".." can hide a match.
func (w *walk) create(word shellscan.Word) bool {
	if word.Text != "/dev/null" {
		w.created = append(w.created, strings.Split(word.Text, "/")...)
	}
	return word.Known() && len(w.created) < shellscan.MaxCommands
}

// absent reports whether nothing is at the absolute path, and nothing that the
// line has done so far can have put something there.
func (w *walk) absent(path string) bool {
	if !filepath.IsAbs(path) || isVirtual(path) || !missing(path) {
		return false
	}
	if len(w.created) == 0 {
		return true
	}
	dir, rest := existingPart(path)
	name, _, _ := strings.Cut(rest, "/")
	_, err := os.Stat(dir) // fails for a link to something that is not there yet
	return err == nil && !slices.ContainsFunc(w.created, func(made string) bool { return strings.EqualFold(made, name) })
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// isVirtual reports whether path may look different to another process.
func isVirtual(path string) bool {
	top, _, _ := strings.Cut(filepath.Clean(path)[1:], "/")
	return shellscan.Among(top, "dev proc sys")
}

// existingPart splits an absolute path after the last name in it that exists.
func existingPart(path string) (dir, rest string) {
	dir, rest = "/", strings.TrimLeft(path, "/")
	for rest != "" {
		name, after, _ := strings.Cut(rest, "/")
		next := strings.TrimSuffix(dir, "/") + "/" + name
		if missing(next) {
			break
		}
		dir, rest = next, strings.TrimLeft(after, "/")
	}
	return dir, rest
}

// folder is where `cd to` leads.
func (w *walk) folder(c shellscan.Command, to shellscan.Word) string {
	return filepath.Clean(c.Path(to, w.start, w.home))
}

func (w *walk) needFile(c shellscan.Command, word shellscan.Word) *fault {
	if word.Text == "" && word.Unset != "" {
		return w.unsetVariable(word.Unset)
	}
	path := c.Path(word, w.start, w.home)
	if word.Text == "-" || strings.Contains(word.Text, shellscan.Unknown) || !w.absent(path) || word.Glob && w.mayMatch(path) {
		return nil
	}
	return w.noSuchWord(c, word, path)
}

// needFolderOf checks the folder in which word is to be made.
func (w *walk) needFolderOf(c shellscan.Command, word shellscan.Word) *fault {
	path := c.Path(word, w.start, w.home)
	dir, _ := filepath.Split(strings.TrimRight(path, "/"))
	if !word.Known() || !w.absent(dir) {
		return nil
	}
	f := w.noSuchWord(c, word, strings.TrimRight(dir, "/"))
	f.reason += " Its folder must exist first (mkdir -p)."
	return f
}

// mayMatch reports whether a glob could match anything. With no match, the
// shell hands it to the program as a name.
func (w *walk) mayMatch(glob string) bool {
	dir, name := filepath.Split(glob)
	if len(w.created) > 0 || strings.ContainsAny(dir, "*?[") || strings.ContainsAny(name, `?[\`) {
		return true
	}
	if missing(dir) {
		return false
	}
	names, complete := list(dir)
	return !complete || slices.ContainsFunc(names, func(candidate string) bool {
		matched, _ := filepath.Match(name, candidate) // stars alone cannot be malformed
		return matched
	})
}

func (w *walk) noSuchWord(c shellscan.Command, word shellscan.Word, path string) *fault {
	if word.Source != "" { // a variable's value may be a secret, so it is not shown
		f := &fault{tool.ClassLasting, show(word.Source) + ": No such file or directory"}
		if word.Unset != "" {
			f.class, f.reason = tool.ClassEnvironment, f.reason+". "+w.unsetVariable(word.Unset).reason
		} else if near := w.nearestPath(path); near != "" {
			f.reason += didYouMean(filepath.Clean(near))
		} else {
			f.reason += "."
		}
		return f
	}
	base := ""
	if !filepath.IsAbs(word.Text) && !strings.HasPrefix(word.Text, shellscan.Home) {
		base = w.folder(c, shellscan.Word{Text: "."})
	}
	return w.noSuchFile(word.String(), path, base)
}

// noSuchFile words the fault, with any suggestion relative to base if that is given.
func (w *walk) noSuchFile(written, path, base string) *fault {
	relative := func(path string) string {
		if short, err := filepath.Rel(base, path); base != "" && err == nil {
			return short
		}
		return filepath.Clean(path)
	}
	reason := show(written) + ": No such file or directory"
	if near := w.nearestPath(path); near != "" {
		if near = relative(near); strings.HasPrefix(written, "./") && filepath.IsLocal(near) {
			near = "./" + near // without which a program would be sought on PATH
		}
		return &fault{tool.ClassLasting, reason + didYouMean(near)}
	}
	dir, _ := existingPart(path)
	return &fault{tool.ClassLasting, fmt.Sprintf("%s. The nearest thing that exists is `%s`.", reason, show(filepath.Clean(dir)))}
}

func (w *walk) needProgram(c shellscan.Command) *fault {
	word := c.Words[0]
	name := word.Text
	switch {
	case !word.Known() || name == "" || name[0] == '%' || shellscan.Among(name, builtins):
		return nil
	case strings.Contains(name, "/"):
		f := w.needFile(c, word)
		if f != nil && filepath.IsAbs(name) && !strings.HasPrefix(name, w.start+"/") {
			f.class = tool.ClassEnvironment
		}
		return f
	case !w.offPath(c, name):
		return nil
	}
	if word.Source != "" {
		name = word.Source
	}
	w.notFound = word.Text
	reason := show(name) + ": command not found"
	if near := w.nearestProgram(c, word.Text); near != "" {
		return &fault{tool.ClassEnvironment, reason + didYouMean(near)}
	}
	return &fault{tool.ClassEnvironment, reason + ". It is not on PATH; install it or use another program."}
}

// offPath reports whether name is certainly in none of the folders of PATH.
func (w *walk) offPath(c shellscan.Command, name string) bool {
	dirs := w.pathFolders(c)
	// Any one folder settles it, so the likeliest is tried first.
	if slices.Contains(dirs, "/usr/bin") && !missing("/usr/bin/"+name) {
		return false
	}
	return len(dirs) > 0 && !slices.ContainsFunc(dirs, func(dir string) bool { return dir == "" || !w.absent(dir+"/"+name) })
}

// pathFolders lists PATH, with "" for a folder that cannot be worked out.
func (w *walk) pathFolders(c shellscan.Command) []string {
	dirs := filepath.SplitList(w.env("PATH"))
	for i, dir := range dirs {
		if strings.HasPrefix(dir, "~") {
			dirs[i] = ""
		} else if !filepath.IsAbs(dir) {
			dirs[i] = c.Path(shellscan.Word{Text: "./" + dir}, w.start, w.home)
		}
	}
	return dirs
}

func didYouMean(name string) string { return "; did you mean `" + show(name) + "`?" }

func show(name string) string { return text.Line(text.Printable(name), maxShown) }
