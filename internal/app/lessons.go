package app

import (
	"context"
	"slices"
	"strconv"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/trust"
)

// Lesson is something that happened to a skill, and the way to take it back.
type Lesson struct {
	Skill   skill.Skill
	What    string // such as "learned" or "now recommended"
	Diff    string // of a change
	Undoing string // what UndoLesson does

	version string // of the skill, as it was shown
	undo    func(context.Context) error
}

// UndoLesson takes a lesson back, unless the skill has changed since it was listed.
func (a *App) UndoLesson(ctx context.Context, lesson Lesson) error {
	if _, err := a.skillAsShown(ctx, lesson.Skill.ID, lesson.version); err != nil {
		return err
	}
	return lesson.undo(ctx)
}

// skillAsShown refuses a skill whose files are no longer those that the user is deciding on.
func (a *App) skillAsShown(ctx context.Context, id, shown string) (skill.Skill, error) {
	s, version, err := a.LiveVersion(ctx, id)
	if err == nil && version != shown {
		err = Usagef("Read it again, and then decide.", "%s has changed since it was shown", s.Ref)
	}
	return s, err
}

// Lessons returns what has happened to the live skills since an entry of the journal, the latest first.
// It leaves out the user's own edits, and what a later change has overtaken.
func (a *App) Lessons(ctx context.Context, after int64) (lessons []Lesson, err error) {
	entries, err := a.Store.SkillNews(after)
	for _, entry := range entries {
		ref := entry.Body.(journal.SkillFact).Ref()
		s, version, err := a.LiveVersion(ctx, ref.ID)
		if err != nil {
			continue // it has been archived or moved
		}
		lesson := a.lesson(ctx, s, version, entry)
		if lesson.undo != nil && !slices.ContainsFunc(lessons, func(l Lesson) bool { return l.Skill.ID == s.ID && l.What == lesson.What }) {
			lesson.Skill, lesson.version = s, version
			lessons = append(lessons, lesson)
		}
	}
	return lessons, err
}

func (a *App) lesson(ctx context.Context, s skill.Skill, live string, entry journal.Entry) Lesson {
	ruling := func(what, undoing string, ruling journal.Ruling) Lesson {
		return Lesson{What: what, Undoing: undoing, undo: func(ctx context.Context) error {
			_, err := a.Rule(ctx, s, journal.Verdict{Ruling: ruling})
			return err
		}}
	}
	const reject = "reject the skill, so that it is no longer offered"
	record, err := a.Ledger().Open(s)
	if err != nil {
		return Lesson{}
	}
	switch body := entry.Body.(type) {
	case *journal.SkillUsage:
		if record.Tier != trust.Quarantined {
			return ruling("used", reject, journal.RuleReject)
		}
	case *journal.Announcement:
		switch {
		case body.Tier != string(record.Tier):
		case record.Rejected:
			return ruling("rejected by you", "withdraw your rejection", journal.RuleWithdraw)
		case record.Tier == trust.Quarantined:
			return ruling("now quarantined", "approve the skill, which lifts the quarantine", journal.RuleApprove)
		case record.Approved:
			return ruling("now "+body.Tier, "withdraw your approval", journal.RuleWithdraw)
		default:
			return ruling("now "+body.Tier, reject, journal.RuleReject)
		}
	case *journal.SkillChange:
		if body.By != journal.ByUser {
			return a.changeLesson(ctx, s, live, entry.Seq, body)
		}
	}
	return Lesson{}
}

func (a *App) changeLesson(ctx context.Context, s skill.Skill, live string, number int64, change *journal.SkillChange) (lesson Lesson) {
	switch {
	case change.Change == journal.ChangeCreated:
		return Lesson{What: "learned", Undoing: "move the skill to the archive", undo: func(ctx context.Context) error {
			_, err := a.RemoveSkill(ctx, s)
			return err
		}}
	case change.Change == journal.ChangeProposed:
		open, err := a.FindProposals(ctx, []string{strconv.FormatInt(number, 10)})
		if err != nil {
			return Lesson{} // it has been decided, or has lapsed
		}
		lesson = Lesson{What: "change proposed", Undoing: "decline the change", undo: func(ctx context.Context) error { return a.Decide(ctx, open[0], false) }}
	case change.Version == live && change.Parent != "" && change.Change != journal.ChangeSeen:
		lesson = Lesson{What: "changed", Undoing: "go back to the version before", undo: func(ctx context.Context) error { return a.RollBackSkill(ctx, s, change.Parent) }}
	default:
		return Lesson{}
	}
	if change.Version != "" {
		lesson.Diff, _ = a.SkillDiff(s, []string{change.Parent, change.Version}) // without the history, there is still the rest to show
	}
	return lesson
}
