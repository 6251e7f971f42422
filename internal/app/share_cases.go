package app

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/share"
)

// fittedMark stands in a packed case for the conversation that it came from,
// if the skill was learned from it. So it cannot speak for the skill elsewhere either.
const fittedMark = "fitted"

// SharedCase is a case that travels with a skill.
type SharedCase struct {
	ID       string `json:"id"`
	Task     string `json:"task"`
	Check    string `json:"check"`
	Fitted   bool   `json:"fitted"`   // the skill was learned from it
	Accepted bool   `json:"accepted"` // it is among the user's cases, so trials run it
}

// sharedCases is where an installed skill's cases are kept, out of the reach of trials.
func (h Home) sharedCases(hash string) string {
	return h.join("shared-cases", filepath.Base(strings.TrimPrefix(hash, share.HashPrefix)))
}

func shareCases(ctx context.Context, shelf cases.Shelf, all []Case) ([]SharedCase, error) {
	shared := []SharedCase{}
	if len(all) == 0 {
		return shared, nil
	}
	own, _, err := shelf.List(ctx)
	for _, c := range all {
		shared = append(shared, SharedCase{c.ID, c.Task, c.Check, c.From == fittedMark, slices.ContainsFunc(own, func(o Case) bool { return o.ID == c.ID })})
	}
	return shared, err
}

func (a *App) casesThatCameWith(ctx context.Context, s skill.Skill) (shelf cases.Shelf, all []Case, err error) {
	origins, err := a.Ledger().Origins(s)
	if err != nil || len(origins) == 0 {
		return shelf, nil, err
	}
	if shelf, err = a.shelf(); err == nil {
		all, _, err = cases.ReadAll(ctx, shelf.Maker, a.Home.sharedCases(origins[len(origins)-1].Hash)) // the bad ones were named at install
	}
	return shelf, all, err
}

// WaitingCases returns the cases that came with a skill and whose checks have not been accepted.
func (a *App) WaitingCases(ctx context.Context, s skill.Skill) ([]SharedCase, error) {
	shelf, all, err := a.casesThatCameWith(ctx, s)
	if err != nil {
		return nil, err
	}
	shared, err := shareCases(ctx, shelf, all)
	return slices.DeleteFunc(shared, func(c SharedCase) bool { return c.Accepted }), err
}

// AcceptCases lets trials run the cases that the user has been shown, and marks them so.
func (a *App) AcceptCases(ctx context.Context, s skill.Skill, shown []SharedCase) error {
	shelf, all, err := a.casesThatCameWith(ctx, s)
	if err != nil {
		return err
	}
	for _, c := range all {
		i := slices.IndexFunc(shown, func(one SharedCase) bool { return one.ID == c.ID && !one.Accepted })
		if i < 0 {
			continue
		}
		if c.Skills = []string{s.Name}; c.From != fittedMark { // it may not claim to be for the user's other skills
			c.From = ""
		}
		if _, err := shelf.Add(ctx, c); err != nil && !errors.Is(err, fs.ErrExist) {
			return a.Home.explain(err)
		}
		shown[i].Accepted = true
	}
	return nil
}
