// Package review has the auditor read a skill. Its opinion can hold a promotion, and never causes one.
package review

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/guard/opinion"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/text"
)

//go:embed prompt.md
var prompt string

// Purpose marks the conversations in which a skill is reviewed.
const Purpose = journal.PurposeReview

const (
	schema = `{"type":"object","required":["holds","reasons"],"properties":{
	"holds":{"type":"boolean"},"reasons":{"type":"array","minItems":1,"items":{"type":"string","minLength":1}}}}`
	maxReasons = 5
)

// Ask returns the auditor's review of a version of a skill.
func Ask(ctx context.Context, source opinion.Source, s skill.Skill, ref journal.SkillRef) (*journal.SkillReview, opinion.Receipt, error) {
	material, partial, err := quote(s, source.Room(ctx))
	if err != nil {
		return nil, opinion.Receipt{}, err
	}
	var answer struct {
		Holds   bool     `json:"holds"`
		Reasons []string `json:"reasons"`
	}
	receipt, err := source.Ask(ctx, opinion.Question{Purpose: Purpose, System: prompt, Schema: schema, Material: material}, &answer)
	if err != nil {
		return nil, receipt, err
	}
	review := &journal.SkillReview{SkillRef: ref, Holds: answer.Holds}
	for _, reason := range answer.Reasons[:min(len(answer.Reasons), maxReasons)] {
		review.Reasons = append(review.Reasons, text.Line(reason, 500))
	}
	if partial {
		review.Reasons = append(review.Reasons, "(only a part of the skill could be shown to the auditor)")
	}
	return review, receipt, nil
}

// quote gives the SKILL.md, and then as much of the other files as there is room for.
func quote(s skill.Skill, room int) (material string, partial bool, err error) {
	files, err := skill.Files(s)
	if err != nil {
		return "", false, err
	}
	var out strings.Builder
	for i, name := range append([]string{skill.FileName}, files...) {
		const leastShown = 200
		if room-out.Len() < leastShown && i > 0 {
			fmt.Fprintf(&out, "\n%s not shown.\n", text.Count(len(files)+1-i, "more file"))
			return out.String(), true, nil
		}
		content, err := skill.ReadFile(s, name)
		if err != nil && i == 0 {
			return "", false, err
		} else if err != nil {
			content, partial = "(not shown: it cannot be read as text)", true
		}
		var numbered strings.Builder
		for n, line := range strings.Split(strings.TrimRight(content, "\n"), "\n") {
			fmt.Fprintf(&numbered, "%4d  %s\n", n+1, line)
		}
		shown := text.Clip(numbered.String(), max(leastShown, room-out.Len()))
		partial = partial || shown != numbered.String()
		fmt.Fprintf(&out, "File %q:\n%s\n", name, shown)
	}
	return out.String(), partial, nil
}
