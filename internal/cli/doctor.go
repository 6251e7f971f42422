package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/text"
)

func doctorCommand(c *console) *cobra.Command {
	var offline bool
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check the home, the store, the shell, the skills and each model", Example: "  assay doctor --offline",
		Args: arguments(0, 0),
		RunE: withHome(func(ctx context.Context, home app.Home, _ []string) error {
			var findings []app.Finding
			code := exitOK
			app.Doctor(ctx, home, offline, func(finding app.Finding) {
				findings = append(findings, finding)
				if code == exitOK {
					code = exitCode(finding.Err)
				}
				if !c.json {
					look := map[app.Health]style{app.Warning: yellow, app.Broken: red}[finding.Status]
					c.line(&c.out, look, fmt.Sprintf("%-7s  %-13s  %s", finding.Status, finding.Name, strings.TrimSpace(text.Indent(finding.Detail, strings.Repeat(" ", 24)))))
				}
			})
			if err := c.report(findings, func() {}); err != nil || code == exitOK {
				return err
			}
			return exit(code)
		}),
	}
	cmd.Flags().BoolVar(&offline, "offline", false, "send no request to any model")
	return cmd
}
