package app

import (
	"context"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/curate"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
)

// curatorFacts gathers what the curator's rules need. book may judge at a past time.
func (a *App) curatorFacts(ctx context.Context, book ledger.Ledger, progress Progress) ([]curate.Skill, error) {
	all, err := a.Library.List(ctx)
	if err != nil {
		return nil, err
	}
	records, err := book.Judge(all...)
	if err != nil {
		return nil, err
	}
	past, err := readPast(book, all)
	if err != nil {
		return nil, err
	}
	neededBy, err := a.jobsNeeding()
	if err != nil {
		return nil, err
	}
	skills := make([]curate.Skill, 0, len(records))
	for i, r := range records {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		progress("Reading skills", i+1, len(records))
		whole, err := r.Skill.Whole()
		if err != nil {
			continue // it has just gone
		}
		s := curate.Skill{Skill: whole, Owner: r.Owner, Tier: r.Tier, Recent: r.Recent, Pinned: r.Pinned, ReadOnly: whole.External(), NeededBy: neededBy(whole)}
		past.describe(&s, r.Version)
		skills = append(skills, s)
	}
	return skills, nil
}

// libraryPast is what the journal holds on the skills' lives, by their IDs.
type libraryPast struct {
	usage   map[string]ledger.Usage
	first   map[string]time.Time
	changes map[string][]journal.Entry
	former  map[string][]string // by name, the IDs that are no longer in the library
}

func readPast(book ledger.Ledger, live []skill.Skill) (past libraryPast, err error) {
	past = libraryPast{first: map[string]time.Time{}, changes: map[string][]journal.Entry{}, former: map[string][]string{}}
	if past.usage, err = book.Usage(); err != nil {
		return past, err
	}
	sightings, err := book.Store.Sightings()
	if err != nil {
		return past, err
	}
	isLive := map[string]bool{}
	for _, s := range live {
		isLive[s.ID] = true
	}
	for _, seen := range sightings {
		if first, ok := past.first[seen.ID]; !ok || seen.Time.Before(first) {
			past.first[seen.ID] = seen.Time
		}
		if !isLive[seen.ID] {
			past.former[seen.Name] = append(past.former[seen.Name], seen.ID)
		}
	}
	changes, err := book.Store.SkillChanges()
	for _, entry := range changes {
		id := entry.Body.(*journal.SkillChange).ID
		past.changes[id] = append(past.changes[id], entry)
	}
	return past, err
}

// describe fills in a skill's dates and use. One that was moved to another folder keeps its use.
func (p libraryPast) describe(s *curate.Skill, version string) {
	for _, id := range append(slices.Clip(p.former[s.Name]), s.ID) {
		use := p.usage[id]
		s.Offers, s.Loads = s.Offers+use.Offers, s.Loads+use.Loads
		if use.LastLoad.After(s.LastLoad) {
			s.LastLoad = use.LastLoad
		}
	}
	s.Touched = time.Now()
	if info, err := os.Stat(s.Path); err == nil && info.ModTime().Before(s.Touched) {
		s.Touched = info.ModTime()
	}
	if s.Born = p.first[s.ID]; s.Born.IsZero() || s.Touched.Before(s.Born) {
		s.Born = s.Touched
	}
	archived := false
	for _, entry := range p.changes[s.ID] {
		change := entry.Body.(*journal.SkillChange)
		switch change.Change {
		case journal.ChangeProposed, journal.ChangeDeclined:
			continue
		case journal.ChangeCreated, journal.ChangeInstalled:
			s.Born, s.Revived = entry.Time, time.Time{}
		case journal.ChangeRestored, journal.ChangeSeen:
			if archived || change.Change == journal.ChangeRestored {
				s.Revived = entry.Time
			}
		}
		if archived = change.Change == journal.ChangeArchived; change.Version == version && change.Change != journal.ChangeSeen {
			s.Touched = entry.Time
		}
	}
	var folder unix.Stat_t
	if archived && unix.Stat(s.Dir(), &folder) == nil { // someone moved it back
		s.Revived = time.Unix(folder.Ctim.Unix())
	}
}
