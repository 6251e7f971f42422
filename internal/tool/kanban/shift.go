package kanban

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/work/board"
)

//go:embed worker.md
var workerPrompt string

// Shift is a worker's run on its own task. What the worker says of the task's end is
// only noted here: whoever holds the claim records it, after the turn and the check.
type Shift struct {
	Task board.Task

	Ending board.Ending // what the worker has asked for, if anything
	Reason string       // unless that is Finished
	Facts  string       // for the tasks that wait for it

	summary string
}

// Standing is what a worker must know all along.
func (s *Shift) Standing() string {
	standing := "You are the worker on the board task " + s.Task.ID + ". " + strings.TrimSpace(workerPrompt)
	if s.Task.AgentsCheck {
		standing += "\nWhen you stop, this check must exit 0 in a copy of your folder, with no network: " + s.Task.Check
	}
	return standing
}

// Review makes a summary part of the answer, so that the reviewers after it hold both against the record.
func (s *Shift) Review(_ context.Context, turn *agent.Turn) (*journal.Nudge, error) {
	if !strings.Contains(turn.Answer, s.summary) {
		turn.Answer = s.summary + "\n\n" + turn.Answer
	}
	s.summary = ""
	return nil, nil
}

type completeArgs struct {
	TaskID    string         `json:"task_id,omitempty" jsonschema:"default: your own task"`
	Summary   string         `json:"summary,omitempty" jsonschema:"what came of it, for the user and the tasks that wait for it"`
	Metadata  map[string]any `json:"metadata,omitempty" jsonschema:"facts for those tasks"`
	Artifacts []string       `json:"artifacts,omitempty" jsonschema:"paths of the files that you made for the user"`
	Result    string         `json:"result,omitempty" hidden:"true"`
}

func (args completeArgs) facts() (facts string) {
	if len(args.Metadata) > 0 {
		encoded, _ := json.Marshal(args.Metadata) // it was decoded from JSON
		facts = "Metadata: " + string(encoded) + "\n"
	}
	if len(args.Artifacts) > 0 {
		facts += "Artifacts: " + strings.Join(args.Artifacts, ", ")
	}
	return strings.TrimSpace(facts)
}

func (d *Desk) complete(ctx context.Context, args completeArgs) tool.Result {
	summary := strings.TrimSpace(args.Summary + "\n" + args.Result)
	if d.isOwn(args.TaskID) {
		d.Shift.Ending, d.Shift.summary, d.Shift.Facts = board.Finished, summary, args.facts()
		return tool.OK("Noted. Now give your final answer. The task is done once you have, if its check is green then.")
	}
	return d.with(func(b Board) (string, error) {
		if err := d.keepToOwn(); err != nil {
			return "", err
		}
		if needed, err := d.weighCompletion(b, args.TaskID); err != nil {
			return "", err
		} else if needed != "" && needed != d.asked {
			return "", mistake("the task changed while the call was being checked; try again")
		}
		return changed(b.Complete(ctx, args.TaskID, board.Completion{Author: d.author(), Result: strings.TrimSpace(summary + "\n\n" + args.facts())}))
	})
}

func (d *Desk) completeEffects(args completeArgs) tool.Effects {
	if d.asked = ""; d.Shift == nil {
		d.with(func(b Board) (_ string, err error) { // the call itself says what is wrong
			d.asked, err = d.weighCompletion(b, args.TaskID)
			return "", err
		})
	}
	return tool.Effects{Confirm: d.asked}
}

// weighCompletion returns why ending a task needs approval, if it does. Its check passes no door,
// and may run files that the agent has changed. The tasks that wait for it may have rights of their own.
func (d *Desk) weighCompletion(b Board, id string) (string, error) {
	detail, err := b.Detail(id)
	task := detail.Task
	switch {
	case err != nil:
		return "", err
	case task.Status == board.Triage:
		return "", inTriage(task)
	case task.Check != "" && (!task.AgentsCheck || d.beyondRights(task.Spec) != "" || !d.hasTerminal()):
		if d.Yes {
			return "", mistake("the check of %s has rights that you lack, and --yes does not cover that; the user can run: assay kanban complete %[1]s", task.ID)
		}
		return fmt.Sprintf("runs the check of the task %s, with that task's folder and secrets: %s", task.ID, task.Check), nil
	case slices.ContainsFunc(detail.Children, func(child board.Task) bool { return !child.Closed() }):
		return "lets the tasks that wait for " + task.ID + " run", nil
	}
	return "", nil
}

func inTriage(task board.Task) error {
	return mistake("%s is in triage, and does not run until the user promotes it", task.ID)
}

type blockArgs struct {
	TaskID string `json:"task_id,omitempty" jsonschema:"default: your own task"`
	Reason string `json:"reason" jsonschema:"what stops it, and what the user can do"`
	Kind   string `json:"kind,omitempty" enum:"dependency,needs_input,capability,transient" jsonschema:"transient is tried again; the others wait for the user"`
}

func (d *Desk) block(_ context.Context, args blockArgs) tool.Result {
	if strings.TrimSpace(args.Reason) == "" {
		return tool.Failf(tool.ClassLasting, "Give a reason, so that the user knows what to do.")
	}
	if d.isOwn(args.TaskID) {
		if d.Shift.Ending, d.Shift.Reason = board.Stuck, args.Reason; args.Kind == "transient" {
			d.Shift.Ending = board.Failed
		}
		result := tool.OK("Noted. This run ends here.")
		result.Halt = &tool.Diagnostic{Reason: args.Reason, Class: tool.ClassEnvironment, Advice: "assay kanban show " + d.Shift.Task.ID}
		return result
	}
	return d.with(func(b Board) (string, error) {
		if err := d.keepToOwn(); err != nil {
			return "", err
		}
		// From blocked it could be unblocked, with no promotion by the user.
		if task, err := b.Get(args.TaskID); err == nil && task.Status == board.Triage {
			return "", inTriage(task)
		}
		return changed(b.Move(args.TaskID, board.Block, d.author(), args.Reason))
	})
}

type heartbeatArgs struct {
	Note string `json:"note,omitempty"`
}

func (d *Desk) heartbeat(_ context.Context, args heartbeatArgs) tool.Result {
	if d.Shift == nil {
		return tool.Failf(tool.ClassLasting, "You are not working on a board task.")
	}
	if strings.TrimSpace(args.Note) == "" {
		return tool.OK("Your claim is alive.")
	}
	return d.with(func(b Board) (string, error) { return d.comment(b, commentArgs{Body: args.Note}) })
}
