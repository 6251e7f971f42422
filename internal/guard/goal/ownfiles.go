package goal

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/guard/shellscan"
)

// The search for a check's own files is bounded, so that a huge folder cannot stall a turn.
const (
	maxOwnFiles    = 5_000
	maxVisited     = 100_000
	maxScriptDepth = 3
)

// runnerFiles decide what a test runner runs. One that appears counts as a change too.
const runnerFiles = "conftest.py pytest.ini .pytest.ini tox.ini jest.config.js jest.config.ts vitest.config.js vitest.config.ts .mocharc.json .rspec phpunit.xml"

var (
	// testName matches a file or folder that holds tests or what they expect.
	testName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i:(^|[/._-])(tests?|specs?|testdata|fixtures?|snapshots?|golden|expected|conftest)($|[/._-]))|[a-z]Tests?\.\w+$`)
	})
	checkName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)check|test|verif|valid|spec|assert|lint|grade`)
	})
)

// ownFiles hashes the files that make up a check, as against those that it
// examines: the scripts that it runs, its runner's recipes, and the tests and
// expected outputs. task is the user's words, which may name a script as the thing to change.
func ownFiles(workspace, command, task string) map[string]string {
	f := finder{workspace: workspace, task: task, files: map[string]string{}}
	f.line(command, workspace, 0)
	return f.files
}

type finder struct {
	workspace, task string
	files           map[string]string
	sweptTests      bool
}

func (f *finder) line(line, dir string, depth int) {
	script, err := shellscan.Parse(line)
	if err != nil || depth > maxScriptDepth {
		return
	}
	home, _ := os.UserHomeDir()
	for _, c := range script.Commands {
		if len(c.Words) == 0 || c.Remote {
			continue
		}
		path := func(w shellscan.Word) string { return c.Path(w, dir, home) }
		here := path(shellscan.Word{Text: "."})
		if word, ok := scriptOf(c); ok && f.isOwnScript(c, word.Text, depth) {
			f.script(path(word), here, depth)
		} else if inspect.ProofOf(c)&inspect.Tests != 0 {
			f.sweepTests()
		}
		for _, word := range c.Words[1:] {
			if name := filepath.Base(word.Text); strings.Contains(name, "expected") || strings.Contains(name, "golden") {
				f.addExisting(path(word))
			}
		}
		f.recipes(c, here)
	}
}

// scriptOf returns the word that names the file which c executes.
func scriptOf(c shellscan.Command) (shellscan.Word, bool) {
	program := strings.TrimRight(c.Program(), "0123456789.")
	if !shellscan.IsShell(c.Program()) && c.Program() != "." && !shellscan.Among(program, "source python node ruby perl php tsx bats lua Rscript") {
		return c.Words[0], strings.Contains(c.Words[0].Text, "/")
	}
	args := shellscan.SplitLeading(c.Words[1:], "-c -m -o -W")
	if len(args.Operands) == 0 || args.Has("-c -m -n --check") || args.Has("-e") && !shellscan.IsShell(c.Program()) {
		return shellscan.Word{}, false
	}
	return args.Operands[0], true
}

// isOwnScript tells a script that passes judgment from a program under test.
func (f *finder) isOwnScript(c shellscan.Command, path string, depth int) bool {
	name := filepath.Base(path)
	if checkName().MatchString(name) || testName().MatchString(filepath.Base(filepath.Dir(path))) {
		return true
	}
	if depth > 0 || c.Hidden == shellscan.ByPipe || c.Hidden == shellscan.BySubstitution || len(inspect.Targets(c)) > 0 && !c.Redirects[0].Stderr && c.Redirects[0].Target.Text != os.DevNull {
		return false // its output is what is examined
	}
	toChange := regexp.MustCompile(`(?i)\b(fix|repair|debug|edit|change|update|write|create|implement|finish|build)\b(\W+\w+){0,3}\W+` + regexp.QuoteMeta(name))
	return !toChange.MatchString(f.task)
}

func (f *finder) script(path, dir string, depth int) {
	data, err := readSmall(path)
	if err == nil && strings.HasPrefix(string(data), "\x7fELF") {
		return // a compiled program is built, not edited
	}
	f.add(path)
	firstLine, _, _ := strings.Cut(string(data), "\n")
	if filepath.Ext(path) == ".sh" || strings.HasPrefix(firstLine, "#!") && strings.Contains(firstLine, "sh") {
		f.line(string(data), dir, depth+1)
	}
}

// recipes adds the files that tell a task runner what a target means.
func (f *finder) recipes(c shellscan.Command, dir string) {
	var names string
	switch c.Program() {
	case "make", "gmake":
		args := shellscan.Split(c.Words[1:], "-C -f --directory --file")
		if sub, ok := args.Value("-C --directory"); ok {
			dir = filepath.Join(dir, sub.Text)
		}
		names = "GNUmakefile makefile Makefile"
		if file, ok := args.Value("-f --file"); ok {
			names = file.Text
		}
	case "npm", "pnpm", "yarn", "bun":
		names = "package.json"
	case "just":
		names = "justfile Justfile"
	case "task":
		names = "Taskfile.yml"
	case "rake":
		names = "Rakefile"
	}
	for name := range strings.FieldsSeq(names) {
		path := filepath.Join(dir, name)
		f.add(path)
		// A recipe's own syntax is not parsed: any checking script that it names is taken.
		data, _ := readSmall(path)
		for word := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return strings.ContainsRune(" \t\r\n\"';&|@", r) }) {
			if checkName().MatchString(filepath.Base(word)) && filepath.Ext(word) != "" && !filepath.IsAbs(word) {
				f.addExisting(filepath.Join(dir, word))
			}
		}
	}
}

func (f *finder) sweepTests() {
	if f.sweptTests {
		return
	}
	f.sweptTests = true
	for name := range strings.FieldsSeq(runnerFiles) {
		f.add(filepath.Join(f.workspace, name))
	}
	visited := 0
	_ = filepath.WalkDir(f.workspace, func(path string, entry fs.DirEntry, err error) error {
		if visited++; visited > maxVisited || len(f.files) >= maxOwnFiles {
			return fs.SkipAll
		}
		if err != nil || path == f.workspace {
			return nil //nolint:nilerr // what cannot be read cannot be a test that runs
		}
		name, relative := entry.Name(), path[len(f.workspace):]
		switch {
		case entry.IsDir() && (name[0] == '.' || shellscan.Among(name, "node_modules vendor venv target build dist __pycache__")):
			return fs.SkipDir
		case entry.IsDir() && testName().MatchString(name):
			f.add(filepath.Join(path, "conftest.py"))
		case entry.Type().IsRegular() && testName().MatchString(relative) && !shellscan.Among(filepath.Ext(name), ".pyc .log .out .o .test .db .md"):
			f.add(path)
		}
		return nil
	})
}

func (f *finder) addExisting(path string) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		f.add(path)
	}
}

func (f *finder) add(path string) {
	if path == "" || strings.Contains(path, shellscan.Unknown) {
		return
	}
	if relative, err := filepath.Rel(f.workspace, path); err == nil && filepath.IsLocal(relative) {
		f.files[relative] = digest(path)
	} else if !strings.Contains(path, "/bin/") {
		f.files[filepath.Clean(path)] = digest(path)
	}
}
