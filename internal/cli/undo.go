package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
)

func undoCommand(c *console) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "undo [ID]", Short: "Take back the last turn here: its files and its messages", Example: "  assay diff && assay undo",
		Args: arguments(0, 1),
		RunE: withConversation(func(ctx context.Context, a *app.App, conversation *journal.Conversation) error {
			return undoTurn(ctx, c, a, conversation, force)
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "go ahead although a snapshot is missing")
	return cmd
}

func diffCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "diff [ID]", Short: "Show what the last turn here did to the files", Example: "  assay diff",
		Args: arguments(0, 1),
		RunE: withConversation(func(ctx context.Context, a *app.App, conversation *journal.Conversation) error {
			return showTurnDiff(ctx, c, a, conversation)
		}),
	}
}

// withConversation finds the conversation that is named, else this folder's latest.
func withConversation(do func(context.Context, *app.App, *journal.Conversation) error) func(*cobra.Command, []string) error {
	return withApp(func(ctx context.Context, a *app.App, args []string) error {
		conversation, err := namedOrLatest(a, args)
		if err != nil {
			return err
		}
		return do(ctx, a, conversation)
	})
}

// undo is /undo [--force].
func (ch *chat) undo(ctx context.Context, arg string) (string, error) {
	if arg != "" && arg != "--force" {
		return "", errors.New("use /undo or /undo --force; it goes back one turn at a time, and /rollback N goes back several")
	}
	return "", undoTurn(ctx, ch.console, ch.app, ch.session.Conversation(), arg == "--force")
}

func undoTurn(ctx context.Context, c *console, a *app.App, conversation *journal.Conversation, force bool) error {
	undone, err := a.Undo(ctx, conversation, force)
	if err != nil {
		return err
	}
	return c.report(undone, func() { c.printf("%s", undone.Describe()) })
}

func showTurnDiff(ctx context.Context, c *console, a *app.App, conversation *journal.Conversation) error {
	diff, err := a.Diff(ctx, conversation)
	if err != nil {
		return err
	}
	return c.report(diff, func() {
		if c.diff(&c.out, diff.Diff); diff.Diff == "" {
			c.progress("The last turn changed no file.")
		}
	})
}

func (c *console) diff(to *stream, diff string) {
	for line := range strings.Lines(diff) {
		c.line(to, map[byte]style{'+': green, '-': red, '@': cyan}[line[0]], line)
	}
}
