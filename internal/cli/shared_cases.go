package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/text"
)

func acceptChecksCommand(c *console) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use: "accept-checks NAME", Short: "Show the checks of the cases that came with a skill, and let trials run them",
		Example: "  assay skills accept-checks deploy-site", Args: arguments(1, 1),
		RunE: withSkill(func(ctx context.Context, a *app.App, s skill.Skill, _ []string) error {
			all, err := a.WaitingCases(ctx, s)
			if err != nil {
				return err
			}
			if len(all) == 0 {
				c.progress("No case of " + s.Ref + " is waiting.")
			} else if !c.json {
				c.showCases(&c.out, all)
			}
			if len(all) > 0 && !yes && !c.mayAsk() {
				err = app.Usagef("Add --yes to accept them.", "there is nobody to ask, so no check was accepted")
			} else {
				err = c.decideCases(ctx, a, s.ID, all, yes, true)
			}
			return cmp.Or(c.report(all, func() {}), err)
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "accept them without asking")
	return cmd
}

func waiting(all []app.SharedCase) []app.SharedCase {
	return slices.DeleteFunc(slices.Clone(all), func(one app.SharedCase) bool { return one.Accepted })
}

// showCases never shortens a check, since that is what the user agrees to.
func (c *console) showCases(to *stream, all []app.SharedCase) {
	for _, one := range all {
		c.line(to, plain, fmt.Sprintf("Case %s: %s\n%s", one.ID, text.Line(one.Task, 300), text.Indent(one.Check, "  check | ")))
	}
}

// decideCases settles the cases whose checks have just been shown.
func (c *console) decideCases(ctx context.Context, a *app.App, name string, shown []app.SharedCase, accepted, ask bool) error {
	open := len(waiting(shown))
	if open == 0 {
		return nil
	}
	count := text.Count(open, "case")
	if !accepted && (!ask || !c.mayAsk() || !c.agrees(ctx, "Let trials run the checks of its "+count+", in scratch copies with no network or secrets?")) {
		c.notice(fmt.Sprintf("Trials leave out the %s that came with it until you accept the checks: assay skills accept-checks %s", count, name))
		return ctx.Err()
	}
	s, err := a.Skill(ctx, name)
	if err != nil {
		return err
	}
	if err := a.AcceptCases(ctx, s, shown); err != nil {
		return err
	}
	c.progress(fmt.Sprintf("Added %s. `assay skills trial %s` shows whether the skill helps here.", count, s.Ref))
	return nil
}

// offerWaitingCases comes before a trial. Its --yes is about the cost, and accepts no check.
func (c *console) offerWaitingCases(ctx context.Context, a *app.App, name string, yes bool) error {
	s, err := a.Skill(ctx, name)
	if err != nil {
		return err
	}
	all, err := a.WaitingCases(ctx, s)
	if err != nil {
		return err
	}
	c.showCases(&c.err, all)
	return c.decideCases(ctx, a, s.ID, all, false, !yes)
}
