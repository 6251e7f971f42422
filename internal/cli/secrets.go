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
			return home.RemoveSecret(args[0])
		}),
	}
	return group("secrets", "Keep keys in the encrypted vault", list, secretsSet(c), remove, secretsRotate(c), secretsScan(c))
}

func secretsSet(c *console) *cobra.Command {
	var (
		from string
		ttl  time.Duration
	)
	cmd := &cobra.Command{
		Use: "set NAME", Short: "Store a secret, read from standard input or from a password manager",
		Example: `  assay secrets set GITHUB_TOKEN
  assay secrets set STRIPE_KEY --from op://Work/Stripe/credential`,
		Args: arguments(1, 1),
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
	secrets, err := home.Vault().List()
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

func secretsScan(c *console) *cobra.Command {
	var fix, yes bool
	cmd := &cobra.Command{
		Use: "scan", Short: "Find plain-text keys in the home, skills, histories, ~/.env and shell start-up files", Example: "  assay secrets scan --fix",
		Args: arguments(0, 0),
		RunE: withHome(func(ctx context.Context, home app.Home, _ []string) error {
			audit, err := home.Scan(ctx)
			if err != nil {
				return err
			}
			defer audit.Close()
			if !c.json {
				showLeaks(c, audit, fix)
			}
			if fix {
				err = audit.Fix(ctx, func(diff string) bool { return c.agreeToEdit(ctx, diff, yes) })
			}
			return errors.Join(err, c.report(audit, func() {
				if audit.Scrubbed {
					c.printf("The vault holds %s that were found, the history is scrubbed, and %s edited.", text.Count(len(audit.Stored), "key"), text.Count(len(audit.Edited), "file"))
				}
			}))
		}),
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "move the keys into the vault, scrub the history, and offer to edit the files")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "with --fix, make each edit after showing it")
	return cmd
}

func showLeaks(c *console, audit *app.Audit, fixing bool) {
	for _, leak := range audit.Leaks {
		if leak.Kind == "key" {
			c.printf("%s: a key in plain text (%s)", audit.Where(leak), leak.Name)
		} else {
			c.printf("%s: reads %s; declare the variable in the skill and grant it instead", audit.Where(leak), leak.Name)
		}
	}
	for _, problem := range audit.Unread {
		c.notice("Not scanned: " + problem)
	}
	if len(audit.Leaks) == 0 {
		c.printf("Nothing found.")
	} else if !fixing {
		c.progress("`assay secrets scan --fix` moves keys into the vault.")
	}
}

func (c *console) agreeToEdit(ctx context.Context, diff string, yes bool) bool {
	c.diff(&c.err, diff)
	if !yes && !c.interactive() {
		c.notice("Not edited, since there is nobody to ask. Add --yes to make this change.")
	}
	if yes || !c.interactive() {
		return yes
	}
	answer, _ := c.askFresh(ctx, "Make this change? [y/N] ")
	return strings.EqualFold(strings.TrimSpace(answer), "y")
}
