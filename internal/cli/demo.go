package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/demo"
)

func demoCommand(c *console) *cobra.Command {
	var keep bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch Assay learn a skill, test it and repair it; needs no key or network",
		Long: `Watch Assay learn a skill, trust it, catch it going wrong, and repair it.

The model is a script. The loop, the tools, the journal and the skill library
are the real ones, and they work in a scratch folder, never in your home.`,
		Example: "  assay demo --keep",
		Args:    arguments(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return runDemo(cmd.Context(), c, keep) },
	}
	cmd.Flags().BoolVar(&keep, "keep", false, "keep the scratch project and home, to look around in")
	return cmd
}

func runDemo(ctx context.Context, c *console, keep bool) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	story := &c.out
	if c.json {
		story = &c.err
	}
	v := &view{console: c, live: !c.json}
	outcome, err := demo.Run(ctx, demo.Stage{
		Keep:    keep,
		Paced:   c.out.terminal && !c.json,
		Heading: func(s string) { c.line(story, bold, "\n"+s) },
		Say:     func(s string) { c.line(story, plain, s) },
		Show:    v.show,
	})
	if err != nil {
		return err
	}
	return c.report(outcome, func() {})
}
