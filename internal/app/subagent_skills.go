package app

import (
	"context"
	"slices"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/trust/evidence"
)

// subagentsSkills makes the skills that a turn's subagents used the turn's own, so that its checks and the user's verdict reach them.
type subagentsSkills struct{ *Session }

func (s subagentsSkills) Finish(ctx context.Context, turn *agent.Turn) error {
	var theirs []journal.Entry
	for _, step := range turn.Steps() {
		for _, sub := range step.Result.Subagents {
			entries, err := s.conversation.EntriesOf(sub.Conversation)
			if err != nil {
				return err
			}
			if !sub.Apart { // the turn's checks ran in another tree
				theirs = append(theirs, entries...)
			}
		}
	}
	if len(evidence.Uses(theirs)) == 0 {
		return nil
	}
	own, err := turn.Entries()
	if err != nil {
		return err
	}
	theirs = credited(theirs, own)
	var facts []journal.Body
	for _, use := range evidence.Uses(theirs) {
		facts = append(facts, use)
	}
	if review := s.goal.Outcome(); review != nil && (turn.End.Status == journal.StatusDone || turn.End.Status == journal.StatusCheckFailed) && !s.app.ungated {
		work := evidence.Turn{Entries: theirs, Folder: s.conversation.Folder, Model: s.app.Ledger().Model}
		for _, check := range review.Checks {
			facts = append(facts, evidence.Credit(work, journal.SideCheck{Check: check, Origin: journal.OriginUser})...)
		}
	}
	if len(facts) == 0 {
		return nil
	}
	if err := turn.Record(facts...); err != nil {
		return err
	}
	for _, use := range evidence.Uses(theirs) {
		s.settle(ctx, turn, use.ID)
	}
	return nil
}

// credited keeps the uses of the skills whose commands ran, else of the only skill that the whole turn used.
func credited(theirs, own []journal.Entry) []journal.Entry {
	all := evidence.Uses(slices.Concat(theirs, own))
	alone := !slices.ContainsFunc(all, func(use *journal.SkillUse) bool { return use.ID != all[0].ID })
	return slices.DeleteFunc(theirs, func(entry journal.Entry) bool {
		use, ok := entry.Body.(*journal.SkillUse)
		return ok && !use.Ran && !alone
	})
}

func (s subagentsSkills) settle(ctx context.Context, turn *agent.Turn, id string) {
	var news []string
	used, err := s.app.Library.Get(ctx, id)
	if err == nil {
		news, err = s.app.Ledger().Settle(ctx, used)
	}
	if err != nil {
		news = append(news, "The standing of the skill "+id+" could not be brought up to date: "+err.Error())
	}
	for _, item := range news {
		turn.NotifyOnce(item)
	}
}
