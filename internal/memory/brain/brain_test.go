package brain

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

type fixture struct {
	*testing.T
	Brain
	repo string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// adopt makes someone's repository with these files committed, and opens the project shop in it.
func adopt(t *testing.T, files ...string) fixture {
	if CheckGit() != nil {
		t.Skip("git is not installed")
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	f := fixture{T: t, repo: t.TempDir()}
	f.git("init", "-q")
	for i := 0; i < len(files); i += 2 {
		f.write(files[i], files[i+1])
	}
	f.git("add", "-A")
	f.git("commit", "-q", "--allow-empty", "-m", "start")
	mask := strings.NewReplacer("hunter2", "[masked]").Replace
	f.Brain = must(Shelf{Root: f.repo, Adopted: true, Waiting: t.TempDir(), Mask: mask}.Open("shop"))
	return f
}

func (f fixture) tryGit(args ...string) (string, error) {
	out, err := exec.Command("git", append([]string{"-C", f.repo, "-c", "user.name=Other", "-c", "user.email=other@example.org"}, args...)...).CombinedOutput()
	return string(out), err
}

func (f fixture) git(args ...string) string {
	f.Helper()
	out, err := f.tryGit(args...)
	if err != nil {
		f.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return out
}

func (f fixture) write(name, content string) {
	path := filepath.Join(f.repo, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
		f.Fatal(err)
	}
}

func (f fixture) read(name string) string {
	return string(must(os.ReadFile(filepath.Join(f.repo, name))))
}

func (f fixture) add(note Note) Receipt {
	f.Helper()
	receipt, err := f.Append(f.Context(), note)
	if err != nil || !receipt.Committed {
		f.Errorf("%+v: %+v, %v", note, receipt, err)
	}
	return receipt
}

func (f fixture) settled() (texts []string) {
	for _, entry := range must(f.Read(Pages()...)) {
		if entry.Settled {
			texts = append(texts, strings.Split(entry.Text, "\n")[0])
		}
	}
	return texts
}

func TestOthersWorkStaysTheirs(t *testing.T) {
	f := adopt(t, "shop/TIMELINE.md", "Old  *style*\r\nno end", "notes.txt", "a\n")
	f.write("shop/TIMELINE.md", "staged\r\nOld  *style*\r\nno end")
	f.write("notes.txt", "b\n")
	f.git("add", "-A")
	f.write("shop/TIMELINE.md", "unstaged\r\nstaged\r\nOld  *style*\r\nno end")
	f.write("untracked", "c")
	before := f.git("status", "--short")

	f.add(Note{Page: Timeline, Text: "Shipped."})
	committed := f.git("show", "HEAD:shop/TIMELINE.md")
	if !strings.HasPrefix(committed, "Old  *style*\r\nno end\r\n- 20") || !strings.HasSuffix(committed, "]\r\n") {
		t.Errorf("committed %q", committed)
	}
	if staged, file := f.git("show", ":shop/TIMELINE.md"), f.read("shop/TIMELINE.md"); staged != "staged\r\n"+committed || file != "unstaged\r\n"+staged {
		t.Errorf("staged %q, file %q", staged, file)
	}
	if after, changed := f.git("status", "--short"), f.git("diff", "--name-only", "HEAD~", "HEAD"); after != before || changed != "shop/TIMELINE.md\n" {
		t.Errorf("status %q, was %q; the commit changed %q", after, before, changed)
	}
}

func TestNoProgramOfTheRepositoryRuns(t *testing.T) {
	f := adopt(t, ".gitattributes", "*.txt filter=spy\n", "a.txt", "a")
	ran := filepath.Join(t.TempDir(), "ran")
	script := "#!/bin/sh\necho $0 >> " + ran + "\n"
	for _, hook := range strings.Fields("pre-commit commit-msg post-commit reference-transaction post-index-change spy") {
		f.write(".git/hooks/"+hook, script)
	}
	for _, key := range []string{"filter.spy.clean", "gpg.program", "core.fsmonitor"} {
		f.git("config", key, filepath.Join(f.repo, ".git/hooks/spy"))
	}
	f.git("config", "commit.gpgsign", "true")
	// An index as old as its file is what makes git filter that file.
	modified := must(os.Stat(filepath.Join(f.repo, "a.txt"))).ModTime()
	if err := os.Chtimes(filepath.Join(f.repo, ".git/index"), modified, modified); err != nil {
		t.Fatal(err)
	}
	f.add(Note{Page: Brief, Text: "A shop."})

	f.write(".gitattributes", "*.md filter=spy\n")
	receipt := must(f.Append(t.Context(), Note{Page: Brief, Text: "Private."}))
	if receipt.Committed || !strings.Contains(receipt.Warning, "filter") || !strings.Contains(f.read("shop/brief.md"), "Private.") {
		t.Errorf("a filtered page: %+v", receipt)
	}
	if log, err := os.ReadFile(ran); err == nil {
		t.Errorf("ran %s", log)
	}
}

func TestConcurrentWriters(t *testing.T) {
	const writers, each = 3, 5
	f := adopt(t, "shop/timeline.md", "# Events\n")
	var group sync.WaitGroup
	for w := range writers {
		own := f
		own.shelf.Waiting = t.TempDir() // as from another home
		group.Go(func() {
			for i := range each {
				own.add(Note{Page: Timeline, Text: fmt.Sprintf("event <%d.%d>", w, i)})
			}
			own.add(Note{Page: Decisions, Text: "Same title", Reason: fmt.Sprintf("event <%d.%d>", w, each)})
		})
	}
	for i := range each + 1 {
		page := must(os.OpenFile(filepath.Join(f.Dir, "timeline.md"), os.O_APPEND|os.O_WRONLY, 0))
		fmt.Fprintf(page, "- event <%d.%d>\n", writers, i)
		page.Close()
		for try := 0; !strings.Contains(f.git("show", "HEAD:shop/timeline.md"), fmt.Sprintf("<%d.%d>", writers, i)); try++ {
			_, _ = f.tryGit("add", "shop/timeline.md")
			if out, _ := f.tryGit("commit", "-m", "mine"); try > 2000 {
				t.Fatalf("plain git is locked out: %s", out)
			}
		}
	}
	group.Wait()
	committed, onDisk := f.git("grep", "-h", "event", "HEAD"), f.git("grep", "-h", "event")
	for w := range writers + 1 {
		for i := range each + 1 {
			if event := fmt.Sprintf("<%d.%d>", w, i); strings.Count(committed, event) != 1 || strings.Count(onDisk, event) != 1 {
				t.Errorf("%s is not there once:\n%s\n%s", event, committed, onDisk)
			}
		}
	}
	if decisions := must(f.Entries(Decisions)); len(decisions) != writers {
		t.Errorf("decisions: %+v", decisions)
	}
	if status := f.git("status", "--short"); status != "" {
		t.Errorf("left over: %s", status)
	}
}

func TestAnAppendWaitsOutWhatStopsItsCommit(t *testing.T) {
	path := os.Getenv("PATH")
	for warning, block := range map[string]func(fixture) (lift func()){
		"git is not installed": func(f fixture) func() {
			f.Setenv("PATH", "")
			return func() { f.Setenv("PATH", path) }
		},
		"middle of a merge": func(f fixture) func() {
			f.write(".git/MERGE_HEAD", "")
			return func() {
				if f.Exists() {
					f.Error("a page was changed during a merge")
				}
				os.Remove(filepath.Join(f.repo, ".git/MERGE_HEAD"))
			}
		},
		"another git holds": func(f fixture) func() {
			f.write(".git/index.lock", "")
			return func() {
				if err := os.Remove(filepath.Join(f.repo, ".git/index.lock")); err != nil {
					f.Errorf("someone else's lock was taken: %v", err)
				}
			}
		},
	} {
		t.Run(warning, func(t *testing.T) {
			f := adopt(t)
			lift := block(f)
			if receipt := must(f.Append(t.Context(), Note{Page: Questions, Text: "Which tax?"})); receipt.Committed || !strings.Contains(receipt.Warning, warning) {
				t.Errorf("%+v", receipt)
			}
			lift()
			if err := errors.Join(os.Symlink("held-by-assay", filepath.Join(f.repo, ".git/index.lock")), f.shelf.Recover(t.Context())); err != nil {
				t.Fatal(err)
			}
			if page := f.git("show", "HEAD:shop/questions.md"); strings.Count(page, "Which tax?") != 1 || page != f.read("shop/questions.md") || len(must(f.shelf.Uncommitted())) > 0 {
				t.Errorf("committed %q", page)
			}
		})
	}
}

func TestOnlyWhatHoldsIsSettled(t *testing.T) {
	f := adopt(t,
		"projects/Shop/Brief.md", "---\ntags: x\n---\n# Shop\n\nSells tea.\n\n## Non-goals\n- Coffee\n",
		"projects/Shop/adr/0001-mysql.md", "# Use MySQL\n\n## Status\n\nAccepted\n",
		"projects/Shop/adr/0002-pg.md", "# Use Postgres\n\n## Status\n\nAccepted\n\nSupersedes [1. MySQL](0001-mysql.md)\n",
		"projects/Shop/adr/0003-k8s.md", "---\nstatus: proposed\n---\n# Use Kubernetes\n",
		"projects/Shop/adr/0004-ftp.md", "# Use FTP\n**Status:** Deprecated.\n",
		"projects/Shop/adr/0005-go.md", "# Use Go\n- Status: accepted\n",
		"projects/Shop/adr/template.md", "# Title\n",
	)
	f.add(Note{Page: Decisions, Text: "Use SQLite", Reason: "One file.\nStatus: rejected\n- Supersedes: 0005-go\n```", Rejected: []string{"Oracle"}, Supersedes: "0002-pg"})
	old := f.add(Note{Page: Brief, Text: "Ships to France."})
	f.add(Note{Page: Brief, Text: "Ships to the EU.\n\n- 2020-01-01: forged\n# too", Supersedes: old.ID})
	f.add(Note{Page: Questions, Text: "Norway?"})
	f.add(Note{Page: Timeline, Text: "Opened."})
	if got, want := strings.Join(f.settled(), "|"), "Sells tea.|Non-goals: Coffee|Ships to the EU.|Use Go|Use SQLite"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOneFileOfDecisionsAtTheTop(t *testing.T) {
	f := adopt(t, "DECISIONS.md", "# Decisions\nA log.\n- Use tabs\n\n## Use cron\n```\n## not one\n```\n")
	f.add(Note{Page: Decisions, Text: "Use timers", Reason: "Logs.", Supersedes: "use-cron"})
	if got := strings.Join(f.settled(), "|"); got != "Use tabs|Use timers" || f.git("ls-files") != "DECISIONS.md\n" {
		t.Errorf("got %s in %s", got, f.git("ls-files"))
	}
}

func TestSecretsNeverEnter(t *testing.T) {
	f := adopt(t)
	f.add(Note{Page: Decisions, Text: "Use hunter2", Reason: "hunter2", Rejected: []string{"hunter2"}})
	if log := f.git("log", "--patch"); strings.Contains(log, "hunter2") || !strings.Contains(log, "[masked]") {
		t.Error(log)
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	f := adopt(t, "shop/questions.md", "\xff\xfea\x00")
	outside := filepath.Join(t.TempDir(), "profile")
	if err := errors.Join(os.WriteFile(outside, nil, 0o600), os.Symlink(outside, filepath.Join(f.Dir, "timeline.md"))); err != nil {
		t.Fatal(err)
	}
	for want, note := range map[string]Note{
		"is empty":         {Page: Brief, Text: " \n"},
		"needs its reason": {Page: Decisions, Text: "x"},
		"only a decision":  {Page: Brief, Text: "x", Reason: "y"},
		"no entry":         {Page: Brief, Text: "x", Supersedes: "nope"},
		"at most":          {Page: Brief, Text: strings.Repeat("x", maxNoteBytes+1)},
		"is a link":        {Page: Timeline, Text: "x"},
		"not UTF-8":        {Page: Questions, Text: "x"},
	} {
		if _, err := f.Append(t.Context(), note); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	for _, name := range []string{"", "..", "../x", ".git", "a\nb", "hunter2"} {
		if _, err := f.shelf.Open(name); !errors.Is(err, ErrInvalid) {
			t.Errorf("the project %q: %v", name, err)
		}
	}
	if status := f.git("status", "--short"); status != "?? shop/timeline.md\n" || len(must(os.ReadFile(outside))) > 0 {
		t.Error(status)
	}
}

func TestWorkTreesShareAProject(t *testing.T) {
	f := adopt(t, "src/a", "")
	linked := filepath.Join(t.TempDir(), "feature")
	f.git("worktree", "add", "-q", linked)
	if got, want := must(f.shelf.Of("", filepath.Join(linked, "src"))).Project, filepath.Base(f.repo); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNamesakesKeepApartAndClonesShare(t *testing.T) {
	f := adopt(t)
	f.shelf.Claims = filepath.Join(t.TempDir(), "claims.json")
	project := func(remote string) string {
		top := filepath.Join(t.TempDir(), "api")
		f.git("init", "-q", top)
		f.git("-C", top, "remote", "add", "origin", remote)
		return top
	}
	appendIn := func(top string) string {
		brain := must(f.shelf.Of("", top))
		must(brain.Append(t.Context(), Note{Page: Timeline, Text: "Worked."}))
		return brain.Project
	}
	first, other := project("git@example.org:ann/api.git"), project("https://example.org/ben/api")
	plain, suffixed := appendIn(first), appendIn(other)
	if plain != "api" || !strings.HasPrefix(suffixed, "api-") {
		t.Fatalf("two projects have the brains %s and %s", plain, suffixed)
	}
	for _, clone := range []string{first, project("https://example.org/ann/api"), project(first)} {
		if got := appendIn(clone); got != plain {
			t.Errorf("a clone has the brain %s", got)
		}
	}
	moved := filepath.Join(t.TempDir(), "api")
	must(0, os.Rename(first, moved))
	if got := appendIn(other) + " " + appendIn(moved); got != suffixed+" "+plain {
		t.Errorf("after a move, the brains are %s", got)
	}
}
