// Package auditor gets a second model's opinion at two checkpoints: before
// costly execution, and before a consequential conclusion. Its verdict is advice.
package auditor

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/guard/opinion"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

//go:embed prompt.md
var prompt string

const verdictSchema = `{"type":"object","required":["verdict","reasons"],"properties":{
	"verdict":{"enum":["agree","narrow","disagree","insufficient"]},
	"reasons":{"type":"array","minItems":1,"items":{"type":"string","minLength":1}}}}`

// The checkpoints.
const (
	Plan   = "plan"
	Reason = "reason"
)

const (
	lookUps    = 3 // steps that the auditor may spend on its tools
	maxReasons = 5
)

// Brief is what the auditor is asked.
type Brief struct {
	Checkpoint string
	Trigger    string

	Goal, Facts, Constraints, Criteria, Next string // for Plan
	Question, Evidence, Judgment             string // for Reason

	Journal []journal.Entry // quoted as the evidence that can be relied on
}

// Auditor is the second model with its read-only tools.
type Auditor struct {
	Source opinion.Source
	Tools  []*tool.Tool
}

// Consult asks for a verdict. A failure is a consultation too, with the verdict "failed".
func (a Auditor) Consult(ctx context.Context, brief Brief) *journal.Consultation {
	var answer struct {
		Verdict string   `json:"verdict"`
		Reasons []string `json:"reasons"`
	}
	receipt, err := a.Source.Ask(ctx, opinion.Question{
		Purpose: "auditor", System: prompt, Schema: verdictSchema,
		Material: brief.render(a.Source.Room(ctx)), Tools: a.Tools, ToolSteps: lookUps,
	}, &answer)
	if err != nil {
		answer.Verdict, answer.Reasons = journal.VerdictFailed, []string{err.Error()}
	}
	consultation := &journal.Consultation{
		Checkpoint: brief.Checkpoint, Trigger: brief.Trigger, Verdict: answer.Verdict, Record: receipt.Conversation, Usage: receipt.Usage,
	}
	for _, reason := range answer.Reasons[:min(len(answer.Reasons), maxReasons)] {
		consultation.Reasons = append(consultation.Reasons, text.Line(reason, 500))
	}
	return consultation
}

func (b Brief) render(room int) string {
	sections := [][2]string{{"Goal", b.Goal}, {"Constraints", b.Constraints}, {"Acceptance criteria", b.Criteria}, {"Facts, as claimed", b.Facts}, {"Next step", b.Next}}
	if b.Checkpoint == Reason {
		sections = [][2]string{{"Question", b.Question}, {"Constraints", b.Constraints}, {"Evidence, as claimed", b.Evidence}, {"Preliminary judgment", b.Judgment}}
	}
	var out strings.Builder
	fmt.Fprintf(&out, "Checkpoint: %s (%s)\n", b.Checkpoint, b.Trigger)
	for _, section := range sections {
		if said := strings.TrimSpace(section[1]); said != "" {
			fmt.Fprintf(&out, "\n%s:\n%s\n", section[0], text.Indent(text.Clip(said, room/3), "  "))
		}
	}
	return out.String() + "\nConfirmed by the journal:\n" + cmp.Or(journal.Quote(b.Journal, room), "  Nothing.")
}
