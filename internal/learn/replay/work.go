package replay

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/learn/scratch"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/skills"
	"github.com/assay-agent/assay/internal/trust"
	"github.com/assay-agent/assay/internal/trust/evidence"
)

// Workplace is a fresh agent in its copy, before its turn.
type Workplace struct {
	Agent        *agent.Agent
	Helper       *sandbox.Helper
	Conversation *journal.Conversation
	Tools        []*tool.Tool
}

func (s Stage) open(_ context.Context, place Workplace) (*agent.Conversation, error) {
	place.Agent.Door.Tools = tool.NewSet(place.Tools, nil)
	return agent.Open(s.Ledger.Store, place.Conversation), nil
}

// work has a fresh agent take the case's task as its one turn.
func (s Stage) work(ctx context.Context, space *scratch.Copy, c cases.Case, attempt Attempt) (Result, error) {
	helper, err := space.Helper(ctx)
	if err != nil {
		return Result{}, err
	}
	worker := s.Agent(helper)
	worker.Model = attempt.Model
	conversation := journal.NewConversation(attempt.Purpose, c.From, space.Dir)
	request := journal.Request{Text: c.Task, Context: fmt.Sprintf("Now: %s\nSystem: %s. Working folder: %s\nThere is no network here, and nobody to ask. Temporary files go in $TMPDIR.",
		time.Now().Format("Mon 2006-01-02 15:04 MST"), runtime.GOOS, space.Dir)}
	tools := s.Tools(helper)
	if attempt.Skill != nil {
		// Every version is shown alike, or its tier would tilt the trial that is to decide its tier.
		plain := ledger.Record{Skill: attempt.Skill.Skill, Standing: trust.Standing{SkillRef: attempt.Skill.SkillRef, Tier: trust.Experimental, Limits: attempt.Skill.Limits}}
		limit := tool.DefaultOutputLimit
		if window := attempt.Model.Info(ctx).ContextWindow; window > 0 {
			limit = min(limit, window)
		}
		attached, _ := skills.Attach(plain, conversation.ID, s.Ledger.Now(), limit)
		request.Context += "\nThe user asks you to use this skill.\n" + attached
		tools = append(tools, skills.ViewOnly(s.Ledger, plain))
	}
	if attempt.Open == nil {
		attempt.Open = s.open
	}
	opened, err := attempt.Open(ctx, Workplace{worker, helper, conversation, tools})
	if err != nil {
		return Result{}, err
	}

	turn := worker.Run(ctx, opened, request, func(agent.Event) {})
	usage := turn.End.Usage
	result := Result{Rollout: journal.Rollout{Steps: turn.End.Steps, Tokens: usage.Input + usage.Output, Conversation: conversation.ID}, Usage: usage, Void: outage(turn.Steps())}
	switch {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case turn.Err != nil:
		return result, fmt.Errorf("%w: %w", ErrModel, turn.Err)
	}
	return result, nil
}

// outage names a passing fault that the work never got past, or returns "".
func outage(steps []tool.Step) string {
	runs := make([]evidence.Run, len(steps))
	for i, step := range steps {
		runs[i] = evidence.Run{Command: step.Call.Effects.Command, Result: step.Result}
	}
	for i, run := range runs {
		recovered := func(later evidence.Run) bool { return later.Command == run.Command && !later.Transient() }
		if run.Transient() && !slices.ContainsFunc(runs[i+1:], recovered) {
			return "the work needed the network, or met a passing fault: " + text.Line(text.Tail(failure.Output(run.Result.Text), 160), 160)
		}
	}
	return ""
}
