package skill

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func extra(t *testing.T, skills map[string]string) Source {
	project := t.TempDir()
	for id, content := range skills {
		put(t, project, ".claude/skills/"+id+"/"+FileName, content)
	}
	return Source{Dir: filepath.Join(project, ".claude/skills"), Project: project}
}

func TestExtraFoldersAreReadAndNeverWritten(t *testing.T) {
	lib, ctx := library(t, map[string]string{"web/deploy": deploy}), t.Context()
	other := extra(t, map[string]string{"deploy": deploy, "ops/tidy": source("tidy", "d", "b")})
	lib.SetExtra([]Source{other})
	for _, s := range must(lib.List(ctx)) {
		if got := must(lib.Get(ctx, s.Ref)); got.Path != s.Path || got.ID != s.ID || s.External() != strings.HasPrefix(s.Path, other.Dir) {
			t.Errorf("%s leads to %+v, not to %+v", s.Ref, got, s)
		}
	}
	_, err := lib.Get(ctx, "deploy")
	wantError(t, err, other.Label()+"/deploy, web/deploy")

	s := must(lib.Get(ctx, "tidy"))
	if s.ID != other.Label()+"/ops/tidy" || s.Category != "ops" || !strings.HasPrefix(s.ID, "@claude-") {
		t.Errorf("got %+v", s)
	}
	from, to, err := lib.Revise(s, func(r *Revision) error { return r.Edit(Draft{Content: "New."}) })
	check(t, err)
	_, archiving := lib.Archive(ctx, "tidy")
	if !errors.Is(lib.Install(ctx, s, from, to), ErrReadOnly) || !errors.Is(archiving, ErrReadOnly) || must(Version(s)) != from || len(must(os.ReadDir(other.Dir))) != 2 {
		t.Error("an extra folder was written")
	}
}

func TestOnlyWhatChangedIsReadAgain(t *testing.T) {
	many := map[string]string{}
	for i := range 20 {
		many[fmt.Sprint("s", i)] = deploy
	}
	root, index := library(t, many).Root(), t.TempDir()
	a, b := extra(t, map[string]string{"a": deploy}), extra(t, map[string]string{"b": deploy, "c": deploy})
	step := func(what string, project Source, skills, wantReads int) {
		time.Sleep(settleTime)
		reads := 0
		lib := counting(root, index, &reads)
		lib.SetExtra([]Source{project})
		if found := must(lib.Search(t.Context(), "deploy", 0)); len(found) != skills || reads != wantReads {
			t.Errorf("%s: %d skills after %d reads", what, len(found), reads)
		}
	}
	step("first project", a, 21, 21)
	step("second project", b, 22, 2)
	step("back to the first", a, 21, 0)
	put(t, root, "s3/"+FileName, deploy)
	step("one edit", b, 22, 1)
	check(t, os.RemoveAll(root+"/s4"))
	step("one removal", b, 21, 0)
}

func TestExtraFoldersThatOverlapOrAreMissing(t *testing.T) {
	lib := library(t, map[string]string{"deploy": deploy})
	first, linked := Source{Dir: extra(t, map[string]string{"tidy": source("tidy", "d", "b")}).Dir}, Source{Dir: t.TempDir()}
	check(t, os.Symlink(first.Dir+"/tidy", linked.Dir+"/tidy"))
	lib.SetExtra([]Source{{Dir: lib.Root()}, first, linked, first, {Dir: first.Dir + "/gone"}, {Dir: first.Dir + "/tidy/" + FileName}})
	skills, problems := must(lib.List(t.Context())), lib.KnownProblems()
	if len(skills) != 2 || len(problems) != 2 || !strings.Contains(problems[0].Reason, "no such folder") || !strings.Contains(problems[1].Reason, "not a directory") {
		t.Errorf("got %+v and %v", skills, problems)
	}
}

func TestAProjectsLinksStayInTheProject(t *testing.T) {
	lib, project, outside := library(t, nil), extra(t, map[string]string{"file/x": deploy}), t.TempDir()
	put(t, outside, FileName, deploy)
	put(t, project.Project, "shared/inside/"+FileName, source("inside", "d", "b"))
	check(t, errors.Join(os.Symlink(outside, project.Dir+"/folder"), os.Symlink(outside+"/"+FileName, project.Dir+"/file/"+FileName),
		os.Symlink("../../shared/inside", project.Dir+"/inside")))
	lib.SetExtra([]Source{project})
	if skills := must(lib.List(t.Context())); len(skills) != 1 || skills[0].Name != "inside" || len(lib.KnownProblems()) != 2 {
		t.Errorf("got %+v and %v", skills, lib.KnownProblems())
	}
}

func TestAHugeFolderIsNamedAndStillLoads(t *testing.T) {
	lib := library(t, map[string]string{"deploy": deploy})
	put(t, lib.Root(), "deploy/data", "")
	check(t, os.Truncate(lib.Root()+"/deploy/data", MaxFolderBytes+1))
	time.Sleep(settleTime)
	must(lib.Get(t.Context(), "deploy"))
	if known := lib.KnownProblems(); len(known) != 1 || !known[0].Usable || !strings.Contains(known[0].Reason, "64 MiB") {
		t.Errorf("got %v", known)
	}
	check(t, os.Remove(lib.Root()+"/deploy/data"))
	if problems := append(must(lib.Problems(t.Context())), lib.KnownProblems()...); len(problems) > 0 {
		t.Errorf("once mended: %v", problems)
	}
}
