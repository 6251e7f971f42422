package disk

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func put(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func names(t *testing.T, root string) []string {
	t.Helper()
	found, err := New(nil).Search(t.Context(), Query{Root: root, Limit: 1000})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, hit := range found.Hits {
		names = append(names, strings.TrimPrefix(hit.Path, root+"/"))
	}
	slices.Sort(names)
	return names
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "core.ignoreCase=false"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %q: %v", args, err)
	}
	return string(out)
}

func TestSearchIgnoresWhatGitDoes(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git to compare with")
	}
	main, root := t.TempDir(), filepath.Join(t.TempDir(), "tree")
	git(t, main, "init", "-q")
	git(t, main, "commit", "-q", "--allow-empty", "-m", "empty")
	git(t, main, "worktree", "add", "-q", root)
	for _, dir := range []string{".", "src", "src/build", "src/build/x", "build", "doc/x", "doc/x/src"} {
		for _, name := range []string{"a.go", "b.log", "c1", "#hash", "!bang", "{a,b}", "end ", "é.txt", "[x]", "a"} {
			put(t, filepath.Join(root, dir, name), "")
		}
	}
	patterns := []string{
		"*.log", "*", "*/", "build", "build/", "/build", "src/build", "src/*", "src/**", "**/x", "**/x/", "doc/**/a.go", "**/build/**", "x/*",
		"a.go/", "/a.go", "?.go", "[ab].*", "[!a].*", "[^b]1", "c[0-9]", "c[[:digit:]]", "#hash", `\#hash`, `\!bang`, "{a,b}", `end\ `, "end ",
		"a.go  ", "a**", "**.go", "src/**.go", "***/a", `\[x\]`, "[x", "é.*", "*/a", "/*", "**", "/", "", `a\`, "doc/**/", "/**/c1",
	}
	random := rand.New(rand.NewPCG(5, 6))
	for round := range 150 {
		var setup strings.Builder
		for _, path := range []string{root + "/.gitignore", root + "/src/.gitignore", main + "/.git/info/exclude"} {
			rules := []string{"", "\uFEFF"}[round%2]
			for range random.IntN(4) {
				rules += []string{"", "", "!"}[random.IntN(3)] + patterns[random.IntN(len(patterns))] + []string{"\n", "\r\n"}[round%2]
			}
			put(t, path, rules)
			fmt.Fprintf(&setup, "%s: %q\n", path, rules)
		}
		dir := root
		if round%3 == 0 && slices.ContainsFunc(names(t, root), func(name string) bool { return strings.HasPrefix(name, "src/") }) {
			dir += "/src"
		}
		want := strings.FieldsFunc(git(t, dir, "ls-files", "-z", "--others", "--exclude-standard"), func(r rune) bool { return r == 0 })
		slices.Sort(want)
		if got := names(t, dir); !slices.Equal(got, want) {
			t.Fatalf("in %s with\n%sgot  %q\nwant %q", dir, &setup, got, want)
		}
	}
}

func TestApplyUndoesAHalfFinishedCommit(t *testing.T) {
	root, d := t.TempDir(), New(nil)
	put(t, root+"/changed", "old")
	put(t, root+"/removed", "old")
	version := Content{Exists: true, Data: []byte("old")}.Version()
	err := d.Apply([]Change{
		{Path: root + "/changed", Version: version, Data: []byte("new")},
		{Path: root + "/removed", Version: version, Remove: true},
		{Path: root + "/clash"}, // fails only when renamed, as the next change has made it a folder
		{Path: root + "/clash/deep/file"},
	})
	changed, _ := os.ReadFile(root + "/changed")
	if entries, _ := os.ReadDir(root); err == nil || string(changed) != "old" || len(entries) != 2 || !exists(root+"/removed") {
		t.Errorf("got %v, leaving %v and %q", err, entries, changed)
	}
}

func TestApplyWithoutRoomLosesNothing(t *testing.T) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 8 << 20, Max: limit.Max}); err != nil {
		t.Skip("cannot limit the size of files: ", err)
	}
	defer func() { _ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit) }()
	root, d := t.TempDir(), New(nil)
	put(t, root+"/file", "old")
	content, _ := d.Load(root+"/file", true)
	err := d.Apply([]Change{{Path: root + "/new"}, {Path: root + "/file", Version: content.Version(), Data: make([]byte, 9<<20)}})
	if got := names(t, root); !errors.Is(err, syscall.EFBIG) || len(got) != 1 || readText(root+"/file") != "old" {
		t.Errorf("got %v, leaving %q", err, got)
	}
}

func TestApplyNoticesAnotherWriter(t *testing.T) {
	path, d := filepath.Join(t.TempDir(), "file"), New(nil)
	put(t, path, "old")
	content, _ := d.Load(path, true)
	put(t, path, "the user's")
	if err := d.Apply([]Change{{Path: path, Version: content.Version(), Data: []byte("ours")}}); !errors.Is(err, syscall.EAGAIN) {
		t.Errorf("got %v", err)
	}
}

func TestHugeFileCanOnlyBeRead(t *testing.T) {
	path, d := filepath.Join(t.TempDir(), "log"), New(nil)
	put(t, path, strings.Repeat("日本語\r\n", 2000))
	if err := os.Truncate(path, MaxFileSize+1); err != nil {
		t.Fatal(err)
	}
	page, err := d.ReadPage(t.Context(), Span{Path: path, First: 728, Count: 2, Bytes: 100})
	if err != nil || page.Total != -1 || !slices.Equal(page.Lines, []string{"日本語", "日本語"}) {
		t.Errorf("got %+v, %v", page, err)
	}
	if _, err := d.Load(path, true); err == nil {
		t.Error("it was loaded for editing")
	}
	if found, _ := d.Search(t.Context(), Query{Root: filepath.Dir(path), Regexp: "日", Limit: 1}); found.Skipped != 1 {
		t.Errorf("a search gave %+v", found)
	}
}
