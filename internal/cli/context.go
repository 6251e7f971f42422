package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
)

func contextCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "context", Short: "Show what a new conversation here sends before your words", Example: "  assay context --json",
		Args: arguments(0, 0),
		RunE: withApp(func(ctx context.Context, a *app.App, _ []string) error { return showContext(ctx, c, a) }),
	}
}

func showContext(ctx context.Context, c *console, a *app.App) error {
	const barWidth = 40
	folder, err := workingFolder()
	if err != nil {
		return err
	}
	report, err := a.Context(ctx, folder, c.notice)
	if err != nil {
		return err
	}
	return c.report(report, func() {
		rows := [][]string{{"PART", "BYTES", ""}}
		for _, part := range report.Parts {
			rows = append(rows, []string{part.Name, strconv.Itoa(part.Bytes), strings.Repeat("█", max(1, part.Bytes*barWidth/report.TotalBytes))})
		}
		c.table(append(rows, []string{"total", strconv.Itoa(report.TotalBytes), fmt.Sprintf("about %d tokens", report.EstimatedTokens)}))
	})
}
