package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/curate"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
)

// Progress is told how far a long job has come.
type Progress func(what string, done, total int)

func noProgress(string, int, int) {}

// CuratorDecision is the word of the curator's rules on one skill.
type CuratorDecision = curate.Decision

// CuratorReport is what the curator's rules found, and what came of it.
type CuratorReport struct {
	curate.Report
	CuratorChanges
	DryRun bool `json:"dry_run"`
}

// CuratorChanges is what a deed of the curator did, or in a dry run would do.
type CuratorChanges struct {
	Number   int64    `json:"number,omitempty"` // for rollback
	Archived []string `json:"archived"`
	Merges   []Merge  `json:"merges"` // proposed by a run, landed by apply, taken back by rollback
	Restored []string `json:"restored"`
	Skipped  []string `json:"skipped"`           // each with its cause
	Waiting  []Merge  `json:"waiting,omitempty"` // merges that an apply left, because they were not named
}

// Merge is skills that are folded into one.
type Merge struct {
	Into    string   `json:"into"`
	Absorbs []string `json:"absorbs"`
}

func noChanges() CuratorChanges {
	return CuratorChanges{Archived: []string{}, Merges: []Merge{}, Restored: []string{}, Skipped: []string{}}
}

func (c *CuratorChanges) note(step journal.CuratorStep, err error) {
	switch merge := (Merge{Into: step.Skill.ID}); {
	case err != nil:
		c.Skipped = append(c.Skipped, step.Skill.ID+": "+err.Error())
	case len(step.Absorbs) == 0:
		c.Archived = append(c.Archived, step.Skill.ID)
	default:
		for _, absorbed := range step.Absorbs {
			merge.Absorbs = append(merge.Absorbs, absorbed.ID)
		}
		c.Merges = append(c.Merges, merge)
	}
}

// claimCurator keeps two curators from working at once.
func (a *App) claimCurator() (release func(), err error) {
	if release, err = a.Store.Claim("curator"); errors.Is(err, journal.ErrClaimed) {
		err = &Problem{Cause: "the curator is at work in another process", Advice: "Try again when it has finished."}
	}
	return release, err
}

// Curate runs the curator. asOf, if not zero, is the time to judge at. A past one is always a dry run.
func (a *App) Curate(ctx context.Context, asOf time.Time, dryRun bool, progress Progress) (CuratorReport, error) {
	release, err := a.claimCurator()
	if err != nil {
		return CuratorReport{}, err
	}
	defer release()
	return a.curate(ctx, asOf, dryRun, progress)
}

func (a *App) curate(ctx context.Context, asOf time.Time, dryRun bool, progress Progress) (CuratorReport, error) {
	uses, err := a.Store.Uses()
	if err != nil {
		return CuratorReport{}, err
	}
	book, now := a.Ledger(), a.Store.Now()
	calendar, run := curate.NewCalendar(uses, now), &journal.Curation{Deed: journal.DeedRun}
	switch {
	case asOf.IsZero(), asOf.Local().Format(time.DateOnly) == now.Local().Format(time.DateOnly):
	case asOf.After(now):
		calendar, run.AsOf = calendar.Ahead(asOf), asOf
	default:
		calendar, book.AsOf, dryRun = curate.NewCalendar(uses, asOf), asOf, true
	}
	skills, err := a.curatorFacts(ctx, book, progress)
	if err != nil {
		return CuratorReport{}, err
	}
	report := CuratorReport{Report: curate.Judge(skills, calendar), CuratorChanges: noChanges(), DryRun: dryRun}
	if err := a.planRun(run, skills, &report); err != nil || dryRun {
		for _, step := range run.Steps {
			report.note(step, nil)
		}
		return report, err
	}
	err = a.carryOut(ctx, run, &report.CuratorChanges, progress, func(s skill.Skill, step journal.CuratorStep) error {
		basis := ledger.Basis{By: journal.ByCurator, Reason: step.Reason, Absorbs: step.Absorbs}
		if len(step.Absorbs) > 0 {
			return a.proposeMerge(ctx, s, basis)
		}
		change, err := book.Archive(ctx, s, basis)
		if err == nil && change.Change != journal.ChangeArchived {
			err = errors.New("it is no longer the curator's to archive, so that is now a proposal")
		}
		return err
	})
	return report, err
}

// carryOut takes the snapshot, records the plan, and only then does its steps.
// A step that cannot be done stops no other.
func (a *App) carryOut(ctx context.Context, plan *journal.Curation, changes *CuratorChanges, progress Progress, do func(skill.Skill, journal.CuratorStep) error) error {
	all, err := a.Library.List(ctx)
	if err != nil {
		return err
	}
	live := byID(all)
	plan.Steps = slices.DeleteFunc(plan.Steps, func(step journal.CuratorStep) bool {
		err := a.snapshotSkills(live, append(slices.Clip(step.Absorbs), step.Skill))
		if err != nil {
			changes.note(step, err)
		}
		return err != nil
	})
	if changes.Number, err = a.recordCuration(plan); err != nil {
		return err
	}
	for i, step := range plan.Steps {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		changes.note(step, do(live[step.Skill.ID], step))
		progress("Changing skills", i+1, len(plan.Steps))
	}
	return nil
}

func (a *App) snapshotSkills(live map[string]skill.Skill, refs []journal.SkillRef) error {
	for _, ref := range refs {
		s, ok := live[ref.ID]
		if !ok {
			return fmt.Errorf("%s is no longer in the library", ref.ID)
		}
		if version, err := a.Library.Keep(s); err != nil {
			return fmt.Errorf("no snapshot could be taken: %w", err)
		} else if version != ref.Version {
			return skill.ErrChanged
		}
	}
	return nil
}

func (a *App) recordCuration(curation *journal.Curation) (number int64, err error) {
	if err := a.Store.AppendToHome(curation); err != nil {
		return 0, err
	}
	last, err := a.Store.Latest(journal.TopicCurations, 1)
	if err != nil {
		return 0, err
	}
	return last[0].Seq, nil
}

func byID(skills []skill.Skill) map[string]skill.Skill {
	found := make(map[string]skill.Skill, len(skills))
	for _, s := range skills {
		found[s.ID] = s
	}
	return found
}
