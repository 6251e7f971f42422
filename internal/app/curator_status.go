package app

import (
	"context"
	"errors"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/curate"
)

// CuratorStatus is what the curator has done, and what waits for the user.
type CuratorStatus struct {
	LastRun   *time.Time          `json:"last_run"`
	NextRun   *time.Time          `json:"next_run"` // at the earliest
	DaysOfUse int                 `json:"days_of_use"`
	Marked    map[string][]string `json:"marked"`    // by state
	Suggested []string            `json:"suggested"` // for the archive
	Merges    []Merge             `json:"merges"`
	Archive   []string            `json:"archive"`
	Pins      []string            `json:"pins"`
	Runs      []CuratorRun        `json:"runs"` // that changed something
}

// CuratorRun is a run or an apply that can be rolled back.
type CuratorRun struct {
	Number     int64        `json:"number"`
	Time       time.Time    `json:"time"`
	Deed       journal.Deed `json:"deed"`
	Archived   int          `json:"archived"`
	Merges     int          `json:"merges"`
	RolledBack bool         `json:"rolled_back"`
}

// CuratorStatus reads the curator's record. It applies no rule.
func (a *App) CuratorStatus(ctx context.Context) (CuratorStatus, error) {
	status := CuratorStatus{Marked: map[string][]string{}, Suggested: []string{}, Archive: []string{}, Pins: []string{}, Runs: []CuratorRun{}}
	log, logErr := a.Store.About(journal.TopicCurations)
	open, openErr := a.suggestions(ctx, log)
	archived, archiveErr := a.archivedSkills(ctx)
	pins, pinsErr := a.Ledger().Pins()
	uses, usesErr := a.Store.Uses()
	next, nextErr := a.nextCuration()
	if err := errors.Join(logErr, openErr, archiveErr, pinsErr, usesErr, nextErr); err != nil {
		return status, err
	}
	status.Pins, status.DaysOfUse = append(status.Pins, pins...), curate.NewCalendar(uses, a.Store.Now()).Days()
	if !next.IsZero() {
		status.NextRun = &next
	}
	for _, c := range archived {
		status.Archive = append(status.Archive, c.ID)
	}
	for _, mark := range open.marks {
		if status.Marked[mark.State] = append(status.Marked[mark.State], mark.Skill.ID); mark.Suggested {
			status.Suggested = append(status.Suggested, mark.Skill.ID)
		}
	}
	waiting := noChanges()
	for _, p := range open.merges {
		waiting.note(journal.CuratorStep{Skill: p.SkillRef, Absorbs: p.Wanted.Absorbs}, nil)
	}
	status.Merges = waiting.Merges
	for _, entry := range log {
		curation, planned := entry.Body.(*journal.Curation), noChanges()
		if curation.Deed == journal.DeedRun {
			status.LastRun = &entry.Time
		}
		for _, step := range curation.Steps {
			planned.note(step, nil)
		}
		if len(curation.Steps) > 0 {
			status.Runs = append(status.Runs, CuratorRun{entry.Seq, entry.Time, curation.Deed, len(planned.Archived), len(planned.Merges), isUndone(entry, log)})
		}
	}
	return status, nil
}
