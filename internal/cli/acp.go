package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/acp"
	"github.com/assay-agent/assay/internal/app"
)

func acpCommands(c *console) []*cobra.Command {
	serve := &cobra.Command{
		Use: "acp", Short: "Work in an editor such as Zed, over the Agent Client Protocol", Args: arguments(0, 0),
		Example: "  assay acp\n  assay --profile work acp",
		RunE: withApp(func(ctx context.Context, a *app.App, _ []string) error {
			if c.in.terminal {
				c.notice(`This speaks JSON-RPC, and is for an editor to start: give it the command "assay" with the argument "acp". Ctrl-D leaves.`)
			}
			ctx, stop := interruptible(ctx)
			defer stop()
			acp.Serve(ctx, acp.Options{App: a, Version: version(), In: os.Stdin, Out: os.Stdout, Log: os.Stderr})
			return nil
		}),
	}
	return []*cobra.Command{serve, hooksCommand(c)}
}
