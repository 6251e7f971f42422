package auditor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
)

// longInvestigation is the number of calls from which a conclusion is audited.
const longInvestigation = 15

const yoursToDecide = "This is advice, and the decision is yours."

// Checkpoints triggers the auditor by rule, so that nothing depends on the
// model remembering to ask. Each checkpoint fires at most once a task: a turn,
// or all the turns under one goal.
type Checkpoints struct {
	Auditor     Auditor
	Destructive tool.Guard // a call is destructive if this does not allow it
	Goal        func() journal.Goal
	Constraints func() (string, error)

	used       map[string]bool
	highStakes bool // the task changed something under a goal, or was destructive
	unread     bool // an objection has not reached the model yet
}

// Apply implements agent.View.
func (c *Checkpoints) Apply(entry journal.Entry) {
	switch body := entry.Body.(type) {
	case *journal.Goal:
		c.used, c.highStakes = nil, false
	case *journal.Request:
		if !c.Goal().IsSet() {
			c.used, c.highStakes = nil, false
		}
	case *journal.Reply:
		c.unread = false
	case *journal.Consultation:
		if c.used == nil {
			c.used = map[string]bool{}
		}
		c.used[body.Checkpoint], c.unread = true, body.IsCatch()
		c.highStakes = c.highStakes || body.Checkpoint == Plan
	}
}

// Reset implements agent.View.
func (c *Checkpoints) Reset() { c.used, c.highStakes, c.unread = nil, false, false }

// Standing implements agent.View.
func (*Checkpoints) Standing() string { return "" }

// Check implements tool.Guard. An objection holds changes back only until the model has read it.
func (c *Checkpoints) Check(ctx context.Context, call tool.Call) (tool.Decision, error) {
	const held = "Held once, so that you can weigh the auditor's objection. To go ahead anyway, repeat the call."
	decision, err := c.Destructive.Check(ctx, call)
	destructive := decision.Verdict != tool.Allow
	act := inspect.ActOfCall(call.Effects)
	if err != nil || !destructive && !call.Effects.Decides && act < inspect.Runs {
		return tool.Decision{}, err
	}
	if c.unread {
		return tool.Decision{Verdict: tool.Deny, Reason: held}, nil
	}
	next := call.Name + "\n" + journal.Entry{Body: &journal.Call{Call: call}}.Text()
	var brief Brief
	switch {
	case !c.used[Reason] && (call.Effects.Decides || slices.ContainsFunc(written(call.Effects), isDecisionRecord)):
		brief = Brief{Checkpoint: Reason, Trigger: "a decision is about to be recorded", Judgment: next}
	case !c.used[Plan] && destructive:
		brief = Brief{Checkpoint: Plan, Trigger: "the first destructive call", Next: next}
	case !c.used[Plan] && c.Goal().IsSet() && (act == inspect.Edits || writesInCode(call.Effects.Command)):
		brief = Brief{Checkpoint: Plan, Trigger: "the first change under a goal", Next: next}
	default:
		return tool.Decision{}, nil
	}
	consultation, err := c.consult(ctx, brief)
	if err != nil || !consultation.IsCatch() {
		return tool.Decision{}, err
	}
	return tool.Decision{Verdict: tool.Deny, Reason: held + "\n" + consultation.Describe() + "\n" + yoursToDecide}, nil
}

// Review implements agent.Reviewer.
func (c *Checkpoints) Review(ctx context.Context, turn *agent.Turn) (*journal.Nudge, error) {
	brief := Brief{Checkpoint: Reason, Judgment: turn.Answer}
	switch {
	case c.used[Reason] || turn.End.Status != "":
		return nil, nil
	case c.highStakes:
		brief.Trigger = "the end of a task with a plan checkpoint"
	case c.Goal().IsSet() && slices.ContainsFunc(turn.Steps(), mayHaveChanged):
		brief.Trigger = "the end of work under a goal"
	case len(turn.Steps()) >= longInvestigation:
		brief.Trigger = "the end of a long investigation"
	default:
		return nil, nil
	}
	consultation, err := c.consult(ctx, brief)
	if err != nil || !consultation.IsCatch() {
		return nil, err
	}
	return &journal.Nudge{Reason: "auditor", Text: consultation.Describe() + "\n" + yoursToDecide + " Check what is worth checking, then give your whole answer again."}, nil
}

type consultArgs struct {
	Checkpoint  string `json:"checkpoint" enum:"plan,reason"`
	Plan        string `json:"plan,omitempty" jsonschema:"plan: what you mean to do"`
	Goal        string `json:"goal,omitempty" hidden:"true"`
	Facts       string `json:"facts,omitempty" jsonschema:"plan: what you have confirmed"`
	Constraints string `json:"constraints,omitempty"`
	Criteria    string `json:"criteria,omitempty" jsonschema:"plan: what would show success"`
	Question    string `json:"question,omitempty" jsonschema:"reason: what is being decided"`
	Evidence    string `json:"evidence,omitempty"`
	Judgment    string `json:"judgment,omitempty" jsonschema:"reason: your preliminary conclusion"`
}

// Tool lets the agent ask early, under the same cap.
func (c *Checkpoints) Tool() *tool.Tool {
	return tool.New(tool.Def[consultArgs]{
		Name:        "consult",
		Description: "Get an outside auditor's opinion on a plan before costly work, or on your reasoning before an important conclusion. Each checkpoint works once a task.",
		Keywords:    "auditor second opinion review advice",
		Run: func(ctx context.Context, args consultArgs) tool.Result {
			switch {
			case c.used[args.Checkpoint]:
				return tool.Refusef("The %s checkpoint has been used in this task. Decide for yourself.", args.Checkpoint)
			case args.Checkpoint == Plan && args.Plan+args.Goal == "":
				return tool.Failf(tool.ClassLasting, `The plan checkpoint needs "plan".`)
			case args.Checkpoint == Reason && args.Judgment == "":
				return tool.Failf(tool.ClassLasting, `The reason checkpoint needs "judgment".`)
			}
			consultation, err := c.consult(ctx, Brief{
				Checkpoint: args.Checkpoint, Trigger: "the agent asked", Next: cmp.Or(args.Plan, args.Goal), Facts: args.Facts,
				Constraints: args.Constraints, Criteria: args.Criteria, Question: args.Question, Evidence: args.Evidence, Judgment: args.Judgment,
			})
			switch {
			case err != nil:
				return tool.Failf(tool.ClassUnknown, "%v", err)
			case consultation.Verdict == journal.VerdictFailed:
				return tool.Failf(tool.ClassUnknown, "%s", consultation.Describe())
			}
			return tool.OK(consultation.Describe() + "\n" + yoursToDecide)
		},
	})
}

// consult completes a brief from the user's own words and the journal, asks, and records the verdict.
func (c *Checkpoints) consult(ctx context.Context, brief Brief) (*journal.Consultation, error) {
	turn, goal := agent.TurnOf(ctx), c.Goal()
	rules, err := c.Constraints()
	if err != nil {
		return nil, err
	}
	if brief.Journal, err = turn.Conversation().Entries(0); err != nil {
		return nil, err
	}
	brief.Goal = strings.TrimSpace(goal.Text + "\n" + turn.Request.Text)
	brief.Question = cmp.Or(brief.Question, "Does the judgment answer this, and is it true?") + "\n" + brief.Goal
	brief.Constraints = strings.TrimSpace(rules + "\n" + brief.Constraints)
	for _, check := range goal.Checks {
		brief.Criteria += fmt.Sprintf("\n`%s` exits 0", check)
	}
	consultation := c.Auditor.Consult(ctx, brief)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return consultation, turn.Record(consultation)
}
