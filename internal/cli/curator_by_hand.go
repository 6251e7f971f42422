package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
)

func curatorAdopt(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "adopt NAME...", Short: "Hand skills of yours to the agent, which may then edit and retire them", Example: "  assay curator adopt deploy-site", Args: arguments(1, -1),
		RunE: withApp(func(ctx context.Context, a *app.App, names []string) error {
			skills, err := a.AdoptSkills(ctx, names)
			if err != nil {
				return err
			}
			return c.report(skills, func() {
				for _, s := range skills {
					c.printf("%s is the agent's, until you edit it.", s.Name)
				}
			})
		}),
	}
}

func curatorLedger(c *console) *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use: "ledger [NAME]", Short: "List the changes to all skills, or to one", Example: "  assay curator ledger --limit 10", Args: arguments(0, 1),
		RunE: withApp(func(ctx context.Context, a *app.App, args []string) error {
			if err := checkLimit(limit); err != nil {
				return err
			}
			log, err := changesTo(ctx, a, args, limit)
			if err != nil {
				return err
			}
			return c.report(log, func() {
				if len(log) == 0 {
					c.progress("No skill has been changed yet.")
					return
				}
				rows := logRows(log)
				rows[0] = append([]string{"SKILL"}, rows[0]...)
				for i, step := range log {
					rows[i+1] = append([]string{step.ID}, rows[i+1]...)
				}
				c.table(rows)
			})
		}),
	}
	cmd.Flags().IntVar(&limit, "limit", 50, "show the latest `N`")
	return cmd
}

func changesTo(ctx context.Context, a *app.App, name []string, limit int) ([]app.SkillChange, error) {
	if len(name) == 0 {
		return a.LibraryLog(limit)
	}
	s, err := a.Skill(ctx, name[0])
	if err != nil {
		return nil, err
	}
	log, err := a.SkillLog(s)
	return log[max(len(log)-limit, 0):], err
}
