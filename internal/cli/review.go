package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/skill"
)

func reviewCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "review NAME", Short: "Have the auditor read a skill; it can hold a promotion, never cause one",
		Example: "  assay skills review deploy-site", Args: arguments(1, 1),
		RunE: withSkill(func(ctx context.Context, a *app.App, s skill.Skill, _ []string) error {
			ctx, stop := interruptible(ctx)
			defer stop()
			if warning := a.AuditWarning(); warning != "" {
				c.notice(warning)
			}
			review, news, err := a.ReviewSkill(ctx, s)
			if err != nil {
				return err
			}
			for _, item := range news {
				c.news(item)
			}
			return c.report(struct {
				Name    string   `json:"name"`
				Version string   `json:"version"`
				Holds   bool     `json:"holds"`
				Reasons []string `json:"reasons"`
			}{s.Ref, review.Version, review.Holds, review.Reasons}, func() {
				if review.Holds {
					c.printf("The auditor holds any promotion of %s.", s.Ref)
				} else {
					c.printf("The auditor has no objection to %s. That is no evidence that it works.", s.Ref)
				}
				for _, reason := range review.Reasons {
					c.paragraph("  ", reason)
				}
			})
		}),
	}
}
