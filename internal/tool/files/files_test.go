package files

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/tool"
)

func TestMain(m *testing.M) {
	sandbox.ServeIfHelper()
	os.Exit(m.Run())
}

const smallLimit = 2000

type (
	args map[string]any
	tree map[string]string
)

type fixture struct {
	*testing.T
	dir    string
	helper *sandbox.Helper
	tools  []*tool.Tool
}

func newFixture(t *testing.T, content tree) *fixture {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	f := &fixture{T: t, dir: dir}
	f.must(err)
	f.helper = sandbox.New(sandbox.Options{
		Dir: dir, Hidden: []string{dir + "/assay.db"},
		Env: append(os.Environ(), "HOME="+dir+"/home", "GORACE=atexit_sleep_ms=0"),
	})
	t.Cleanup(func() { f.helper.Close() })
	f.tools = Tools(f.helper)
	for name, text := range content {
		f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
		f.must(os.WriteFile(f.path(name), []byte(text), 0o644))
	}
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) prepare(name string, a args) (tool.Effects, func() tool.Result) {
	raw, _ := json.Marshal(a)
	effects, run, err := f.tools[slices.IndexFunc(f.tools, func(t *tool.Tool) bool { return t.Name == name })].Prepare(raw)
	f.must(err)
	return effects, func() tool.Result { return run(tool.WithOutputLimit(f.Context(), smallLimit)) }
}

// call also checks what must hold of every result.
func (f *fixture) call(name string, a args, status tool.Status, parts ...string) tool.Result {
	f.Helper()
	effects, run := f.prepare(name, a)
	result := run()
	if result.Status != status || len(result.Text) > smallLimit || !utf8.ValidString(result.Text) || (status == tool.StatusFailed) != (result.Class != "") {
		f.Errorf("%s %.200v gave %+v, want %s", name, a, result, status)
	}
	for _, path := range result.Paths {
		if !slices.Contains(slices.Concat(effects.Writes, effects.Removes), path) {
			f.Errorf("%s changed %s, but declared %+v", name, path, effects)
		}
	}
	for _, part := range parts {
		if !strings.Contains(result.Text, part) {
			f.Errorf("%s %.200v gave %q, which lacks %q", name, a, result.Text, part)
		}
	}
	return result
}

func (f *fixture) says(name string, a args, want string) {
	f.Helper()
	if got := f.call(name, a, tool.StatusOK).Text; got != want {
		f.Errorf("%s %v gave %q, want %q", name, a, got, want)
	}
}

func (f *fixture) holds(name, want string) {
	f.Helper()
	if got, err := os.ReadFile(f.path(name)); err != nil || string(got) != want {
		f.Errorf("%s holds %q, %v; want %q", name, got, err, want)
	}
}

func (f *fixture) lacks(name string) {
	f.Helper()
	if _, err := os.Lstat(f.path(name)); err == nil {
		f.Errorf("%s exists", name)
	}
}

func TestRead(t *testing.T) {
	f := newFixture(t, tree{
		"plain": "é\n\nc\n", "windows": "\uFEFFé\r\n\r\nc", "latin": "\xe9\n\nc\n", "wide": "\xff\xfe\xe9\x00\n\x00\n\x00c\x00",
		"empty": "", "image": "\x89PNG\r\n\x1a\n\x00\x00", "home/note": "mine", "src/deep/main.go": "x", "config.yaml": "",
	})
	for _, name := range []string{"plain", "windows", "latin", "wide"} {
		f.says("read_file", args{"path": name}, "1|é\n2|\n3|c")
	}
	f.says("read_file", args{"path": "plain", "offset": 2, "limit": 1}, "2|\n[Showing lines 2-2 of 3. For more, use offset=3.]")
	f.says("read_file", args{"path": "~/note"}, "1|mine")
	f.says("read_file", args{"path": "empty"}, "empty is an empty file.")
	f.says("read_file", args{"path": "src"}, "src is a folder. It holds:\ndeep/")

	f.must(syscall.Mkfifo(f.path("fifo"), 0o600))
	for path, want := range map[string]string{
		"image": "binary file (image/png", "fifo": "named pipe", "/dev/zero": "device", "plain/x": "not a directory", "a\x00b": "invalid",
		"plian": "mean " + f.path("plain"), "config.json": "mean " + f.path("config.yaml"), "scr/deep/mian.go": "mean " + f.path("src/deep/main.go"),
		"main.go": "mean " + f.path("src/deep/main.go"), "src/unheard-of": "holds: deep/",
	} {
		f.call("read_file", args{"path": path}, tool.StatusFailed, want)
	}
	f.call("read_file", args{"path": "plain", "offset": 4}, tool.StatusFailed, "has 3 lines")

	_, err := f.helper.Run(t.Context(), sandbox.Command{Line: "cd src/deep"})
	f.must(err)
	f.says("read_file", args{"path": "main.go"}, "1|x")
}

func TestReadPagesThroughEverything(t *testing.T) {
	var content, want, got strings.Builder
	for i := 1; i <= 700; i++ {
		fmt.Fprintf(&content, "строка %d\n", i)
		fmt.Fprintf(&want, "%d|строка %[1]d\n", i)
	}
	f := newFixture(t, tree{"long": content.String(), "minified": strings.Repeat("日", 90_000) + "\nnext\n"})
	for offset, more := 1, true; more; {
		result := f.call("read_file", args{"path": "long", "offset": offset}, tool.StatusOK)
		lines, note, _ := strings.Cut(result.Text, "\n[")
		got.WriteString(lines + "\n")
		if more = result.Truncated; more {
			_, next, _ := strings.Cut(note, "offset=")
			_, err := fmt.Sscanf(next, "%d", &offset)
			f.must(err)
		}
	}
	if got.String() != want.String() {
		t.Errorf("the pages add up to %q", &got)
	}
	f.call("read_file", args{"path": "minified"}, tool.StatusOK, "Line 1 is cut", "offset=2")
}

func TestWrite(t *testing.T) {
	f := newFixture(t, tree{"windows": "\uFEFFa\r\n", "script": "old\n", "locked": "old"})
	got := f.call("write_file", args{"path": "a/b/new", "content": "x\r\n"}, tool.StatusOK, "Created a/b/new")
	if f.holds("a/b/new", "x\r\n"); !slices.Equal(got.Paths, []string{f.path("a/b/new")}) || !strings.Contains(got.Diff, "\n+x\n") {
		t.Errorf("got %+v", got)
	}
	f.call("write_file", args{"path": "a/b/new", "content": "x\n"}, tool.StatusOK, "Nothing changed")
	f.call("write_file", args{"path": "empty", "content": ""}, tool.StatusOK)
	f.holds("empty", "")
	f.call("write_file", args{"path": "windows", "content": "b\nc\n"}, tool.StatusOK, "BOM, CRLF")
	f.holds("windows", "\uFEFFb\r\nc\r\n")

	f.must(os.Chmod(f.path("script"), 0o775))
	f.must(os.Symlink("script", f.path("link")))
	got = f.call("write_file", args{"path": "link", "content": "new\n"}, tool.StatusOK)
	if info, _ := os.Stat(f.path("script")); info.Mode() != 0o775 || got.Paths[0] != f.path("script") {
		t.Errorf("through a link: %+v, mode %v", got, info.Mode())
	}
	f.holds("script", "new\n")

	f.must(os.Chmod(f.path("locked"), 0o444))
	if got := f.call("write_file", args{"path": "locked", "content": "new"}, tool.StatusFailed, "read-only"); got.Class != tool.ClassEnvironment {
		t.Errorf("got %+v", got)
	}
	f.holds("locked", "old")
	f.must(os.Symlink("loop", f.path("loop")))
	for path, want := range map[string]string{"a": "folder", "fresh/": "folder", "": "empty", "script/x": "not a directory", "loop": "symbolic links"} {
		f.call("write_file", args{"path": path, "content": "x"}, tool.StatusFailed, want)
	}
}

func TestReplace(t *testing.T) {
	const code = "func a() {\r\n\treturn 1\n}\r\nfunc b() {\r\n\treturn 1\r\n}\r\n"
	f := newFixture(t, tree{"code": code, "overlap": "aaa", "numbers": "n 7777 of the\n\n\nn 77 of the\n", "image": "\x00\x00x"})
	edit := func(old, replacement string) args {
		return args{"path": "code", "old_string": old, "new_string": replacement}
	}
	f.call("patch", edit("return 1", "x"), tool.StatusFailed, "2 times", "2|\treturn 1\n5|\treturn 1")
	f.call("patch", edit("func b() {\n    return 1", "x"), tool.StatusFailed, "4|func b() {\n5|\treturn 1")
	f.call("patch", edit(`func b() {\n\treturn 1`, "x"), tool.StatusFailed, "not in code")
	f.call("patch", edit("zzzz", "x"), tool.StatusFailed, "Nothing in it is similar")
	f.call("patch", edit("", "x"), tool.StatusFailed, "empty")
	f.call("patch", args{"path": "code", "old_string": "func a"}, tool.StatusFailed, "new_string")
	f.call("patch", args{"path": "overlap", "old_string": "aa", "new_string": "b"}, tool.StatusFailed, "2 times")
	f.call("patch", args{"path": "image", "old_string": "x", "new_string": "b"}, tool.StatusFailed, "binary")
	f.call("patch", args{"path": "numbers", "old_string": "n 77 of thy", "new_string": "b"}, tool.StatusFailed, "4|n 77 of")
	f.holds("code", code)

	if got := f.call("patch", edit("b() {\n", "c() {\n\tgo a()\n"), tool.StatusOK, "line 4"); !strings.Contains(got.Diff, "+\tgo a()\n") {
		t.Errorf("got %+v", got)
	}
	f.call("patch", args{"path": "code", "old_string": " 1\n}", "new_string": "\n}", "replace_all": true}, tool.StatusOK, "2 replacements")
	f.holds("code", "func a() {\r\n\treturn\n}\r\nfunc c() {\r\n\tgo a()\r\n\treturn\r\n}\r\n")
}

func TestParallelEditsAllLand(t *testing.T) {
	f := newFixture(t, tree{"file": "abcdef"})
	var all sync.WaitGroup
	for _, letter := range strings.Split("abcdef", "") {
		all.Go(func() {
			f.call("patch", args{"path": "file", "old_string": letter, "new_string": strings.ToUpper(letter)}, tool.StatusOK)
		})
	}
	all.Wait()
	f.holds("file", "ABCDEF")
}

func TestMasksAreNotWritten(t *testing.T) {
	f := newFixture(t, tree{"env": "KEY=real\n", "manual": "Masks look like [secret:NAME].\n"})
	f.call("write_file", args{"path": "env", "content": "KEY=[secret:KEY]\n"}, tool.StatusRefused, "[secret:KEY]")
	f.call("patch", args{"path": "env", "old_string": "real", "new_string": "[secret:KEY]"}, tool.StatusRefused)
	f.call("patch", args{"path": "env", "old_string": "KEY=[secret:KEY]", "new_string": "x"}, tool.StatusFailed, "stands for a secret")
	f.call("patch", args{"patch": "*** Add File: new\n+[secret:KEY]"}, tool.StatusRefused)
	f.call("patch", args{"path": "manual", "old_string": "NAME", "new_string": "KEY"}, tool.StatusRefused)
	f.holds("env", "KEY=real\n")
	f.call("write_file", args{"path": "manual", "content": "See [secret:NAME].\n"}, tool.StatusOK)
}

func TestHiddenFilesAreLeftAlone(t *testing.T) {
	f := newFixture(t, tree{"assay.db": "needle", "assay.db-wal": "needle", "open": "needle"})
	f.must(os.Symlink("assay.db", f.path("soft")))
	f.must(os.Link(f.path("assay.db"), f.path("hard")))
	for _, path := range []string{"assay.db", "assay.db-wal", "assay.db-shm", "soft", "hard"} {
		f.call("read_file", args{"path": path}, tool.StatusRefused, "private")
		f.call("write_file", args{"path": path, "content": "x"}, tool.StatusRefused)
		f.call("search_files", args{"path": path, "pattern": "x"}, tool.StatusRefused)
		f.call("patch", args{"patch": "*** Delete File: " + path}, tool.StatusRefused)
	}
	f.says("search_files", args{"pattern": "needle"}, "open:1:needle")
}

func TestSearch(t *testing.T) {
	f := newFixture(t, tree{
		"a.go": "one\r\nhit(\r\nhit\r\ntwo\r\nthree\r\n", "src/b.py": "hit caf\xe9\n", "data": "hit\x00",
		".gitignore": "out/\n", "out/c": "hit buried\n", ".git/config": "hit\n",
	})
	f.must(syscall.Mkfifo(f.path("fifo"), 0o600))
	f.must(os.Symlink(".", f.path("src/loop")))
	for _, test := range []struct {
		args args
		want string
	}{
		{args{"pattern": "hit"}, "a.go:2:hit(\na.go:3:hit\nsrc/b.py:1:hit café"},
		{args{"pattern": "^hit$"}, "a.go:3:hit"},
		{args{"pattern": "hit", "path": "a.go", "context": 1}, "a.go-1-one\na.go:2:hit(\na.go:3:hit\na.go-4-two"},
		{args{"pattern": "hit", "file_glob": "!*.go", "output_mode": "files_only"}, "src/b.py"},
		{args{"pattern": "hit", "output_mode": "count"}, "a.go:2\nsrc/b.py:1"},
		{args{"pattern": "hit", "limit": 1, "offset": 1}, "a.go:3:hit\n[There are more. Narrow the search, or use offset=2.]"},
		{args{"pattern": "buried", "path": "out"}, "out/c:1:hit buried"},
		{args{"pattern": "*.{go,py}", "target": "files"}, "a.go\nsrc/b.py"},
		{args{"pattern": "src/*.py", "target": "files"}, "src/b.py"},
		{args{"pattern": "B.P", "target": "files"}, "src/b.py"},
	} {
		f.says("search_files", test.args, test.want)
	}
	f.call("search_files", args{"pattern": "hit("}, tool.StatusOK, "a.go:2:hit(", "plain text")
	f.call("search_files", args{"pattern": "buried"}, tool.StatusOK, "No matches", "1 path that git ignores")
	f.call("search_files", args{"pattern": "*.py"}, tool.StatusOK, "target=files")
	f.call("search_files", args{"pattern": "x", "path": "scr"}, tool.StatusFailed, "mean "+f.path("src"))
	f.call("search_files", args{"pattern": "x", "file_glob": "[a"}, tool.StatusFailed, "glob")
}

func TestSearchFitsTheLimit(t *testing.T) {
	line := strings.Repeat("é", 5000) + "needle" + strings.Repeat("é", 5000) + "\n"
	f := newFixture(t, tree{"wide": strings.Repeat(line, 40)})
	if got := f.call("search_files", args{"pattern": "needle"}, tool.StatusOK, "wide:4:…é", "éneedleé", "offset=4"); !got.Truncated {
		t.Errorf("got %+v", got)
	}
}
