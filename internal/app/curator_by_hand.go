package app

import (
	"context"
	"fmt"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/trust"
)

// namedSkills finds them all before anything is done to one.
func (a *App) namedSkills(ctx context.Context, names []string) (skills []skill.Skill, err error) {
	seen := map[string]bool{}
	for _, name := range names {
		s, err := a.Skill(ctx, name)
		if err != nil {
			return nil, err
		}
		if !seen[s.ID] {
			skills, seen[s.ID] = append(skills, s), true
		}
	}
	return skills, nil
}

// ArchiveSkills moves skills to the archive, whatever the curator's rules say.
func (a *App) ArchiveSkills(ctx context.Context, names []string) (CuratorChanges, error) {
	done := noChanges()
	skills, err := a.namedSkills(ctx, names)
	for _, s := range skills {
		if _, err := a.RemoveSkill(ctx, s); err != nil {
			done.Skipped = append(done.Skipped, fmt.Sprintf("%s: %v", s.ID, err))
		} else {
			done.Archived = append(done.Archived, s.ID)
		}
	}
	return done, err
}

// AdoptSkills hands skills of the user's to the agent, which may then edit and retire them as its own.
func (a *App) AdoptSkills(ctx context.Context, names []string) ([]SkillInfo, error) {
	skills, err := a.namedSkills(ctx, names)
	if err != nil {
		return nil, err
	}
	var changes []journal.Body
	for _, s := range skills {
		record, err := a.Ledger().Open(s)
		switch {
		case err != nil:
			return nil, err
		case s.External() || record.Owner == trust.OwnerBundled || record.Owner == trust.OwnerInstalled:
			return nil, Usagef("Nothing was changed.", "%s is kept up to date from elsewhere, so it cannot be the agent's", s.Ref)
		case record.Owner != trust.OwnerAgent:
			changes = append(changes, &journal.SkillChange{SkillRef: ledger.Ref(s, record.Version), Change: journal.ChangeAdopted, By: journal.ByUser})
		}
	}
	if len(changes) > 0 {
		if err := a.Store.AppendToHome(changes...); err != nil {
			return nil, err
		}
	}
	return a.Describe(skills...)
}

// LibraryLog returns the latest changes to any skill, oldest first.
func (a *App) LibraryLog(limit int) ([]SkillChange, error) {
	entries, err := a.Store.SkillChanges()
	log := []SkillChange{}
	for _, entry := range entries[max(len(entries)-limit, 0):] {
		log = append(log, SkillChange{Time: entry.Time, SkillChange: entry.Body.(*journal.SkillChange)})
	}
	return log, err
}
