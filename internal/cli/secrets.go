package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/secret"
	"github.com/assay-agent/assay/internal/text"
)

func secretsCommand(c *console) *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List the secrets, with their age and last use; never their values", Example: "  assay secrets list",
		Args: arguments(0, 0),
		RunE: withHome(func(_ context.Context, home app.Home, _ []string) error { return listSecrets(c, home) }),
	}
	remove := &cobra.Command{
		Use: "rm NAME", Aliases: []string{"remove"}, Short: "Remove a secret", Example: "  assay secrets rm GITHUB_TOKEN",
		Args: arguments(1, 1),
		RunE: withHome(func(_ context.Context, home app.Home, args []string) error {
			err := home.RemoveSecret(args[0])
			if err == nil {
				c.progress("Removed " + args[0] + ".")
			}
			return err
		}),
	}
	return group("secrets", "Keep keys in the encrypted vault", list, secretsSet(c), remove, secretsRotate(c), secretsScan(c))
}

func secretsSet(c *console) *cobra.Command {
	var (
		from  string
		ttl   time.Duration
		plain bool
	)
	cmd := &cobra.Command{
		Use: "set NAME", Short: "Store a secret, read from standard input or from a password manager",
		Example: `  assay secrets set GITHUB_TOKEN
  assay secrets set STRIPE_KEY --from op://Work/Stripe/credential`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) > 1 || len(args) == 1 && strings.Contains(args[0], "="):
				return app.Usagef("Run `assay secrets set NAME` and paste it there, or pipe it in.", "the value is not taken as an argument, which your shell's history would keep")
			case from != "" && plain:
				return app.Usagef("", "what is fetched with --from is always masked, so leave out --plain")
			case from == "" && cmd.Flags().Changed("ttl"):
				return app.Usagef("", "--ttl is for a secret that is fetched with --from; one that you type does not expire")
			}
			return arguments(1, 1)(cmd, args)
		},
		RunE: withHome(func(ctx context.Context, home app.Home, args []string) error {
			if from != "" {
				return home.LinkSecret(args[0], from, ttl)
			}
			if err := home.CheckSecretName(args[0]); err != nil {
				return err
			}
			value, err := c.readSecret(ctx)
			if err != nil {
				return err
			}
			if plain {
				return home.SetPlain(args[0], value)
			}
			masked, err := home.SetSecret(args[0], value)
			if err == nil && !masked {
				c.notice("This value is too short to be told from ordinary text, so it will not be masked in output.")
			}
			if err == nil {
				c.progress("Stored " + args[0] + linesOf(value) + ".")
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&from, "from", "", "fetch it from `SOURCE`: op://VAULT/ITEM/FIELD, bw:ITEM[/FIELD], bws:KEY or cmd:COMMAND")
	cmd.Flags().BoolVar(&plain, "plain", false, "it is a setting, such as a list of user ids: do not mask it")
	cmd.Flags().DurationVar(&ttl, "ttl", secret.DefaultTTL, "how long a fetched copy stays fresh")
	return cmd
}

func (c *console) readSecret(ctx context.Context) (string, error) {
	if c.in.terminal {
		return c.readHidden(ctx, "Value (not shown): ")
	}
	data, err := c.in.all(ctx)
	return text.Decode(data), err
}

// linesOf lets the user see that a paste arrived whole.
func linesOf(value string) string {
	if breaks := strings.Count(strings.TrimSpace(value), "\n"); breaks > 0 {
		return " (" + text.Count(breaks+1, "line") + ")"
	}
	return ""
}

func listSecrets(c *console, home app.Home) error {
	secrets, err := home.ListSecrets()
	if err != nil {
		return err
	}
	return c.report(orEmpty(secrets), func() {
		if len(secrets) == 0 {
			c.progress("The vault is empty. Add a secret with `assay secrets set NAME`.")
			return
		}
		rows := [][]string{{"NAME", "SET", "LAST USED", "SOURCE"}}
		for _, s := range secrets {
			if s.Plain {
				s.Source = "a setting, not masked"
			}
			rows = append(rows, []string{s.Name, ago(s.Updated), ago(s.LastUsed), s.Source})
		}
		c.table(rows)
	})
}

func ago(t time.Time) string {
	switch since := time.Since(t); {
	case t.IsZero():
		return "never"
	case since < time.Hour:
		return text.Count(int(since.Minutes()), "minute") + " ago"
	case since < 48*time.Hour:
		return text.Count(int(since.Hours()), "hour") + " ago"
	default:
		return text.Count(int(since.Hours()/24), "day") + " ago"
	}
}

func secretsRotate(c *console) *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use: "rotate", Short: "Encrypt the vault under a new master key", Example: "  assay secrets rotate --to passphrase",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return app.Usagef("To give one secret a new value, use `assay secrets set NAME`.", "rotate changes the vault's master key, and takes no name")
			}
			return nil
		},
		RunE: withHome(func(_ context.Context, home app.Home, _ []string) error {
			switch secret.KeySource(to) {
			case "", secret.FromKeyring, secret.FromPassphrase, secret.FromFile:
			default:
				return app.Usagef("", "--to must be keyring, passphrase or file")
			}
			if err := errors.Join(home.Create(), home.Vault().Rotate(secret.KeySource(to))); err != nil {
				return err
			}
			source, err := home.Vault().KeySource()
			c.progress(fmt.Sprintf("The vault has a new master key (source: %s).", source))
			return err
		}),
	}
	cmd.Flags().StringVar(&to, "to", "", "keep the new key in this `PLACE`: keyring, passphrase or file")
	return cmd
}
