package ledger

import (
	"context"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
)

// Install adds someone else's skill, and records where it came from.
func (l Ledger) Install(ctx context.Context, foreign skill.Skill, category string, origin journal.SkillOrigin, basis Basis) (skill.Skill, error) {
	version, err := l.Library.Keep(foreign)
	if err != nil {
		return skill.Skill{}, err
	}
	s, err := l.Library.Adopt(ctx, foreign, category)
	if err != nil {
		return s, err
	}
	origin.SkillRef = Ref(s, version)
	return s, l.Store.AppendToHome(basis.change(journal.ChangeInstalled, s, "", version), &origin)
}

// Update puts foreign's files in place of a skill's, if its live version is still from.
func (l Ledger) Update(ctx context.Context, s skill.Skill, from string, foreign skill.Skill, origin journal.SkillOrigin, basis Basis) (skill.Skill, error) {
	record, err := l.Open(s)
	if err != nil {
		return s, err
	} else if record.Version != from {
		return s, skill.ErrChanged
	}
	to, err := l.Library.Keep(foreign)
	if err != nil {
		return s, err
	}
	if err := l.Library.Install(ctx, s, from, to); err != nil {
		return s, err
	}
	if to == from && record.Made != nil { // only its cases or signatures are new, and a rollback must still lead back
		from = record.Made.Parent
	}
	if s, err = l.Library.Get(ctx, s.ID); err != nil {
		return s, err
	}
	origin.SkillRef = Ref(s, to)
	return s, l.Store.AppendToHome(basis.change(journal.ChangeInstalled, s, from, to), &origin)
}

// Origins returns each installation of a skill, oldest first. One that was not installed has none.
func (l Ledger) Origins(s skill.Skill) (origins []*journal.SkillOrigin, err error) {
	facts, err := l.Store.About(journal.SkillTopic(s.Name))
	for _, entry := range facts {
		switch fact := entry.Body.(type) {
		case *journal.SkillOrigin:
			if fact.ID == s.ID {
				origins = append(origins, fact)
			}
		case *journal.SkillChange:
			if fact.ID == s.ID && fact.Change == journal.ChangeCreated {
				origins = nil // another skill has taken its place
			}
		}
	}
	return origins, err
}
