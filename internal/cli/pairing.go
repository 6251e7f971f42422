package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/gateway/pairing"
	"github.com/assay-agent/assay/internal/text"
)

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
				rows := [][]string{{"PLATFORM", "ID", "NAME", "APPROVED", "RANK"}}
				for _, user := range users {
					rows = append(rows, []string{user.Platform, user.ID, user.Name, user.Approved.Local().Format(time.DateOnly), rankOf(user)})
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
			return c.report(user, func() {
				if c.printf("%s on %s is no longer paired.", user.ID, user.Platform); user.Owner {
					c.progress("Jobs that name their chat still deliver there: see `assay cron list`.")
				}
			})
		}),
	}
	return group("pairing", "Say who may write to Assay in chat apps", list,
		pendingCommand(c, "pending", "List the strangers who have been given a code", false),
		admitCommand(c, "approve PLATFORM CODE", "Let in the stranger who has a code", "telegram K7QF2M9X --owner", (*app.App).ApprovePairing),
		admitCommand(c, "add PLATFORM ID", "Let in a user by their id, or change their rank", "telegram 123456789", (*app.App).AddPairing),
		revoke, pendingCommand(c, "clear-pending", "Take back every code, which makes room for new ones", true))
}

func rankOf(user pairing.User) string {
	return map[bool]string{true: "owner", false: "guest"}[user.Owner]
}

func admitCommand(c *console, use, short, example string, admit func(a *app.App, platform, who string, owner bool) (pairing.User, error)) *cobra.Command {
	var owner bool
	cmd := &cobra.Command{
		Use: use, Short: short, Args: arguments(2, 2),
		RunE: withApp(func(_ context.Context, a *app.App, args []string) error {
			user, err := admit(a, args[0], args[1], owner)
			if err != nil {
				return err
			}
			return c.report(user, func() {
				rights := "a guest, with no shell. If it is you: assay pairing add " + user.Platform + " " + text.ShellQuote(user.ID) + " --owner"
				if user.Owner {
					rights = "an owner, with your shell and your memory."
				}
				c.printf("%s on %s is now %s", strings.TrimSpace(user.Name+" "+user.ID), user.Platform, rights)
			})
		}),
	}
	cmd.Example = "  assay pairing " + cmd.Name() + " " + example
	cmd.Flags().BoolVar(&owner, "owner", false, "it is you: give them the shell, the skills and your memory")
	return cmd
}

func pendingCommand(c *console, use, short string, drop bool) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Example: "  assay pairing " + use, Args: arguments(0, 0),
		RunE: withApp(func(_ context.Context, a *app.App, _ []string) error {
			pending, err := a.PendingPairings(drop)
			if err != nil {
				return err
			}
			return c.report(pending, func() {
				rows := [][]string{{"PLATFORM", "ID", "NAME", "ASKED"}}
				for _, request := range pending {
					rows = append(rows, []string{request.Platform, request.Sender.ID, request.Sender.Name, request.Asked.Local().Format("15:04")})
				}
				if len(pending) == 0 {
					c.progress("Nobody is waiting.")
				} else if c.table(rows); drop {
					c.progress("Their codes no longer work.")
				}
			})
		}),
	}
}
