package app

import (
	"context"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/guard/goal"
	"github.com/assay-agent/assay/internal/guard/grant"
	"github.com/assay-agent/assay/internal/guard/policy"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/scratch"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/work/board"
)

// check is the board.Checker.
func (b *Board) check(ctx context.Context, task board.Task) (*journal.Check, error) {
	folder, err := b.Workspace(ctx, task)
	if err != nil {
		return nil, err
	}
	run := b.app.runUsersCheck
	if task.AgentsCheck {
		run = b.app.runAgentsCheck
	}
	ran, err := run(ctx, task, folder)
	if err == nil {
		ran.Output = b.app.Home.secrets.Text(ran.Output)
	}
	return ran, err
}

// agentsCheck sends a worker back while the check that an agent gave its task is red.
// It is no goal, since a goal's check has the user's rights and counts in a skill's favour.
type agentsCheck struct {
	app    *App
	task   board.Task
	latest *journal.Check
}

func (c *agentsCheck) Review(ctx context.Context, turn *agent.Turn) (*journal.Nudge, error) {
	const reason, maxSendBacks = "task_check", 2
	ran, err := c.app.runAgentsCheck(ctx, c.task, turn.Conversation().Folder)
	if err != nil {
		return nil, err
	}
	if c.latest, ran.Output = ran, c.app.Home.secrets.Text(ran.Output); ran.Green {
		return nil, nil
	}
	ran.Verdict = journal.CheckFail
	if turn.Nudged(reason) >= maxSendBacks {
		turn.End.Status = journal.StatusCheckFailed
		return nil, nil
	}
	return &journal.Nudge{Reason: reason, Text: "You are not done yet. " + ran.Describe() + "\n" + ran.Output}, nil
}

func (a *App) runUsersCheck(ctx context.Context, task board.Task, folder string) (*journal.Check, error) {
	scope := &grant.Scope{Book: a.Grants(), Folder: folder, Job: task.ID, Home: a.Home.Dir}
	writable, err := scope.Paths()
	if err != nil {
		return nil, err
	}
	options := a.Home.helperOptions(a.Config, folder)
	options.Confine = a.policyFor(journal.Owner{}, writable)
	helper := sandbox.New(options)
	defer helper.Close()
	tracker := goal.Tracker{Runner: checkRunner{helper, a.Home.secrets, scope}, Timeout: max(a.commandTimeout(), minCheckTime)}
	return tracker.Again(ctx, task.Check, task.Before, task.Title+"\n"+task.Body)
}

// runAgentsCheck uses a scratch copy: a check passes no door, so it must not be a way to run things.
func (a *App) runAgentsCheck(ctx context.Context, task board.Task, folder string) (*journal.Check, error) {
	unable := func(cause any) error {
		return &Problem{
			Cause:  fmt.Sprintf("the check of %s, which an agent wrote, could not be run: %v", task.ID, cause),
			Advice: fmt.Sprintf("The user can replace it, or give it again as their own, with `assay kanban edit %s --check CMD`.", task.ID),
		}
	}
	call := tool.Call{Effects: tool.Effects{Command: task.Check, Dir: folder}}
	for _, guard := range []tool.Guard{policy.Denials{Rules: a.denyRules}, policy.OwnCommands{}} {
		if decision, err := guard.Check(ctx, call); err != nil {
			return nil, unable(err)
		} else if decision.Verdict != tool.Allow {
			return nil, unable(decision.Reason)
		}
	}
	studyAround(ctx, a.Home.secrets, folder)
	snapshots := a.snapshots()
	taken, err := snapshots.Take(ctx, folder)
	if err != nil {
		return nil, unable(err)
	}
	space, err := a.scratchMaker().New(ctx, scratch.Snapshot(snapshots, taken.ID), folder)
	if err != nil {
		return nil, unable(err)
	}
	defer space.Close()
	helper, err := space.Helper(ctx)
	if err != nil {
		return nil, unable(err)
	}
	tracker := goal.Tracker{Runner: helper, Timeout: max(a.commandTimeout(), minCheckTime)}
	ran, err := tracker.Again(ctx, task.Check, nil, "")
	if err == nil {
		ran.Output = strings.ReplaceAll(ran.Output, space.Dir, ".")
	}
	return ran, err
}
