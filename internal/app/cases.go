package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/snapshot"
)

// Case is a task that trials can replay.
type Case = cases.Case

// CaseProblem is a folder that cannot be used as a case.
type CaseProblem = cases.Problem

const caseAdvice = "A case is a folder with a case.toml that sets task and check, and its files in files/."

// Cases is the folder of the cases that were added.
func (h Home) Cases() string { return h.join("cases") }

// shelf first learns the vault's secrets, which no case may hold.
func (a *App) shelf() (cases.Shelf, error) {
	err := a.Home.unlock()
	return cases.Shelf{Dir: a.Home.Cases(), Store: a.Store, Snapshots: a.snapshots(), Maker: a.scratchMaker()}, err
}

// Cases lists the cases, and the folders that should be cases and are not.
func (a *App) Cases(ctx context.Context) ([]Case, []CaseProblem, error) {
	shelf, err := a.shelf()
	if err != nil {
		return nil, nil, err
	}
	return shelf.List(ctx)
}

func (a *App) findCase(ctx context.Context, name string) (shelf cases.Shelf, c Case, err error) {
	if shelf, err = a.shelf(); err == nil {
		c, err = shelf.Find(ctx, name)
	}
	if errors.Is(err, cases.ErrNotFound) {
		err = Usagef("`assay cases list` shows the ids.", "%v", err)
	}
	return shelf, c, err
}

// CaseFiles is a case with the names of its files.
type CaseFiles struct {
	Case
	Files []string `json:"files"`
}

// ShowCase returns the case that the user named.
func (a *App) ShowCase(ctx context.Context, name string) (CaseFiles, error) {
	_, c, err := a.findCase(ctx, name)
	if err != nil {
		return CaseFiles{}, err
	}
	shown := CaseFiles{c, []string{}}
	err = c.Start(ctx, func(f snapshot.File) error {
		if !f.LeftOut && !f.Mode.IsDir() {
			shown.Files = append(shown.Files, f.Path)
		}
		return nil
	})
	return shown, err
}

// CopiedCase is a case that was added or exported.
type CopiedCase struct {
	Case
	Known   bool     `json:"known,omitempty"`   // it was there already
	Omitted []string `json:"omitted,omitempty"` // the files that were left out for their secrets
}

// AddCases adds the case in a folder, or else each case in its subfolders.
func (a *App) AddCases(ctx context.Context, dir string) (added []CopiedCase, problems []CaseProblem, err error) {
	shelf, err := a.shelf()
	if err != nil {
		return nil, nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, []CaseProblem{{Path: dir, Reason: "it is not a folder. " + caseAdvice}}, nil //nolint:nilerr // it is the problem
	}
	c, err := cases.Read(ctx, shelf.Maker, dir)
	all := []Case{c}
	if err != nil {
		all, problems = nil, []CaseProblem{{Path: dir, Reason: err.Error()}}
		nested, _ := filepath.Glob(filepath.Join(dir, "*", cases.FileName))
		if _, missing := os.Lstat(filepath.Join(dir, cases.FileName)); missing != nil && len(nested) == 0 {
			problems[0].Reason += ". " + caseAdvice
		} else if missing != nil {
			if all, problems, err = cases.ReadAll(ctx, shelf.Maker, dir); err != nil {
				return nil, nil, err
			}
		}
	}
	for _, c := range all {
		omitted, err := shelf.Add(ctx, c)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return added, problems, a.Home.explain(err)
		}
		added = append(added, CopiedCase{c, err != nil, omitted})
	}
	return added, problems, nil
}

// ExportCase writes a case to a new folder.
func (a *App) ExportCase(ctx context.Context, name, dir string) (CopiedCase, error) {
	shelf, c, err := a.findCase(ctx, name)
	if err != nil {
		return CopiedCase{}, err
	}
	c.Path = filepath.Clean(dir)
	omitted, err := cases.Write(ctx, shelf.Maker, c, c.Path)
	if errors.Is(err, fs.ErrExist) {
		err = Usagef("Name a folder that does not exist yet.", "%s is there already", dir)
	} else if err != nil {
		err = fmt.Errorf("cannot export the case: %w", err)
	}
	return CopiedCase{Case: c, Omitted: omitted}, err
}

// RemoveCase removes a case.
func (a *App) RemoveCase(ctx context.Context, name string) (Case, error) {
	shelf, c, err := a.findCase(ctx, name)
	if err != nil {
		return c, err
	}
	return c, shelf.Remove(ctx, c.ID)
}
