// Package goal keeps an agent working towards what the user asked for. Assay
// runs the goal's checks itself, so the agent's own opinion never ends the work.
package goal

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/guard/opinion"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/tool"
)

const restateEvery = 10 // calls

// Runner runs a check's command.
type Runner interface {
	Run(context.Context, sandbox.Command) (sandbox.Outcome, error)
	Workspace() string
}

// Tracker follows one conversation's goal. It is a view of the journal, so a
// goal outlives restarts and compactions, and it ends only when it is met or cleared.
type Tracker struct {
	Runner  Runner
	Timeout time.Duration // of one check
	Judge   opinion.Source

	// PlanChanged reports whether a result changed the agent's plan.
	PlanChanged func(tool.Call, tool.Result) bool

	goal           journal.Goal
	baseline       map[string]*journal.Check // each check's run before the work
	latest         map[string]*journal.Check
	given          []string            // checks that are due a new baseline
	mayChangeTests bool                // the user has asked for that under this goal
	review         *journal.GoalReview // this turn's last
	fresh          bool                // no call has been made since that review
}

// Apply implements agent.View.
func (t *Tracker) Apply(entry journal.Entry) {
	switch body := entry.Body.(type) {
	case *journal.Goal:
		t.setGoal(*body)
	case *journal.Check:
		if t.latest[body.Command] = body; body.Verdict == "" {
			t.baseline[body.Command] = body
			t.given = slices.DeleteFunc(t.given, func(command string) bool { return command == body.Command })
		}
	case *journal.Request:
		t.review, t.fresh = nil, false
		t.mayChangeTests = t.goal.IsSet() && (t.mayChangeTests || asksToChangeTests(t.goal.Text+"\n"+body.Text))
	case *journal.Call:
		t.fresh = false
	case *journal.GoalReview:
		t.review, t.fresh = body, true
	case *journal.TurnEnd:
		if body.Status == journal.StatusDone && t.review != nil && t.review.Met {
			t.setGoal(journal.Goal{})
		}
	}
}

// setGoal keeps what is known of the checks that stay, so that rewording a goal forgives nothing.
func (t *Tracker) setGoal(goal journal.Goal) {
	if t.baseline == nil {
		t.baseline, t.latest = map[string]*journal.Check{}, map[string]*journal.Check{}
	}
	maps.DeleteFunc(t.baseline, func(command string, _ *journal.Check) bool { return !slices.Contains(goal.Checks, command) })
	t.given, goal.Given = append(t.given, goal.Given...), nil
	t.goal, t.mayChangeTests = goal, t.mayChangeTests && len(t.baseline) > 0
}

// Reset implements agent.View.
func (t *Tracker) Reset() {
	t.setGoal(journal.Goal{})
	t.given, t.review = nil, nil
}

// Goal is the goal in force.
func (t *Tracker) Goal() journal.Goal { return t.goal }

// Outcome is where the goal stood at the end of the latest turn, or nil.
func (t *Tracker) Outcome() *journal.GoalReview { return t.review }

// GreenChecks returns the user's checks that were green and unaltered at the
// last review, if no call has run since.
func (t *Tracker) GreenChecks() []journal.Check {
	if !t.fresh || t.review == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.review.Checks), unsatisfied)
}

// Standing implements agent.View.
func (t *Tracker) Standing() string {
	if !t.goal.IsSet() {
		return ""
	}
	return t.goal.Describe()
}

// Brief states the goal, and runs each new check before any work is done.
func (t *Tracker) Brief(ctx context.Context, turn *agent.Turn) (string, error) {
	brief := t.Standing()
	for _, command := range t.goal.Checks {
		var accepted []string
		if before := t.baseline[command]; before != nil {
			if !slices.Contains(t.given, command) {
				continue
			}
			accepted, _ = compare(t.Runner.Workspace(), before.Baseline)
		}
		check, err := t.run(ctx, command)
		if err != nil {
			return "", err
		}
		// After the run, since a check may write its own snapshots.
		task := t.goal.Text + "\n" + turn.Request.Text
		check.Baseline, check.Changed = takeBaseline(t.Runner.Workspace(), command, task), accepted
		if name := lacks(t.Runner.Workspace(), check); name != "" && !Mentions(task, name) {
			return "", t.refuse(turn, check)
		}
		if err := turn.Record(check); err != nil {
			return "", err
		}
		brief += "\n" + report(check)
	}
	if len(t.goal.Checks) > 0 {
		brief += "\nAssay runs the checks itself when you stop. Changing a check's own files does not count."
	}
	return brief, nil
}

// Inspect restates the goal as the work goes on, and holds progress against it when the plan changes.
func (t *Tracker) Inspect(ctx context.Context, earlier []tool.Step, call tool.Call, result *tool.Result) {
	if !t.goal.IsSet() {
		return
	}
	note := tool.Note{Kind: "goal", Text: t.goal.Describe()}
	if !t.PlanChanged(call, *result) {
		if (len(earlier)+1)%restateEvery == 0 {
			result.Notes = append(result.Notes, note)
		}
		return
	}
	note.Text = "The plan changed. Drop what does not serve the goal, and add what it still lacks.\n" + note.Text
	if len(earlier) > 0 {
		if _, err := t.runAll(ctx, agent.TurnOf(ctx)); err != nil {
			note.Text += "\nThe checks could not be run again: " + err.Error()
		}
	}
	for _, command := range t.goal.Checks {
		note.Text += "\n" + t.latest[command].Describe()
	}
	result.Notes = append(result.Notes, note)
}

func (t *Tracker) run(ctx context.Context, command string) (*journal.Check, error) {
	const outputBytes = 2_000
	// Isolated, so that the agent's cd and exports cannot decide it.
	outcome, err := t.Runner.Run(ctx, sandbox.Command{Line: command, Timeout: t.Timeout, OutputLimit: outputBytes, Isolated: true})
	if err != nil {
		return nil, fmt.Errorf("the check `%s` could not be run: %w", command, err)
	}
	return &journal.Check{Command: command, Green: outcome.ExitCode == 0, ExitCode: outcome.ExitCode, Output: strings.TrimSpace(outcome.Output)}, nil
}

// runAll runs each check and compares it with its run before the work.
func (t *Tracker) runAll(ctx context.Context, turn *agent.Turn) ([]journal.Check, error) {
	var checks []journal.Check
	for _, command := range t.goal.Checks {
		check, err := t.After(ctx, t.baseline[command])
		if err != nil {
			return nil, err
		}
		if err := turn.Record(check); err != nil {
			return nil, err
		}
		checks = append(checks, *check)
	}
	return checks, nil
}

func unsatisfied(c journal.Check) bool {
	return c.Verdict == journal.CheckFail || c.Verdict == journal.CheckAltered
}

// report is a check's run as the model reads it.
func report(check *journal.Check) string {
	if check.Green || check.Output == "" {
		return check.Describe()
	}
	return check.Describe() + " Its output:\n" + check.Output
}
