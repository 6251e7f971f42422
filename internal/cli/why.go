package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/trust"
)

const minute = "2006-01-02 15:04"

func whyCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "why NAME", Short: "Explain a skill's tier, and what it would take to move up", Example: "  assay skills why deploy-site",
		Args: arguments(1, 1),
		RunE: withSkill(func(_ context.Context, a *app.App, s skill.Skill, _ []string) error {
			infos, err := a.Describe(s)
			if err != nil {
				return err
			}
			info, r := infos[0], infos[0].Record
			return c.report(struct {
				app.SkillInfo
				Reason      string           `json:"reason"`
				Next        string           `json:"next"`
				StaleReason string           `json:"stale_reason,omitempty"`
				LearnedIn   []string         `json:"learned_in"`
				Trials      trust.Comparison `json:"trials"`
				Evidence    []trust.Item     `json:"evidence"`
			}{info, r.Reason, r.Next, r.Stale, orEmpty(r.Authors), r.Trials, orEmpty(r.Evidence)}, func() { c.tell(info) })
		}),
	}
}

func (c *console) tell(info app.SkillInfo) {
	r := info.Record
	c.line(&c.out, bold, fmt.Sprintf("%s is %s: %s.", r.Skill.Ref, r.Tier, r.Reason))
	say := func(is bool, format string, args ...any) {
		if is {
			c.printf(format, args...)
		}
	}
	say(r.Next != "", "%s", r.Next)
	say(r.Stale != "", "It is stale: %s. `assay skills verify %s` looks again.", r.Stale, r.Skill.Ref)
	say(len(r.Untrusted) > 0, "%s.", tool.AfterReading(r.Untrusted))
	say(r.Pinned, "It is pinned, so it is never changed, retired or withheld automatically.")
	for _, blame := range r.Blames {
		say(blame.Left() > 0, "Line %d (`%s`) was wrong when last used (%s); %s would quarantine the skill.",
			blame.Line, text.Line(blame.Text, 80), blame.Cause(), text.Count(blame.Left(), "more such conversation"))
	}
	say(r.Check != "" || r.Skill.Check() != "", "%s", checksOf(r))
	say(len(r.Proposals) > 0, "It has %s waiting: see `assay skills proposals`.", text.Count(len(r.Proposals), "proposal"))

	c.printf(" ")
	c.table(figuresOf(info))
	const shown = 20
	rows := [][]string{{"WHEN", "KIND", "RESULT", "WHAT"}}
	for _, item := range r.Evidence[max(0, len(r.Evidence)-shown):] {
		what := text.Line(item.Detail, 140)
		if item.Line != nil && item.Kind == "blame" {
			what = fmt.Sprintf("line %d, %s", *item.Line, what)
		}
		if item.Discounted != "" {
			what = strings.TrimSpace(what + " (not counted: " + item.Discounted + ")")
		}
		rows = append(rows, []string{item.Time.Format(minute), item.Kind, item.Outcome, what})
	}
	if len(rows) > 1 {
		c.printf(" ")
		c.table(rows)
	}
	say(len(r.Evidence) > shown, "--json has the %d before these.", len(r.Evidence)-shown)
}

func figuresOf(info app.SkillInfo) [][]string {
	percent := func(share *float64) string {
		if share == nil {
			return "-"
		}
		return fmt.Sprintf("%.0f%%", *share*100)
	}
	r, verified, origin := info.Record, "never", "owner "+string(info.Owner)
	if info.LastVerifiedAt != nil {
		verified = info.LastVerifiedAt.Format(minute)
	}
	if info.ModelCreated {
		origin += ", first written by a model"
	}
	rows := [][]string{
		{"Origin", origin}, {"Loads", strconv.Itoa(info.Loads)}, {"Outcomes", strconv.Itoa(info.ExecutionCount)},
		{"Success rate", percent(info.SuccessRate)}, {"Consistency", percent(info.ConsistencyScore)}, {"Last verified", verified},
	}
	if len(r.Authors) > 0 {
		rows = append(rows, []string{"Learned in", strings.Join(r.Authors, ", ")})
	}
	if r.Trials.Pairs > 0 {
		rows = append(rows, []string{"Trials", r.Trials.String()})
	}
	return rows
}
