package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/tool"
)

func (t toolbox) manage(ctx context.Context, args manageArgs, cites []int64) tool.Result {
	ops, err := args.plan()
	if err != nil {
		return tool.Failf(tool.ClassLasting, "Nothing was changed: %v.", err)
	}
	if err := t.vet(ops); err != nil {
		return tool.Refusef("Nothing was changed: %v", err)
	}
	if ops[0].Action == "create" {
		return t.create(ctx, ops, cites)
	}
	s, err := t.book.Library.Get(ctx, ops[0].Name)
	if err != nil {
		return failure(err)
	}
	return t.change(ctx, s, ops, cites)
}

func (t toolbox) vet(ops []operation) error {
	for _, op := range ops {
		for _, text := range []*string{&op.Name, &op.Description, &op.Content, &op.Check, op.NewString, op.FileContent} {
			if text == nil || t.opts.Vet == nil {
				continue
			}
			if err := t.opts.Vet(*text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t toolbox) create(ctx context.Context, ops []operation, cites []int64) tool.Result {
	draft := ops[0].draft().Preview()
	if twin, ok := t.twinOf(ctx, draft); ok && (t.opts.Screen != nil || t.isQuarantined(twin)) {
		ops[0] = operation{Action: "edit", Content: keepPitfalls(twin.Body, draft.Body), Check: draft.Check(), Reason: "it was learned again, as " + draft.Name}
		result := t.change(ctx, twin, ops, cites)
		result.Text = fmt.Sprintf("That nearly repeats the skill %s, so it is taken as an edit of that one. %s", twin.Ref, result.Text)
		return result
	}
	basis, err := t.basis(ctx, skill.Skill{}, draft, ops, cites)
	if err != nil {
		return tool.Refusef("Not saved: %v.", err)
	}
	basis.Reason = cmp.Or(ops[0].Reason, basis.Reason)
	s, change, err := t.book.Create(ctx, ops[0].draft(), func(r *skill.Revision) error { return applyAll(r, draft, ops) }, basis)
	if err != nil {
		return failure(err)
	}
	return t.report(s, change)
}

func (t toolbox) change(ctx context.Context, s skill.Skill, ops []operation, cites []int64) tool.Result {
	edit, after := func(r *skill.Revision) error { return applyAll(r, s, ops) }, skill.Skill{}
	if ops[0].Action != "delete" {
		var err error
		if after, err = t.book.Library.Preview(s, edit); err != nil {
			return failure(err)
		}
	}
	if after.Body == s.Body && len(ops) == 1 && ops[0].Action == "edit" && ops[0].Description == "" && after.Check() == s.Check() {
		return tool.OK(fmt.Sprintf("Skill %s already says that.", s.Ref))
	}
	basis, err := t.basis(ctx, s, after, ops, cites)
	if err != nil {
		return tool.Refusef("Not saved: %v.", err)
	}
	basis.Reason = cmp.Or(ops[0].Reason, basis.Reason)
	var change *journal.SkillChange
	if ops[0].Action == "delete" {
		change, err = t.book.Archive(ctx, s, basis)
	} else {
		change, err = t.book.Change(ctx, s, edit, basis)
	}
	switch {
	case errors.Is(err, ledger.ErrSame):
		return tool.OK(fmt.Sprintf("Skill %s already says that.", s.Ref))
	case err != nil:
		return failure(err)
	}
	return t.report(s, change)
}

func (t toolbox) report(s skill.Skill, change *journal.SkillChange) tool.Result {
	result := tool.Result{Status: tool.StatusOK, Paths: []string{s.Path}}
	action := tool.SkillUpdated
	switch change.Change {
	case journal.ChangeCreated:
		action, result.Text = tool.SkillCreated, fmt.Sprintf("Created skill %s at %s.", s.Ref, s.Path)
	case journal.ChangeArchived:
		to := filepath.Join(t.book.Library.Root(), skill.ArchiveDir, change.Folder)
		result.Text, result.Paths = fmt.Sprintf("Archived skill %s. Its files are now in %s.", s.Ref, to), []string{s.Dir(), to}
		action = tool.SkillArchived
	case journal.ChangeProposed:
		action, result.Paths = tool.SkillProposed, nil
		result.Text = fmt.Sprintf("Skill %s is unchanged, since it is not yours to change or has earned trust. "+
			"Your change is kept as a proposal, which the user can accept with `assay skills proposals`.", s.Ref)
	default:
		result.Text = fmt.Sprintf("Saved skill %s. This version is experimental until it earns trust.", s.Ref)
	}
	if change.Version != "" && action != tool.SkillArchived {
		result.Diff, _ = t.book.Library.Diff(s, change.Parent, change.Version) // the change is made, with or without a picture of it
	}
	result.Skill = use(action, s, change.Version)
	if now, err := t.book.At(s, change.Version); err == nil && action != tool.SkillProposed && now.Skill.Check() != "" && now.Skill.Check() != now.Check {
		result.Skill.Warnings = []string{fmt.Sprintf("It proposes the check `%s`. To let that run on every use and earn it trust: assay skills check %s --approve", now.Skill.Check(), s.Ref)}
	}
	if len(change.Untrusted) > 0 {
		result.Skill.Warnings = append(result.Skill.Warnings, tool.AfterReading(change.Untrusted))
	}
	return result
}
