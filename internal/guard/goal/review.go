package goal

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/guard/opinion"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

//go:embed judge.md
var judgePrompt string

const judgeSchema = `{"type":"object","required":["met","reason"],"properties":{"met":{"type":"boolean"},"reason":{"type":"string"}}}`

// How often the agent is sent back: in all, and when it has stopped making calls.
const (
	maxSendBacks     = 5
	maxIdleSendBacks = 2

	nudgeReason = "goal"
)

// Review sends the agent back while the goal is not met, within limits.
func (t *Tracker) Review(ctx context.Context, turn *agent.Turn) (*journal.Nudge, error) {
	idle := t.fresh && t.review != nil
	if !t.goal.IsSet() || idle && (t.review.Met || t.review.Basis == journal.BasisUnjudged) {
		return nil, nil
	}
	review, err := t.assess(ctx, turn)
	if err != nil {
		return nil, err
	}
	if err := turn.Record(review); err != nil {
		return nil, err
	}
	turn.End.Status, turn.End.Error, turn.Err = "", "", nil
	if review.Basis == journal.BasisUnjudged {
		// Not returned, so that the other reviewers still read the answer.
		turn.Err = errors.New("the goal could not be judged, so it stays in force; continue the conversation to try again")
		turn.End.Status, turn.End.Error = journal.StatusError, turn.Err.Error()
		return nil, nil
	}
	if review.Met {
		return nil, nil
	}
	if sent := turn.Nudged(nudgeReason); sent >= maxSendBacks || idle && sent >= maxIdleSendBacks {
		turn.End.Status = journal.StatusCheckFailed
		return nil, nil
	}
	lines := []string{"You are not done yet."}
	if review.Basis == journal.BasisJudged {
		lines = append(lines, review.Describe())
	}
	for _, check := range review.Checks {
		if lines = append(lines, report(&check)); len(check.Changed) > 0 && unsatisfied(check) {
			lines = append(lines, "Put those files back as they were, and fix the cause instead.")
		}
	}
	lines = append(lines, t.goal.Describe(), "Go on. If it cannot be done, say why.")
	return &journal.Nudge{Reason: nudgeReason, Text: strings.Join(lines, "\n")}, nil
}

func (t *Tracker) assess(ctx context.Context, turn *agent.Turn) (*journal.GoalReview, error) {
	review := &journal.GoalReview{Text: t.goal.Text, Basis: journal.BasisChecked}
	var err error
	if review.Checks, err = t.runAll(ctx, turn); err != nil {
		return nil, err
	}
	review.Met = !slices.ContainsFunc(review.Checks, unsatisfied)
	// A check that was green all along says nothing of the goal's text.
	if !review.Met || t.goal.Text == "" || slices.ContainsFunc(review.Checks, func(c journal.Check) bool { return c.Verdict == journal.CheckPass }) {
		return review, nil
	}
	return review, t.judge(ctx, turn, review)
}

// judge completes a review with a model's opinion.
func (t *Tracker) judge(ctx context.Context, turn *agent.Turn, review *journal.GoalReview) error {
	entries, err := turn.Conversation().Entries(0)
	if err != nil {
		return err
	}
	// The judge sees the work since the goal was set, and no earlier verdict.
	for i, entry := range slices.Backward(entries) {
		if _, ok := entry.Body.(*journal.Goal); ok {
			entries = entries[i+1:]
			break
		}
	}
	entries = slices.DeleteFunc(entries, func(e journal.Entry) bool { return e.Speaker() == "assay" })

	var verdict struct {
		Met    bool   `json:"met"`
		Reason string `json:"reason"`
	}
	room := t.Judge.Room(ctx)
	_, err = t.Judge.Ask(ctx, opinion.Question{
		Purpose: "judge", System: judgePrompt, Schema: judgeSchema,
		Material: fmt.Sprintf("Goal: %s\n\nThe work:\n%s\nThe final answer:\n%s", t.goal.Text, journal.Quote(entries, room), text.Indent(text.Clip(turn.Answer, room/2), "  ")),
	}, &verdict)
	review.Basis, review.Met, review.Reason = journal.BasisJudged, verdict.Met, text.Line(verdict.Reason, 600)
	if err != nil {
		review.Basis, review.Met, review.Reason = journal.BasisUnjudged, false, text.Line(err.Error(), 300)
	}
	return context.Cause(ctx)
}
