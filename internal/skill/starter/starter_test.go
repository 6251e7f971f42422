package starter

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/lines"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func install(t *testing.T, set Set) Copies {
	home := t.TempDir()
	c := Copies{skill.Open(home+"/skills", ""), home + "/manifest", func(s skill.Skill) bool { return s.Name == "pinned" }}
	check(t, c.Sync(set))
	return c
}

func TestSync(t *testing.T) {
	release := func(text, names string) Set {
		set := Set{}
		for name := range strings.FieldsSeq(names) {
			set[name] = []byte(text + "\n")
		}
		return set
	}
	const names = "edited extended pinned plain removed"
	c := install(t, release("one", names))
	dir := filepath.Join(c.Library.Root(), Category)
	first := must(skill.Version(must(c.Library.Get(t.Context(), "plain"))))
	check(t, os.WriteFile(dir+"/edited/SKILL.md", []byte("mine"), 0o644))
	check(t, os.WriteFile(dir+"/extended/notes.md", []byte("mine"), 0o644))
	check(t, os.RemoveAll(dir+"/removed"))
	check(t, os.Mkdir(dir+"/taken", 0o755))
	check(t, os.WriteFile(dir+"/taken/skill.md", []byte("mine"), 0o644))

	second := release("two", names+" added taken")
	for _, step := range []struct {
		set  Set
		want string
	}{
		{release("one", names), "edited=mine extended=one pinned=one plain=one taken=mine"},
		{second, "added=two edited=mine extended=one pinned=one plain=two taken=mine"},
		{nil, "edited=mine extended=one pinned=one taken=mine"},
		{second, "added=two edited=mine extended=one pinned=one plain=two taken=mine"},
	} {
		check(t, c.Sync(step.set))
		var got []string
		for _, s := range must(c.Library.List(t.Context())) {
			got = append(got, s.Name+"="+s.Description)
		}
		if strings.Join(got, " ") != step.want {
			t.Fatalf("got %v, want %s", got, step.want)
		}
	}
	must(c.Library.At(skill.Skill{}, first))
}

func TestShippedSkills(t *testing.T) {
	all := must(install(t, Shipped()).Library.List(t.Context()))
	if len(all) != 12 {
		t.Fatalf("%d skills", len(all))
	}
	for _, s := range all {
		if s = must(s.Whole()); !Bundled(s) || s.ID != Category+"/"+s.Name || len(s.Body) > 2000 {
			t.Errorf("%s is misnamed, long, or not known as bundled", s.ID)
		}
		for _, line := range lines.Of(s) {
			for _, command := range line.Commands {
				if !slices.Contains(s.Needs.Programs, command.Program()) {
					t.Errorf("%s runs %q and does not declare it", s.ID, line.Text)
				}
			}
		}
	}
	check(t, os.WriteFile(all[0].Path, append(Shipped()[all[0].Name], "More.\n"...), 0o644))
	if Bundled(all[0]) {
		t.Error("an edited copy counts as bundled")
	}

	validator, err := exec.LookPath("agentskills")
	if err != nil {
		t.Skip("the reference validator is not on PATH; pip install skills-ref provides it as agentskills")
	}
	for _, s := range all {
		if out, err := exec.CommandContext(t.Context(), validator, "validate", s.Dir()).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", s.ID, err, out)
		}
	}
}

func TestOffers(t *testing.T) {
	lib := install(t, Shipped()).Library
	for request, want := range map[string]string{
		"debug this crash on startup":                 "debug-by-evidence",
		"commit this":                                 "git-commit-cleanly",
		"the rebase stopped with conflicts":           "git-resolve-conflicts",
		"recover the branch I deleted in git":         "git-recover-work",
		"review this pull request":                    "review-a-diff",
		"research heat pumps and give me sources":     "research-with-sources",
		"save that procedure as a skill":              "write-a-skill",
		"add unit tests for the parser":               "write-unit-tests",
		"refactor the billing module":                 "refactor-in-steps",
		"explain the architecture of this codebase":   "explore-a-codebase",
		"the import is slow, find the bottleneck":     "profile-slow-code",
		"analyse sales.csv by region":                 "analyse-tabular-data",
		"hello":                                       "",
		"What's the weather in Paris tomorrow?":       "",
		"Write a haiku about autumn":                  "",
		"create a new file and run it":                "",
		"deploy the site":                             "",
		"remind me to call my mother":                 "",
		"Find the largest file in this project":       "",
		"write a message to my landlord about a leak": "",
	} {
		got := ""
		if offered := must(lib.Recall(t.Context(), request, 3)); len(offered) > 0 {
			got = offered[0].Name
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", request, got, want)
		}
	}
}

func TestCorpusSmallTalkIsOfferedNothing(t *testing.T) {
	corpus := os.Getenv("ASSAY_CORPUS")
	if corpus == "" {
		t.Skip("set ASSAY_CORPUS to the unpacked public corpus to run this")
	}
	lib, asked, offered := install(t, Shipped()).Library, 0, 0
	for line := range bytes.Lines(must(os.ReadFile(filepath.Join(corpus, "locomo/questions.jsonl")))) {
		var q struct{ Question string }
		check(t, json.Unmarshal(line, &q))
		asked, offered = asked+1, offered+len(must(lib.Recall(t.Context(), q.Question, 1)))
	}
	if t.Logf("offered for %d of %d questions about people's lives", offered, asked); offered*100 > asked {
		t.Error("that is over 1%")
	}
}
