package skill

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCreate(t *testing.T) {
	lib := library(t, map[string]string{"ops/deploy": deploy})
	put(t, lib.Root(), "taken/notes.txt", "mine")
	s := must(lib.Create(t.Context(), Draft{Name: "Tidy_Logs", Category: "Dev Ops", Description: "Tidy", Content: "Do it.\r\n"}))
	if s.ID != "dev-ops/tidy-logs" || string(must(os.ReadFile(s.Path))) != source("tidy-logs", "Tidy", "Do it.") {
		t.Errorf("got %+v", s)
	}
	for want, draft := range map[string]Draft{
		"already a skill":      {Name: "Deploy", Description: "d", Content: "b"},
		"is not a skill":       {Name: "taken", Description: "d", Content: "b"},
		"cannot be a category": {Name: "ops/deploy/x", Description: "d", Content: "b"},
		`".." cannot name`:     {Name: "../x", Description: "d", Content: "b"},
		`"" cannot name`:       {Name: "x", Category: "/tmp", Description: "d", Content: "b"},
		"1 to 64":              {Name: strings.Repeat("x", MaxName+1), Description: "d", Content: "b"},
		"needs a description":  {Name: "x", Content: "b"},
		"needs instructions":   {Name: "x", Description: "d"},
		"limit is 1024":        {Name: "x", Description: strings.Repeat("é", MaxDescription+1), Content: "b"},
		"1 MiB":                {Name: "x", Description: "d", Content: strings.Repeat("b", MaxFileBytes)},
	} {
		_, err := lib.Create(t.Context(), draft)
		wantError(t, err, want)
	}
	if len(must(lib.List(t.Context()))) != 2 || must(lib.Get(t.Context(), "deploy")).Body != "Run make.\n" {
		t.Error("a refused draft changed the library")
	}
}

// revise makes a change and puts it live.
func revise(t *testing.T, lib *Library, name string, change func(*Revision) error) (Skill, error) {
	s := must(lib.Get(t.Context(), name))
	from, to, err := lib.Revise(s, change)
	if err != nil {
		return Skill{}, err
	}
	if must(Version(s)) != from {
		t.Error("a revision changed the live skill")
	}
	check(t, lib.Install(t.Context(), s, from, to))
	if must(Version(s)) != to {
		t.Error("the installed files are not the revised ones")
	}
	return lib.Get(t.Context(), name)
}

func TestEveryVersionIsKept(t *testing.T) {
	lib, ctx := library(t, map[string]string{"notes": foreign}), t.Context()
	first := must(Version(must(lib.Get(ctx, "notes"))))
	edit := func(change func(*Revision) error) Skill { return must(revise(t, lib, "notes", change)) }
	s := edit(func(r *Revision) error { return r.Edit(Draft{Content: "One. One."}) })
	if s.Description != "Fixes bug #12" || s.Metadata["version"] != "1.10" || s.Body != "One. One.\n" {
		t.Errorf("a new body lost the front matter: %+v", s)
	}
	for want, replacement := range map[string]Replacement{
		"2 times":                  {Old: "One", New: "Two"},
		"nearest line is: One. On": {Old: "One, One.", New: "Two"},
		"is empty":                 {New: "Two"},
		"needs instructions":       {Old: "One. One."},
	} {
		_, err := revise(t, lib, "notes", func(r *Revision) error { return r.Patch(replacement) })
		wantError(t, err, want)
	}
	s = edit(func(r *Revision) error {
		return errors.Join(
			r.Patch(Replacement{Old: "One", New: "Two", All: true}),
			r.Edit(Draft{Content: "---\nname: renamed\ndescription: New\n---\n"}),
			r.WriteFile("scripts/x.sh", "#!/bin/sh\necho 1\n"),
			r.Patch(Replacement{File: "scripts/x.sh", Old: "1", New: "2"}))
	})
	if s.Name != "notes" || s.Body != "Two. Two.\n" || must(os.Stat(filepath.Join(s.Dir(), "scripts/x.sh"))).Mode()&0o100 == 0 {
		t.Errorf("got %+v, or a script that cannot be run", s)
	}
	scripted := must(Version(s))
	put(t, s.Dir(), ".git/HEAD", "mine")
	if edit(func(r *Revision) error { return r.RemoveFile("scripts/x.sh") }); len(must(Files(s))) > 0 {
		t.Error("the script is still there")
	}
	if got := must(ReadFile(must(lib.At(s, scripted)), "scripts/x.sh")); got != "#!/bin/sh\necho 2\n" {
		t.Errorf("kept %q", got)
	}
	if err := lib.Install(ctx, s, scripted, first); !errors.Is(err, ErrChanged) {
		t.Errorf("a change made meanwhile was overwritten: %v", err)
	}
	check(t, lib.Install(ctx, s, must(Version(s)), first))
	if string(must(os.ReadFile(s.Path))) != foreign || !exists(s.Dir()+"/.git/HEAD") {
		t.Error("the first version did not come back byte for byte, or .git was lost")
	}
}

func TestFilesStayInsideTheSkill(t *testing.T) {
	lib, ctx, outside := library(t, map[string]string{"deploy": deploy}), t.Context(), t.TempDir()
	s := must(lib.Get(ctx, "deploy"))
	put(t, outside, "private", "mine")
	check(t, errors.Join(os.Symlink(outside, s.Dir()+"/dir"), os.Symlink(outside+"/private", s.Dir()+"/file")))
	for _, name := range []string{"../x", outside + "/private", "dir/private", "dir/new", "file", ".", "", ".git/config"} {
		_, readErr := ReadFile(s, name)
		_, _, writeErr := lib.Revise(s, func(r *Revision) error { return r.WriteFile(name, "x") })
		_, _, removeErr := lib.Revise(s, func(r *Revision) error { return r.RemoveFile(name) })
		if readErr == nil || writeErr == nil || removeErr == nil {
			t.Errorf("%q: %v, %v, %v", name, readErr, writeErr, removeErr)
		}
	}
	if len(must(os.ReadDir(outside))) != 1 || string(must(os.ReadFile(outside+"/private"))) != "mine" {
		t.Error("a file outside changed")
	}
	_, _, err := lib.Revise(s, func(r *Revision) error { return r.RemoveFile("./skill.md") })
	wantError(t, err, "cannot be without")
	_, _, err = lib.Revise(s, func(r *Revision) error { return r.WriteFile("x/../SKILL.md", "") })
	wantError(t, err, "needs instructions")
}

func TestArchiveNeverOverwrites(t *testing.T) {
	lib := library(t, nil)
	for range 3 {
		must(lib.Create(t.Context(), Draft{Category: "ops", Content: deploy}))
		must(lib.Archive(t.Context(), "deploy"))
	}
	archived := must(filepath.Glob(filepath.Join(lib.Root(), ArchiveDir, "deploy*", FileName)))
	if _, err := lib.Get(t.Context(), "deploy"); len(archived) != 3 || !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v, %v", archived, err)
	}
}

func TestVersion(t *testing.T) {
	lib := library(t, map[string]string{"a": deploy, "b": deploy})
	a, b := must(lib.Get(t.Context(), "a")), must(lib.Get(t.Context(), "b"))
	put(t, b.Dir(), "scripts/__pycache__/x.pyc", "x")
	if must(Version(a)) != must(Version(b)) {
		t.Error("the same files in another place have another version")
	}
	seen := map[string]bool{must(Version(a)): true}
	for i, change := range []func(){
		func() { put(t, a.Dir(), "scripts/x", "1") },
		func() { put(t, a.Dir(), "scripts/x", "2") },
		func() { check(t, os.Rename(a.Dir()+"/scripts/x", a.Dir()+"/scripts/y")) },
		func() { check(t, os.Symlink(".", a.Dir()+"/loop")) },
	} {
		change()
		if seen[must(Version(a))] = true; len(seen) != i+2 {
			t.Errorf("change %d kept the version", i)
		}
	}
	check(t, os.Truncate(a.Dir()+"/scripts/y", MaxFolderBytes+1))
	_, err := Version(a)
	wantError(t, err, "64 MiB")
}

func TestAnEditMendsAForeignNameAndKeepsItInUse(t *testing.T) {
	lib := library(t, map[string]string{"misc/tidy": source("Tidy Logs", "d", "b")})
	for _, content := range []string{"One.", source("other", "d", "Two.")} {
		s := must(revise(t, lib, "Tidy Logs", func(r *Revision) error { return r.Edit(Draft{Content: content}) }))
		if written := string(must(os.ReadFile(s.Path))); s.Name != "Tidy Logs" || !strings.HasPrefix(written, "---\nname: tidy\n") {
			t.Errorf("%s was written as\n%s", s.Name, written)
		}
	}
}

func TestHistoryHoldsNoSecretAndWritesNoMask(t *testing.T) {
	lib := library(t, map[string]string{"deploy": deploy + "Log in with hunter2.\n"})
	lib.Mask = func(s string) string { return strings.ReplaceAll(s, "hunter2", "[masked]") }
	patch := func(old string) (from, to string) {
		from, to, err := lib.Revise(must(lib.Get(t.Context(), "deploy")), func(r *Revision) error { return r.Patch(Replacement{Old: old, New: "X"}) })
		check(t, err)
		return from, to
	}
	s := must(lib.Get(t.Context(), "deploy"))
	first, reworded := patch("Log in")
	if body := must(lib.At(s, first)).Body + must(lib.At(s, reworded)).Body; strings.Contains(body, "hunter2") {
		t.Errorf("kept %q", body)
	}
	if err := lib.Install(t.Context(), s, first, reworded); !errors.Is(err, ErrHoldsSecret) {
		t.Errorf("got %v", err)
	}
	_, clean := patch("hunter2")
	check(t, lib.Install(t.Context(), s, first, clean))
}
