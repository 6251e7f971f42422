package goal

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/guard/shellscan"
)

// maxDepth bounds how far scripts and recipes that call each other are followed.
const maxDepth = 8

// finder finds the files that make up a check, as against those that it
// examines: the scripts that it runs, its runner's recipes, and expected outputs.
type finder struct {
	workspace string
	task      string // the user's words, which may name a script as the thing to change

	files     map[string]bool
	followed  map[string]bool // for each script or recipe read, whether it passes judgment
	runsTests bool
}

// place is where a line of shell was found.
type place struct {
	dir    string // it runs here
	beside string // the folder of the file that holds it
	depth  int
}

// line follows a line of shell, and reports whether it runs anything that passes judgment.
func (f *finder) line(line string, at place) (judges bool) {
	script, err := shellscan.Parse(line)
	if err != nil || at.depth > maxDepth {
		return false
	}
	for _, c := range script.Commands {
		if len(c.Words) == 0 || c.Remote {
			continue
		}
		inner := place{at.resolve(c, shellscan.Word{Text: "."}), at.beside, at.depth + 1}
		word, isScript := scriptOf(c)
		if isScript {
			judges = f.script(c, at.resolve(c, word), inner) || judges
		}
		// What a script runs is known from reading it, not from its name.
		byNameOnly := isScript && (testName().MatchString(filepath.Base(word.Text)) || checkName().MatchString(filepath.Base(word.Text)))
		if !byNameOnly && inspect.ProofOf(c)&inspect.Tests != 0 || c.Computed() && runnerInCode().MatchString(c.String()) {
			f.runsTests, judges = true, true
		}
		for _, word := range c.Words[1:] {
			if path := at.resolve(c, word); expectedName().MatchString(filepath.Base(path)) && isFile(path) {
				f.add(path)
			}
		}
		judges = f.recipes(c, inner) || judges
	}
	return judges
}

// resolve makes a word a path. A folder that only the running shell knows is
// nearly always "$(dirname "$0")" or the project's root.
func (at place) resolve(c shellscan.Command, word shellscan.Word) string {
	home, _ := os.UserHomeDir()
	if path := c.Path(word, at.dir, home); path != "" && !strings.Contains(path, shellscan.Unknown) {
		return filepath.Clean(path)
	}
	pieces := strings.Split(word.Text, shellscan.Unknown)
	known := pieces[len(pieces)-1]
	if path := filepath.Join(at.beside, known); isFile(path) {
		return path
	}
	return filepath.Join(at.dir, known)
}

// scriptOf returns the word that names the file which c executes.
func scriptOf(c shellscan.Command) (shellscan.Word, bool) {
	program := strings.TrimRight(c.Program(), "0123456789.")
	if !isShell(c) && !shellscan.Among(program, "python node ruby perl php tsx lua Rscript") {
		return c.Words[0], strings.Contains(c.Words[0].Text, "/")
	}
	args := shellscan.SplitLeading(c.Words[1:], "-c -m -o -W")
	if len(args.Operands) == 0 || args.Has("-c -m -n --check --test") || args.Has("-e") && !isShell(c) {
		return shellscan.Word{}, false
	}
	return args.Operands[0], true
}

func isShell(c shellscan.Command) bool {
	return shellscan.IsShell(c.Program()) || shellscan.Among(c.Program(), ". source")
}

// script tells a script that passes judgment, which it adds, from a program under test.
func (f *finder) script(c shellscan.Command, path string, at place) (judges bool) {
	data, _ := readSmall(path) // a script that is missing may still be written
	name, code := filepath.Base(path), string(data)
	if strings.ContainsRune(code, 0) {
		return false // a compiled program is built, not edited
	}
	firstLine, _, _ := strings.Cut(code, "\n")
	shell := isShell(c) || filepath.Ext(path) == ".sh" || strings.HasPrefix(firstLine, "#!") && strings.Contains(firstLine, "sh")
	isTest := testName().MatchString(name) || testName().MatchString(filepath.Base(filepath.Dir(path))) && filepath.Dir(path) != f.workspace
	if shell {
		at.beside = filepath.Dir(path)
		judges = f.once(path, func() bool { return f.line(code, at) })
	} else {
		judges = runnerInCode().MatchString(code) && (at.depth == 1 || isTest || strings.Contains(code, "discover") || strings.Contains(code, "pytest"))
		f.runsTests = f.runsTests || judges
	}
	switch {
	case isTest:
	case asksToChange(f.task, name):
		return judges
	case judges, checkName().MatchString(name):
	case outputIsExamined(c), shell && at.depth > 1, !shell && !assertion().MatchString(code):
		return false
	}
	f.add(path)
	return true
}

func outputIsExamined(c shellscan.Command) bool {
	return c.Hidden == shellscan.ByPipe || c.Hidden == shellscan.BySubstitution || len(inspect.Targets(c)) > 0
}

// once keeps scripts and recipes that call each other from being followed for ever.
func (f *finder) once(key string, follow func() bool) bool {
	if _, seen := f.followed[key]; !seen {
		f.followed[key] = false
		f.followed[key] = follow()
	}
	return f.followed[key]
}

func (f *finder) add(path string) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return
	}
	if relative, err := filepath.Rel(f.workspace, path); err == nil && filepath.IsLocal(relative) {
		f.files[relative] = true
	} else if !strings.Contains(path, "/bin/") {
		f.files[path] = true
	}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
