package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill/ledger"
)

type proposal struct {
	Number       int64         `json:"number"`
	Skill        string        `json:"skill"`
	By           journal.Actor `json:"by"`
	Reason       string        `json:"reason"`
	Conversation string        `json:"conversation"`
	Archives     []string      `json:"archives"` // the skills that accepting it would archive
	Diff         string        `json:"diff"`
}

func proposalsCommand(c *console) *cobra.Command {
	list := &cobra.Command{
		Use: "list [NUMBER | NAME]...", Aliases: []string{"show"}, Short: "Show the proposals as diffs", Example: "  assay skills proposals list",
		RunE: withApp(func(ctx context.Context, a *app.App, names []string) error {
			open, err := a.FindProposals(ctx, names)
			if err != nil {
				return err
			}
			return c.showProposals(a, open)
		}),
	}
	decide := func(verb, done, short string) *cobra.Command {
		return &cobra.Command{
			Use: verb + " (NUMBER | NAME)...", Short: short, Example: "  assay skills proposals " + verb + " 412", Args: arguments(1, -1),
			RunE: withApp(func(ctx context.Context, a *app.App, names []string) error {
				chosen, err := a.FindProposals(ctx, names)
				if err != nil {
					return err
				}
				var numbers []int64
				for _, p := range chosen {
					if err := a.Decide(ctx, p, verb == "accept"); err != nil {
						return err
					}
					numbers = append(numbers, p.Number)
					c.progress(fmt.Sprintf("%s proposal %d for %s.", done, p.Number, p.Skill.Ref))
				}
				return c.report(numbers, func() {})
			}),
		}
	}
	return group("proposals", "Review the changes to skills that wait for you", list,
		decide("accept", "Accepted", "Make proposals live; a skill that you approved stays approved"),
		decide("decline", "Declined", "Close proposals"))
}

func (c *console) showProposals(a *app.App, open []ledger.Proposal) error {
	shown := make([]proposal, len(open))
	for i, p := range open {
		shown[i] = proposal{Number: p.Number, Skill: p.Skill.Ref, By: p.Wanted.By, Reason: p.Wanted.Reason, Conversation: p.Wanted.Source, Archives: []string{}}
		for _, absorbed := range p.Wanted.Absorbs {
			shown[i].Archives = append(shown[i].Archives, absorbed.ID)
		}
		if p.Wanted.Version == "" {
			shown[i].Archives = append(shown[i].Archives, p.ID)
			continue
		}
		var err error
		if shown[i].Diff, err = a.SkillDiff(p.Skill, []string{p.Wanted.Parent, p.Wanted.Version}); err != nil {
			c.notice(fmt.Sprintf("Proposal %d cannot be shown: %v", p.Number, err))
		}
	}
	return c.report(shown, func() {
		for _, p := range shown {
			c.line(&c.out, bold, fmt.Sprintf("Proposal %d for %s, by the %s", p.Number, p.Skill, p.By))
			if p.Reason != "" {
				c.printf("Because %s.", p.Reason)
			}
			for _, name := range p.Archives {
				c.printf("It archives %s.", name)
			}
			c.printDiff(p.Diff + "\n")
		}
		if len(shown) == 0 {
			c.progress("No proposal is waiting.")
		} else {
			c.progress("Decide with: assay skills proposals accept|decline NUMBER")
		}
	})
}
