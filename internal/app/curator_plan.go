package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/curate"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
)

// A run proposes only as much as a person would read. The rest waits for the next.
const (
	mostMerges   = 10
	mostAbsorbed = 4
)

// planRun turns the rules' decisions into steps and marks.
func (a *App) planRun(run *journal.Curation, skills []curate.Skill, report *CuratorReport) error {
	for i, d := range report.Skills {
		switch s := skills[i].Skill; {
		case d.Action == curate.Archive:
			run.Steps = append(run.Steps, journal.CuratorStep{Skill: liveRef(s), Reason: d.Reason})
		case d.State == curate.Idle || d.State == curate.Candidate || d.State == curate.Review:
			run.Marks = append(run.Marks, journal.CuratorMark{Skill: liveRef(s), State: string(d.State), Suggested: d.Action == curate.Suggest})
		}
	}
	changes, err := a.Store.SkillChanges()
	if err != nil {
		return err
	}
	refOf := func(id string) journal.SkillRef {
		return liveRef(skills[slices.IndexFunc(skills, func(s curate.Skill) bool { return s.ID == id })].Skill)
	}
	var merges []journal.CuratorStep
	for i, d := range report.Duplicates {
		at := slices.IndexFunc(merges, func(m journal.CuratorStep) bool { return m.Skill.ID == d.Of })
		if !d.Merge || at < 0 && len(merges) == mostMerges || at >= 0 && len(merges[at].Absorbs) == mostAbsorbed {
			continue
		}
		keeper, absorbed := refOf(d.Of), refOf(d.ID)
		if slices.ContainsFunc(changes, func(e journal.Entry) bool { return proposedMerge(e.Body.(*journal.SkillChange), keeper, absorbed) }) {
			report.Duplicates[i].Reason += "; a merge has been proposed before"
			continue
		}
		if at < 0 {
			at, merges = len(merges), append(merges, journal.CuratorStep{Skill: keeper, Reason: fmt.Sprintf("it and %s are %s", d.ID, d.Reason)})
		}
		merges[at].Absorbs = append(merges[at].Absorbs, absorbed)
	}
	run.Steps = append(run.Steps, merges...)
	return nil
}

// proposedMerge reports whether a change proposed to join two versions, either way round.
func proposedMerge(c *journal.SkillChange, a, b journal.SkillRef) bool {
	return c.Change == journal.ChangeProposed &&
		(c.ID == a.ID && c.Parent == a.Version && slices.Contains(c.Absorbs, b) || c.ID == b.ID && c.Parent == b.Version && slices.Contains(c.Absorbs, a))
}

func liveRef(s skill.Skill) journal.SkillRef {
	version, _ := skill.Version(s) // the snapshot says what is wrong with a folder that has none
	return ledger.Ref(s, version)
}

func (a *App) proposeMerge(ctx context.Context, keeper skill.Skill, basis ledger.Basis) (err error) {
	if keeper, err = keeper.Whole(); err != nil {
		return err
	}
	absorbed := make([]skill.Skill, len(basis.Absorbs))
	for i, ref := range basis.Absorbs {
		if absorbed[i], err = a.Library.Get(ctx, ref.ID); err != nil {
			return err
		}
	}
	_, err = a.Ledger().Propose(keeper, curate.Merge(keeper, absorbed), basis)
	return err
}

// suggestions are what waits for the user since the last run.
type suggestions struct {
	marks  []journal.CuratorMark
	merges []ledger.Proposal
}

// suggestions leaves out what has since been loaded, pinned, changed, removed or restored.
func (a *App) suggestions(ctx context.Context, log []journal.Entry) (open suggestions, err error) {
	book := a.Ledger()
	if open.merges, err = book.Proposals(ctx); err != nil {
		return open, err
	}
	all, listErr := a.Library.List(ctx)
	pins, pinsErr := book.Pins()
	usage, usageErr := book.Usage()
	changes, changesErr := a.Store.SkillChanges()
	if err := errors.Join(listErr, pinsErr, usageErr, changesErr); err != nil {
		return open, err
	}
	restored := map[string]int64{}
	for _, entry := range changes {
		if change := entry.Body.(*journal.SkillChange); change.Change == journal.ChangeRestored {
			restored[change.ID] = entry.Seq
		}
	}
	live := byID(all)
	stands := func(ref journal.SkillRef) bool {
		s, ok := live[ref.ID]
		return ok && !pins.Cover(s) && liveRef(s) == ref
	}
	open.merges = slices.DeleteFunc(open.merges, func(p ledger.Proposal) bool {
		return p.Wanted.By != journal.ByCurator || len(p.Wanted.Absorbs) == 0 || p.Pinned ||
			slices.ContainsFunc(p.Wanted.Absorbs, func(ref journal.SkillRef) bool { return !stands(ref) })
	})
	for _, entry := range slices.Backward(log) {
		if run := entry.Body.(*journal.Curation); run.Deed == journal.DeedRun && !isUndone(entry, log) {
			open.marks = slices.DeleteFunc(slices.Clone(run.Marks), func(m journal.CuratorMark) bool {
				return usage[m.Skill.ID].LastLoad.After(entry.Time) || restored[m.Skill.ID] > entry.Seq || !stands(m.Skill)
			})
			break
		}
	}
	return open, nil
}

// ApplySuggestions archives what the curator suggested: all, or those named. Only by name does it
// archive a skill that was just marked, or accept a merge, since likeness of words can mislead.
func (a *App) ApplySuggestions(ctx context.Context, names []string, progress Progress) (CuratorChanges, error) {
	changes := noChanges()
	release, err := a.claimCurator()
	if err != nil {
		return changes, err
	}
	defer release()
	log, err := a.Store.About(journal.TopicCurations)
	if err != nil {
		return changes, err
	}
	open, err := a.suggestions(ctx, log)
	if err != nil {
		return changes, err
	}
	plan, err := open.plan(names)
	if len(names) == 0 {
		changes.Waiting = open.mergesLeftBy(plan)
	}
	if err != nil || len(plan.Steps) == 0 {
		return changes, err
	}
	err = a.carryOut(ctx, plan, &changes, progress, func(s skill.Skill, step journal.CuratorStep) error {
		if i := slices.IndexFunc(open.merges, func(p ledger.Proposal) bool { return p.ID == s.ID && slices.Equal(p.Wanted.Absorbs, step.Absorbs) }); i >= 0 {
			return a.Decide(ctx, open.merges[i], true)
		}
		_, err := a.Ledger().Archive(ctx, s, ledger.Basis{By: journal.ByUser, Reason: step.Reason})
		return err
	})
	return changes, err
}

func (open suggestions) mergesLeftBy(plan *journal.Curation) []Merge {
	var left CuratorChanges
	for _, p := range open.merges {
		if !slices.ContainsFunc(plan.Steps, func(s journal.CuratorStep) bool {
			return s.Skill.ID == p.ID || slices.Contains(p.Wanted.Absorbs, s.Skill)
		}) {
			left.note(journal.CuratorStep{Skill: p.SkillRef, Absorbs: p.Wanted.Absorbs}, nil)
		}
	}
	return left.Merges
}

// plan gives each skill one step. Where a skill is both unused and part of a merge, it is archived.
func (open suggestions) plan(names []string) (*journal.Curation, error) {
	plan, unmatched, taken := &journal.Curation{Deed: journal.DeedApply}, slices.Clone(names), map[string]bool{}
	named := func(ref journal.SkillRef) bool {
		fits := func(name string) bool { return ledger.Pins{name}.Cover(skill.Skill{Name: ref.Name, ID: ref.ID}) }
		unmatched = slices.DeleteFunc(unmatched, fits)
		return slices.ContainsFunc(names, fits)
	}
	add := func(step journal.CuratorStep) {
		involved := append(slices.Clip(step.Absorbs), step.Skill)
		if !slices.ContainsFunc(involved, func(ref journal.SkillRef) bool { return taken[ref.ID] }) {
			plan.Steps = append(plan.Steps, step)
			for _, ref := range involved {
				taken[ref.ID] = true
			}
		}
	}
	for _, mark := range open.marks {
		if named(mark.Skill) || len(names) == 0 && mark.Suggested {
			add(journal.CuratorStep{Skill: mark.Skill, Reason: "the curator found it unused"})
		}
	}
	for _, p := range open.merges {
		if named(p.SkillRef) {
			add(journal.CuratorStep{Skill: p.SkillRef, Absorbs: p.Wanted.Absorbs, Reason: p.Wanted.Reason})
		}
	}
	if len(unmatched) > 0 {
		return nil, Usagef("`assay curator status` lists what waits.", "the curator has no suggestion for %q", unmatched[0])
	}
	return plan, nil
}
