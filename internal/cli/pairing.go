package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
)

func gatewayCommands(c *console) []*cobra.Command { return []*cobra.Command{pairingCommand(c)} }

func pairingCommand(c *console) *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List the paired users", Example: "  assay pairing list",
		Args: arguments(0, 0),
		RunE: withApp(func(_ context.Context, a *app.App, _ []string) error {
			users, err := a.Pairings().List()
			if err != nil {
				return err
			}
			return c.report(users, func() {
				if len(users) == 0 {
					c.progress("Nobody is paired.")
					return
				}
				rows := [][]string{{"PLATFORM", "ID", "NAME", "APPROVED"}}
				for _, user := range users {
					rows = append(rows, []string{user.Platform, user.ID, user.Name, user.Approved.Local().Format(time.DateOnly)})
				}
				c.table(rows)
			})
		}),
	}
	revoke := &cobra.Command{
		Use: "revoke PLATFORM ID", Short: "Take a user's pairing back", Example: "  assay pairing revoke telegram 123456789",
		Args: arguments(2, 2),
		RunE: withApp(func(_ context.Context, a *app.App, args []string) error {
			user, err := a.RevokePairing(args[0], args[1])
			if err != nil {
				return err
			}
			return c.report(user, func() { c.printf("%s on %s is no longer paired.", user.ID, user.Platform) })
		}),
	}
	return group("pairing", "The chat users who came paired from Hermes; Assay has no chat gateway yet", list, revoke)
}
