package witness

import (
	"context"
	"fmt"
	"slices"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/tool"
)

// begin records a load and runs the skill's approved check, if it has one. It returns what the model is to know of that.
func (w *Witness) begin(ctx context.Context, turn *agent.Turn, use tool.SkillUse) string {
	l := loaded{SkillUse: use}
	facts, note := []journal.Body{&journal.SkillUsage{SkillRef: ledger.Ref(l.skill(), use.Version), Loaded: true}}, ""
	if command := w.approvedCheck(turn, &l); command != "" && w.before[use.ID] == nil {
		check, err := w.Checker.Before(ctx, command, turn.Request.Text)
		if err != nil {
			turn.Notify(err.Error())
		} else {
			facts = append(facts, &journal.SideCheck{Check: *check, Origin: journal.OriginUser, Skill: use.ID})
			note = check.Describe() + " It is this skill's check, and Assay runs it again when you stop."
		}
	}
	if err := turn.Record(facts...); err != nil {
		turn.Notify(fmt.Sprintf("The use of the skill %s could not be recorded: %v", use.Name, err))
	}
	return note
}

func (w *Witness) approvedCheck(turn *agent.Turn, l *loaded) string {
	records, err := w.Ledger.Judge(l.skill())
	if err != nil {
		turn.NotifyOnce(fmt.Sprintf("The check of the skill %s could not be looked up: %v", l.Name, err))
		return ""
	}
	return records[0].Check
}

// conclude runs the approved checks of the skills that the turn worked with, and reports whether there were any.
func (w *Witness) conclude(ctx context.Context, turn *agent.Turn, facts []journal.Body) (ran bool) {
	if turn.End.Status == journal.StatusCancelled || turn.End.Status == journal.StatusError {
		return false
	}
	wrote := slices.ContainsFunc(turn.Steps(), func(step tool.Step) bool { return len(step.Result.Paths) > 0 || step.Call.Effects.Command != "" })
	for _, l := range w.loaded {
		// Reading a skill, or asking a question about it, is not a use that its check could judge.
		used := slices.ContainsFunc(facts, func(fact journal.Body) bool {
			use, ok := fact.(*journal.SkillUse)
			return ok && use.ID == l.ID && (use.Ran || wrote)
		})
		command := ""
		if used {
			command = w.approvedCheck(turn, l)
		}
		if command == "" {
			continue
		}
		before := w.before[l.ID]
		if before == nil || before.Command != command {
			before = &journal.Check{Command: command, Green: true, Baseline: &journal.Baseline{}} // not seen red, so it can only fail
		}
		check, err := w.Checker.After(ctx, before)
		if err == nil {
			err = turn.Record(&journal.SideCheck{Check: *check, Origin: journal.OriginUser, Skill: l.ID})
		}
		if err != nil {
			turn.Notify(err.Error())
		}
		ran = true
	}
	return ran
}
