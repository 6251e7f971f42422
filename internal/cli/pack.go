package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/text"
)

func packFlags(cmd *cobra.Command, opts *app.PackOptions) {
	cmd.Flags().StringVarP(&opts.Out, "out", "o", "", "write this `PATH`: a .tar.gz, .tar or .zip, or else a new folder (default NAME.tar.gz)")
	cmd.Flags().BoolVar(&opts.NoCases, "no-cases", false, "leave its cases out")
	cmd.Flags().StringSliceVar(&opts.Without, "without-case", nil, "leave out the cases with these `IDS`")
}

func packCommand(c *console) *cobra.Command {
	var opts app.PackOptions
	cmd := &cobra.Command{
		Use: "pack NAME", Short: "Write a skill and its cases to a portable archive or folder",
		Example: "  assay skills pack deploy-site\n  assay skills pack deploy-site --out ../team-skills/deploy-site", Args: arguments(1, 1),
		RunE: withSkill(func(ctx context.Context, a *app.App, s skill.Skill, _ []string) error {
			packed, err := a.PackSkill(ctx, s, opts, nil)
			if err != nil {
				return err
			}
			return c.reportPacked(packed)
		}),
	}
	packFlags(cmd, &opts)
	cmd.Flags().BoolVar(&opts.Replace, "replace", false, "overwrite an archive that is there")
	return cmd
}

func signCommand(c *console) *cobra.Command {
	var opts app.PackOptions
	var signing app.Signing
	var fromStdin bool
	cmd := &cobra.Command{
		Use: "sign PACK|NAME", Short: "Sign a packed skill, or a review of it, with an SSH key; a skill of the library is packed first",
		Example: "  assay skills sign deploy-site.tar.gz --key ~/.ssh/id_ed25519\n  assay skills sign deploy-site.tar.gz --review 'Read it all; its cases pass on Debian.'",
		Args:    arguments(1, 1),
	}
	cmd.RunE = withApp(func(ctx context.Context, a *app.App, args []string) error {
		if err := refuseEmpty(cmd, "review", "key"); err != nil {
			return err
		}
		signing.Passphrase = func(path string) (string, error) { return c.passphrase(ctx, path, fromStdin) }
		packed, err := signTarget(ctx, a, args[0], opts, signing)
		if err != nil {
			return err
		}
		return c.reportPacked(packed)
	})
	packFlags(cmd, &opts)
	cmd.Flags().StringVar(&signing.Key, "key", "", "sign with the key in `FILE`, or with the SSH agent's for a .pub file")
	cmd.Flags().BoolVar(&fromStdin, "passphrase-stdin", false, "read the key's passphrase from standard input")
	cmd.Flags().StringVar(&signing.Review, "review", "", "sign `TEXT` as your review of this version, and not the skill as yours")
	cmd.Flags().BoolVar(&opts.Replace, "replace", false, "drop the signatures and reviews that it has, as you must after changing it")
	return cmd
}

func signTarget(ctx context.Context, a *app.App, target string, opts app.PackOptions, signing app.Signing) (*app.Packed, error) {
	_, missing := os.Stat(target)
	if packs := opts.Out != "" || opts.NoCases || len(opts.Without) > 0; missing == nil && !packs {
		return a.SignPack(ctx, target, signing, opts.Replace)
	}
	s, err := a.Skill(ctx, target)
	switch {
	case err == nil:
		return a.PackSkill(ctx, s, opts, &signing)
	case missing == nil:
		return nil, app.Usagef("--out and the flags for cases are for a skill of the library.", "%s is signed in place", target)
	case strings.ContainsAny(target, "./"):
		return nil, app.Usagef("Name an archive, a folder or a skill of the library.", "there is no file or skill %s", target)
	}
	return nil, err
}

func (c *console) passphrase(ctx context.Context, path string, fromStdin bool) (string, error) {
	if c.interactive() {
		return c.askHidden("Passphrase of " + text.Printable(path) + ": ")
	}
	if !fromStdin {
		return "", app.Usagef("Add the key to ssh-agent, or pipe the passphrase in with --passphrase-stdin.", "%s has a passphrase, and there is nobody to ask", path)
	}
	line, err := c.in.line(ctx)
	if errors.Is(err, io.EOF) {
		return "", nil
	}
	return line, err
}

func (c *console) reportPacked(p *app.Packed) error {
	for _, note := range p.Notes {
		c.notice(note)
	}
	return c.report(p, func() {
		c.printf("Whoever gets it can read these files:")
		c.showFiles(p.Files)
		for _, one := range p.Cases { // whole, since a kept task holds earlier messages too
			c.printf("Case %s:\n%s\n%s", one.ID, text.Indent(one.Task, "  task  | "), text.Indent(one.Check, "  check | "))
		}
		c.printf("\nSkill:   %s, version %s\nHash:    %s", p.Name, text.Head(p.Version, shortVersion), p.Hash)
		c.showSeals(p.Seals)
		c.printf("Wrote %s.", p.Path)
	})
}

func signersCommand(c *console) *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List the trusted signers", Example: "  assay skills signers list", Args: arguments(0, 0),
		RunE: withHome(func(_ context.Context, home app.Home, _ []string) error {
			all, problems, err := home.Signers().List()
			if err != nil {
				return err
			}
			for _, problem := range problems {
				c.notice(problem)
			}
			return c.report(orEmpty(all), func() {
				var rows [][]string
				for _, signer := range all {
					rows = append(rows, []string{signer.Name, signer.Fingerprint, strings.Join(signer.Options, ",")})
				}
				if c.table(rows); len(rows) == 0 {
					c.progress("You trust no signer yet. `assay skills signers add NAME KEY.pub` adds one.")
				}
			})
		}),
	}
	add := &cobra.Command{
		Use: "add NAME KEY", Short: "Trust a public key, given as a file or as its line, under a name",
		Example: "  assay skills signers add ana@example.com ana.pub", Args: arguments(2, -1),
		RunE: withHome(func(_ context.Context, home app.Home, args []string) error {
			added, err := home.AddSigner(args[0], strings.Join(args[1:], " "))
			if err != nil {
				return err
			}
			return c.report(orEmpty(added), func() {
				for _, signer := range added {
					c.printf("You now trust %s as %s.", signer.Fingerprint, signer.Name)
				}
				if len(added) == 0 {
					c.progress("That key is on the list already.")
				}
			})
		}),
	}
	remove := &cobra.Command{
		Use: "remove NAME|FINGERPRINT", Aliases: []string{"rm"}, Short: "Stop trusting a signer",
		Example: "  assay skills signers remove ana@example.com", Args: arguments(1, 1),
		RunE: withHome(func(_ context.Context, home app.Home, args []string) error {
			if err := home.Create(); err != nil {
				return err
			}
			removed, err := home.Signers().Remove(args[0])
			if err != nil {
				return err
			} else if len(removed) == 0 {
				return app.Usagef("`assay skills signers` lists them.", "no trusted signer is named %q", args[0])
			}
			return c.report(removed, func() {
				for _, signer := range removed {
					c.printf("You no longer trust %s (%s). Skills that are installed stay.", signer.Name, signer.Fingerprint)
				}
			})
		}),
	}
	return group("signers", "Keep the list of people whose signatures you know", list, add, remove)
}
