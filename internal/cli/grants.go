package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
)

func grantsCommand(c *console) *cobra.Command {
	var all bool
	list := &cobra.Command{
		Use: "list", Short: "List the standing grants", Example: "  assay grants list",
		Args: arguments(0, 0),
		RunE: withApp(func(_ context.Context, a *app.App, _ []string) error {
			grants, err := a.Grants().List()
			if err != nil {
				return err
			}
			grants = slices.DeleteFunc(grants, func(g app.Grant) bool { return !all && g.Conversation != "" })
			return c.report(grants, func() {
				for _, g := range grants {
					c.printf("%-3s %s", g.ID, describeGrant(g))
				}
				if len(grants) == 0 {
					c.progress("There are no standing grants.")
				}
			})
		}),
	}
	list.Flags().BoolVar(&all, "all", false, "include those for single conversations")

	var wanted journal.Grant
	add := &cobra.Command{
		Use: "add", Short: "Allow secrets, hosts, paths or commands without asking",
		Example: `  assay grants add --skill deploy --secret DEPLOY_TOKEN --command 'git push *'
  assay grants add --path ~/notes`,
		Args: arguments(0, 0),
		RunE: withApp(func(ctx context.Context, a *app.App, _ []string) error {
			added, err := a.AddGrant(wanted)
			if err != nil {
				return err
			}
			for _, doubt := range a.GrantDoubts(ctx, added) {
				c.notice(doubt)
			}
			return c.report(added, func() { c.printf("Grant %s: %s", added.ID, describeGrant(added)) })
		}),
	}
	flags := add.Flags()
	flags.StringVar(&wanted.Skill, "skill", "", "only while the skill of this `NAME` is loaded")
	flags.StringVar(&wanted.Job, "job", "", "only for the scheduled job of this `NAME`")
	flags.StringArrayVar(&wanted.Secrets, "secret", nil, "give commands the secret of this `NAME`")
	flags.StringArrayVar(&wanted.Hosts, "host", nil, "approve commands run on `HOST` by ssh; with --secret, send the secret only there")
	flags.StringArrayVar(&wanted.Paths, "path", nil, "make `PATH` writable")
	flags.StringArrayVar(&wanted.Commands, "command", nil, "approve commands, or MCP tools, that match `PATTERN`")

	remove := &cobra.Command{
		Use: "rm ID", Aliases: []string{"remove"}, Short: "Take a grant back", Example: "  assay grants rm 2",
		Args: arguments(1, 1),
		RunE: withApp(func(_ context.Context, a *app.App, args []string) error {
			removed, err := a.RemoveGrant(args[0])
			if err != nil {
				return err
			}
			return c.report(removed, func() { c.printf("Removed grant %s: %s", removed.ID, describeGrant(removed)) })
		}),
	}
	return group("grants", "What the agent may use without asking", list, add, remove)
}

func describeGrant(g app.Grant) string {
	join := func(pairs ...string) string {
		var parts []string
		for pair := range slices.Chunk(pairs, 2) {
			if pair[1] != "" {
				parts = append(parts, pair[0]+" "+pair[1])
			}
		}
		return strings.Join(parts, "; ")
	}
	list := func(items []string) string { return strings.Join(items, ", ") }
	return join("secrets", list(g.Secrets), "hosts", list(g.Hosts), "paths", list(g.Paths), "commands", list(g.Commands), "exactly", list(g.Exact)) +
		" (" + cmp.Or(join("skill", g.Skill, "job", g.Job, "conversation", g.Conversation, "folder", g.Folder), "everywhere") + ")"
}
