package skill

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"
)

var deploy = source("deploy", "Publish the site", "Run make.")

func TestGet(t *testing.T) {
	lib := library(t, map[string]string{
		"web/deploy": deploy, "ops/cloud/deploy": deploy,
		"misc/folder": source("Tidy Logs", "d", "b"),
		"one":         source("two", "d", "b"), "two": source("three", "d", "b"),
	})
	for name, want := range map[string]string{
		"web/deploy": "web/deploy", "ops/cloud/deploy": "ops/cloud/deploy",
		"Tidy Logs": "misc/folder", "tidy_logs": "misc/folder", "misc/tidy-logs": "misc/folder", "folder": "misc/folder",
	} {
		if s, err := lib.Get(t.Context(), name); err != nil || s.ID != want {
			t.Errorf("%s: got %q, %v", name, s.ID, err)
		}
	}
	for _, s := range must(lib.List(t.Context())) {
		if got := must(lib.Get(t.Context(), s.Ref)); got.Path != s.Path {
			t.Errorf("%s does not lead to %s", s.Ref, s.ID)
		}
	}
	for name, want := range map[string]string{
		"deploy": "ops/cloud/deploy, web/deploy", "thre": `did you mean "three"`, "logs": `did you mean "Tidy Logs"`,
		"../elsewhere": "no skill is named", "": "no skill is named",
	} {
		_, err := lib.Get(t.Context(), name)
		wantError(t, err, want)
	}
}

func TestBrokenFoldersNeverStopTheOthers(t *testing.T) {
	lib := library(t, map[string]string{
		"ops/deploy": deploy, "empty": "\n", "binary": "PK\x03\x04\x00\x00\x01", "huge": strings.Repeat("x", MaxFileBytes+1),
		"a/b/c/d/e/f/g": deploy, ".": deploy,
		".archive/old": deploy, "node_modules/x": deploy, "ops/deploy/references/x": deploy,
	})
	in := func(name string) string { return filepath.Join(lib.Root(), name) }
	put(t, lib.Root(), "notepad/SKILL.md.txt", deploy)
	check(t, errors.Join(os.Mkdir(in("pipe"), 0o755), syscall.Mkfifo(in("pipe/SKILL.md"), 0o644),
		os.Symlink("..", in("ops/loop")), os.Symlink("self", in("self")), os.Symlink("gone", in("dangling"))))
	elsewhere := t.TempDir()
	put(t, elsewhere, FileName, source("linked", "d", "b"))
	check(t, os.Symlink(elsewhere, in("linked")))

	if skills := must(lib.List(t.Context())); len(skills) != 2 || skills[0].ID != "linked" || skills[1].Category != "ops" {
		t.Errorf("got %+v", skills)
	}
	want := map[string]string{
		"empty/SKILL.md": "empty", "binary/SKILL.md": "not text", "huge/SKILL.md": "1 MiB", "pipe/SKILL.md": "regular",
		"a/b/c/d/e/f": "deep", "SKILL.md": "folder of its own", "ops/loop": "link back", "self": "symbolic links",
		"dangling": "no such file", "notepad/SKILL.md.txt": "rename",
	}
	problems := must(lib.Problems(t.Context()))
	for _, p := range problems {
		if part := want[must(filepath.Rel(lib.Root(), p.Path))]; part == "" || !strings.Contains(p.Reason, part) {
			t.Errorf("unexpected %+v", p)
		}
	}
	if len(problems) != len(want) {
		t.Errorf("got %v", problems)
	}
	_, err := lib.Get(t.Context(), "huge")
	wantError(t, err, "1 MiB")
}

func TestEmptyLibraryTouchesNothing(t *testing.T) {
	home := t.TempDir()
	lib := Open(filepath.Join(home, "skills"), filepath.Join(home, "skills.db"))
	if offered := must(lib.Recall(t.Context(), "deploy", 3)); len(offered) > 0 || len(must(os.ReadDir(home))) > 0 {
		t.Error("an empty library opened its index")
	}
}

func TestHandEditsAreNoticed(t *testing.T) {
	lib := library(t, map[string]string{"deploy": deploy, "other": source("other", "d", "b")})
	found := func(query string) string { return ids(must(lib.Search(t.Context(), query, 5))) }
	time.Sleep(settleTime)
	path := must(lib.Get(t.Context(), "deploy")).Path
	before := must(os.Stat(path))

	put(t, lib.Root(), "deploy/"+FileName, strings.ReplaceAll(deploy, "make", "rake"))
	check(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
	if found("rake") != "deploy" || found("make") != "" {
		t.Error("an edit that kept the size and the time was missed")
	}
	check(t, os.Rename(filepath.Dir(path), filepath.Join(lib.Root(), "moved")))
	if found("rake") != "moved" {
		t.Error("a move was missed")
	}
	check(t, os.RemoveAll(filepath.Join(lib.Root(), "moved")))
	if found("rake") != "" {
		t.Error("a removal was missed")
	}
}

// counting opens a library that counts how many skills it reads for its index.
func counting(root, index string, reads *int) *Library {
	lib := Open(root, index)
	lib.Mask = func(s string) string {
		if s == "Run make.\n" {
			*reads++
		}
		return s
	}
	return lib
}

func TestIndexIsReusedOrReplaced(t *testing.T) {
	root := library(t, map[string]string{"deploy": deploy}).Root()
	time.Sleep(settleTime)
	rewrite := func(change func([]byte) []byte) func(string) error {
		return func(path string) error { return os.WriteFile(path, change(must(os.ReadFile(path))), 0o600) }
	}
	swap := func(old, with string) func(string) error {
		return rewrite(func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(old), []byte(with)) })
	}
	for name, tc := range map[string]struct {
		damage          func(path string) error
		reads, problems int
	}{
		"warm, so no file is read": {func(string) error { return nil }, 0, 0},
		"other version":            {swap("index-0", "index-9"), 1, 0},
		"a block changed":          {swap("Publish", "Rubbish"), 1, 0},
		"cut short":                {rewrite(func(data []byte) []byte { return data[:len(data)/2] }), 1, 0},
		"not an index":             {rewrite(func([]byte) []byte { return bytes.Repeat([]byte("junk"), 2000) }), 1, 0},
		"cannot be written":        {func(path string) error { return errors.Join(os.Remove(path), os.Mkdir(path, 0o700)) }, 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			index, reads := t.TempDir(), 0
			must(Open(root, index).List(t.Context()))
			check(t, tc.damage(filepath.Join(index, "library.base")))

			lib := counting(root, index, &reads)
			found, problems := must(lib.Search(t.Context(), "deploy", 1)), must(lib.Problems(t.Context()))
			if len(found) != 1 || found[0].Description != "Publish the site" || len(problems) != tc.problems || reads != tc.reads {
				t.Errorf("got %+v and %v after %d reads", found, problems, reads)
			}
		})
	}
}

func TestAnyRunOfChangesRanksAsAFreshIndexDoes(t *testing.T) {
	lib, random := library(t, nil), rand.New(rand.NewPCG(5, 6))
	words := strings.Fields("apple berry cherry damson elder fig grape")
	word := func() string { return words[random.IntN(len(words))] }
	for range 12 {
		for range 1 + random.IntN(20) {
			if id := fmt.Sprint("s", random.IntN(40)); random.IntN(4) == 0 {
				check(t, os.RemoveAll(filepath.Join(lib.Root(), id)))
			} else {
				put(t, lib.Root(), id+"/"+FileName, source(word(), word()+" "+word(), strings.Repeat(word()+" ", 1+random.IntN(5))))
			}
		}
		time.Sleep(time.Duration(random.IntN(2)) * settleTime)
		query := word() + " " + word()
		all := must(Open(lib.Root(), "").Search(t.Context(), query, 0))
		if got := must(lib.Search(t.Context(), query, 3)); !reflect.DeepEqual(got, all[:min(3, len(all))]) {
			t.Fatalf("got %+v, want the first of %+v", got, all)
		}
	}
}

func TestCancellingKeepsTheIndex(t *testing.T) {
	lib := library(t, map[string]string{"deploy": deploy})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := lib.Search(ctx, "deploy", 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if ids(must(lib.Search(t.Context(), "deploy", 1))) != "deploy" || lib.unusable != nil {
		t.Errorf("the index was given up: %v", lib.unusable)
	}
}

func TestEightProcessesShareANewIndex(t *testing.T) {
	const processes, each = 8, 3
	if home := os.Getenv("SKILL_TEST_HOME"); home != "" {
		lib := Open(filepath.Join(home, "skills"), filepath.Join(home, "skills.db"))
		defer lib.Close()
		for i := range each {
			must(lib.Recall(t.Context(), "publish the site", 3))
			name := fmt.Sprintf("made%dx%d", os.Getpid(), i)
			must(lib.Create(t.Context(), Draft{Name: name, Description: "d", Content: "b"}))
			for err := ErrChanged; err != nil; {
				s := must(lib.Get(t.Context(), "deploy"))
				from, to, failed := lib.Revise(s, func(r *Revision) error { return r.Patch(Replacement{Old: "Run make.", New: "Run make.\n" + name}) })
				check(t, failed)
				if err = lib.Install(t.Context(), s, from, to); !errors.Is(err, ErrChanged) {
					check(t, err)
				}
			}
			if problems := must(lib.Problems(t.Context())); len(problems) > 0 {
				t.Fatal(problems)
			}
		}
		return
	}
	lib := library(t, map[string]string{"deploy": deploy})
	results := make(chan error)
	for range processes {
		cmd := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "SKILL_TEST_HOME="+filepath.Dir(lib.Root()))
		go func() {
			out, err := cmd.CombinedOutput()
			if err != nil {
				err = fmt.Errorf("%w\n%s", err, out)
			}
			results <- err
		}()
	}
	for range processes {
		if err := <-results; err != nil {
			t.Error(err)
		}
	}
	skills, body := must(lib.List(t.Context())), must(lib.Get(t.Context(), "deploy")).Body
	if len(skills) != 1+processes*each || strings.Count(body, "made") != processes*each {
		t.Errorf("%d skills, and a body of\n%s", len(skills), body)
	}
}

func TestALoopsStampOutlastsChangesRoundIt(t *testing.T) {
	root := t.TempDir()
	loop := Problem{Path: filepath.Join(root, "loop")}
	check(t, os.Symlink(".", loop.Path))
	before := loop.Stamp()
	check(t, os.Chtimes(root, time.Time{}, time.Unix(1, 0)))
	if loop.Stamp() != before {
		t.Error("it would be named again")
	}
}

func TestAnEditorsFilesAreNoPartOfAVersion(t *testing.T) {
	lib := library(t, map[string]string{})
	put(t, lib.Root(), "ship/SKILL.md", source("ship", "d", "b"))
	s := must(lib.Get(t.Context(), "ship"))
	before := must(Version(s))
	for _, name := range []string{".SKILL.md.swp", "SKILL.md~", ".#SKILL.md", "._SKILL.md", ".env"} {
		put(t, s.Dir(), name, "x")
		if same := must(Version(s)) == before; same != (name != ".env") {
			t.Errorf("%s: the version is the same: %v", name, same)
		}
	}
}
