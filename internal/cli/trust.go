package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/text"
)

// withSkill opens the home, and the skill that the first argument names.
func withSkill(do func(ctx context.Context, a *app.App, s skill.Skill, rest []string) error) func(*cobra.Command, []string) error {
	return withApp(func(ctx context.Context, a *app.App, args []string) error {
		s, err := a.Skill(ctx, args[0])
		if err != nil {
			return err
		}
		return do(ctx, a, s, args[1:])
	})
}

func trustCommands(c *console) []*cobra.Command {
	ruling := func(ruling journal.Ruling, short string) *cobra.Command {
		return &cobra.Command{
			Use: string(ruling) + " NAME [REASON]", Short: short, Example: fmt.Sprintf("  assay skills %s deploy-site", ruling),
			Args: arguments(1, -1),
			RunE: withSkill(func(ctx context.Context, a *app.App, s skill.Skill, reason []string) error {
				return c.rule(ctx, a, s, journal.Verdict{Ruling: ruling, Reason: strings.Join(reason, " ")})
			}),
		}
	}
	return []*cobra.Command{
		whyCommand(c),
		ruling(journal.RuleApprove, "Recommend this version of a skill, and lift any quarantine"),
		ruling(journal.RuleReject, "Quarantine a skill, in this and later versions"),
		ruling(journal.RuleWithdraw, "Take back your approval or rejection"),
		checkCommand(c), pinCommand(c), unpinCommand(c),
	}
}

func (c *console) rule(ctx context.Context, a *app.App, s skill.Skill, verdict journal.Verdict) error {
	if _, err := a.Rule(ctx, s, verdict); err != nil {
		return err
	}
	return c.reportStanding(a, s)
}

// reportStanding says where a skill stands after a change.
func (c *console) reportStanding(a *app.App, s skill.Skill) error {
	infos, err := a.Describe(s)
	if err != nil {
		return err
	}
	return c.report(infos[0], func() { c.printf("%s is %s: %s.", s.Ref, tierOf(infos[0]), infos[0].Record.Reason) })
}

func checkCommand(c *console) *cobra.Command {
	var approve, remove bool
	cmd := &cobra.Command{
		Use: "check NAME [CMD]", Short: "Show, approve or set the check that runs on every use of a skill",
		Long: `Show, approve or set the check that runs on every use of a skill.

An approved check runs in the workspace, with your grants, when the skill loads
and when the agent stops. Red before and green after is a pass, so it should
assert that the work is fresh, and change nothing.`,
		Example: `  assay skills check deploy-site --approve
  assay skills check daily-digest 'test -s "digests/$(date +%F).md"'`,
		Args: arguments(1, 2),
		RunE: withSkill(func(ctx context.Context, a *app.App, s skill.Skill, rest []string) error {
			command := strings.Join(rest, "")
			switch {
			case remove && (approve || command != ""):
				return app.Usagef("Use --remove alone.", "--remove takes no check")
			case approve && command == "":
				if command = s.Check(); command == "" {
					return app.Usagef("Give one: assay skills check "+s.Ref+" CMD", "the skill %s proposes no check", s.Ref)
				}
			}
			if remove || command != "" {
				if _, err := a.Rule(ctx, s, journal.Verdict{Ruling: journal.RuleCheck, Check: command}); err != nil {
					return err
				}
			}
			records, err := a.Ledger().Judge(s)
			if err != nil {
				return err
			}
			return c.report(struct {
				Approved string `json:"approved"`
				Proposed string `json:"proposed"`
			}{records[0].Check, s.Check()}, func() { c.printf("%s", checksOf(records[0])) })
		}),
	}
	cmd.Flags().BoolVar(&approve, "approve", false, "approve the check that the skill proposes")
	cmd.Flags().BoolVar(&remove, "remove", false, "stop running the approved check")
	return cmd
}

func checksOf(r ledger.Record) string {
	var said []string
	if r.Check != "" {
		said = append(said, fmt.Sprintf("The check `%s` runs on every use.", r.Check))
	}
	if proposed := r.Skill.Check(); proposed != "" && proposed != r.Check {
		said = append(said, fmt.Sprintf("It proposes the check `%s`, which can only count against it until you run: assay skills check %s --approve", proposed, r.Skill.Ref))
	}
	if len(said) == 0 {
		return "It has no check of its own."
	}
	return strings.Join(said, "\n")
}

func pinCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "pin [NAME | CATEGORY | GLOB]...", Short: "Keep skills from being changed, retired or withheld automatically; alone, list the pins",
		Example: "  assay skills pin deploy-site ops 'aws-*'",
		RunE:    withApp(func(ctx context.Context, a *app.App, patterns []string) error { return c.pin(ctx, a, patterns, false) }),
	}
}

func unpinCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "unpin PIN...", Short: "Remove pins", Example: "  assay skills unpin ops", Args: arguments(1, -1),
		RunE: withApp(func(ctx context.Context, a *app.App, patterns []string) error { return c.pin(ctx, a, patterns, true) }),
	}
}

func (c *console) pin(ctx context.Context, a *app.App, patterns []string, remove bool) error {
	pins, err := a.Pin(ctx, patterns, remove)
	if err != nil {
		return err
	}
	return c.report(pins, func() {
		var rows [][]string
		for _, pin := range pins {
			rows = append(rows, []string{pin.Pattern, "pins " + text.Count(len(pin.Skills), "skill")})
		}
		if c.table(rows); len(rows) == 0 {
			c.progress("Nothing is pinned.")
		}
	})
}

func (c *console) rate(ctx context.Context, a *app.App, conversation *journal.Conversation, good bool) error {
	news, err := a.Rate(ctx, conversation, good)
	for _, item := range news {
		c.news(item)
	}
	return err
}

// askApproval puts the one question that a skill without checks needs answered.
func (c *console) askApproval(ctx context.Context, a *app.App, ids []string) {
	for _, id := range ids {
		s, err := a.Skill(ctx, id)
		if err != nil {
			continue // it has just been moved
		}
		question := fmt.Sprintf("The skill %s has been used 3 times with no fault or correction. Do you approve it?", s.Ref)
		if !c.interactive() || c.json {
			c.news(fmt.Sprintf("%s If so: assay skills approve %s", question, s.Ref))
			continue
		}
		if !c.agrees(ctx, question) {
			c.progress("It stays experimental, and you will not be asked again.")
			continue
		}
		news, err := a.Rule(ctx, s, journal.Verdict{Ruling: journal.RuleApprove})
		if err != nil {
			c.failure(err.Error())
		}
		for _, item := range news {
			c.news(item)
		}
	}
}
