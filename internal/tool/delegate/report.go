package delegate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

const callsListed = 8

// report is the call's result. It is a failure unless every subagent finished.
func report(ctx context.Context, outcomes []outcome, remarks []string) tool.Result {
	result, unfinished := tool.OK(""), 0
	parts := []string{"What a subagent says is its claim. The lists of calls and files are Assay's record."}
	for _, o := range outcomes {
		if o.turn == nil || o.turn.End.Status != journal.StatusDone {
			unfinished++
		}
		if parts = append(parts, o.describe(tool.OutputLimit(ctx)/len(outcomes)*9/10)); o.turn == nil {
			continue
		}
		conversation := o.turn.Conversation()
		result.Subagents = append(result.Subagents, tool.Subagent{Name: o.Name, Conversation: conversation.ID, Folder: conversation.Folder, Apart: o.Worktree})
		if !o.Worktree {
			result.Paths = append(result.Paths, o.written()...)
		}
		for _, claim := range o.turn.End.Unverified {
			result.Notes = append(result.Notes, tool.Note{Kind: "unverified", Text: fmt.Sprintf("Unverified, from subagent %s: %s", o.Name, claim), TellUser: true})
		}
		if o.left != "" {
			result.Notes = append(result.Notes, tool.Note{Kind: "subagent", Text: fmt.Sprintf("Subagent %s: %s", o.Name, o.left), TellUser: true})
		}
	}
	switch {
	case ctx.Err() != nil:
		result.Status = tool.StatusCancelled
	case unfinished > 0:
		result.Status, result.Class = tool.StatusFailed, tool.ClassUnknown
		parts[0] = fmt.Sprintf("%d of %s did not finish. %s", unfinished, text.Count(len(outcomes), "subagent"), parts[0])
	}
	result.Text = strings.Join(append(parts, remarks...), "\n\n")
	return result
}

// describe indents the subagent's words, so that they cannot pass for Assay's.
func (o outcome) describe(room int) string {
	heading := fmt.Sprintf("## Subagent %s: %s\n", o.Name, text.Line(o.Goal, 80))
	if o.turn == nil {
		return heading + "It did not start: " + o.err.Error()
	}
	end, steps := o.turn.End, o.turn.Steps()
	lines := []string{fmt.Sprintf("Status: %s, after %s and %s.", end.Status, text.Count(end.Steps, "step"), text.Count(len(steps), "call"))}
	if why := end.Error; why != "" || end.Diagnostic != nil {
		if end.Diagnostic != nil {
			why = end.Diagnostic.Reason
		}
		lines = append(lines, "Cause: "+text.Line(why, 400))
	}
	if written := o.written(); len(written) > 0 {
		lines = append(lines, "Files that its tools changed: "+text.Line(strings.ReplaceAll(strings.Join(written, ", "), o.turn.Conversation().Folder+"/", ""), 400))
	}
	if end.Status == journal.StatusDone {
		record := heading + strings.Join(lines, "\n")
		return record + "\nIt says:\n" + text.Clip(text.Indent(o.turn.Answer, "  "), max(room-len(record), 200))
	}
	if len(steps) > 0 {
		lines = append(lines, "It gave no report, and its work may be half done. Its last calls:")
	}
	for _, step := range steps[max(0, len(steps)-callsListed):] {
		lines = append(lines, fmt.Sprintf("  %s %s: %s", step.Call.Name, text.Line(cmp.Or(step.Call.Effects.Command, string(step.Call.Args)), 100), step.Result.Status))
	}
	return text.Clip(heading+strings.Join(lines, "\n"), room)
}

func (o outcome) written() (paths []string) {
	for _, step := range o.turn.Steps() {
		paths = append(paths, step.Result.Paths...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
