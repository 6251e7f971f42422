package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/skill"
)

func sharingCommands(c *console) []*cobra.Command {
	return []*cobra.Command{installCommand(c), updateCommand(c), removeSkillCommand(c), acceptChecksCommand(c), packCommand(c), signCommand(c), signersCommand(c)}
}

// consent is what the user has agreed to beforehand.
type consent struct {
	yes, dryRun, full, checks bool
	overwrite, newSigner      bool
}

func offerFlags(cmd *cobra.Command, source *app.SourceOptions, given *consent) {
	flags := cmd.Flags()
	flags.StringVar(&source.Ref, "ref", "", "take this git branch, tag or commit, as `REF`")
	flags.StringVar(&source.Path, "path", "", "look only in this `FOLDER` of the source")
	flags.BoolVar(&source.Archive, "archive", false, "take the URL for an archive's, though it does not end like one")
	flags.StringVar(&source.Hash, "hash", "", "refuse it unless it, or its archive, has this `SHA256`")
	flags.StringVar(&source.SignedBy, "signed-by", "", "refuse it unless this trusted `SIGNER`, or fingerprint, signed it")
	flags.BoolVarP(&given.yes, "yes", "y", false, "go ahead without asking")
	flags.BoolVar(&given.dryRun, "dry-run", false, "check, scan and show it, and change nothing")
	flags.BoolVar(&given.checks, "accept-checks", false, "also let trials run the checks of its cases")
}

// refuseEmpty keeps an unset variable in a script from turning a safeguard off.
func refuseEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flags().Lookup(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return app.Usagef("", "--%s is empty", name)
		}
	}
	return nil
}

func installCommand(c *console) *cobra.Command {
	var opts app.InstallOptions
	var given consent
	cmd := &cobra.Command{
		Use: "install SOURCE", Short: "Install a skill from a folder, an archive or a git URL, after showing it",
		Example: "  assay skills install ./deploy-site.tar.gz\n  assay skills install https://example.com/team/skills.git --ref v2 --skill deploy-site",
		Args:    arguments(1, 1),
	}
	cmd.RunE = withApp(func(ctx context.Context, a *app.App, args []string) error {
		if err := refuseEmpty(cmd, "hash", "signed-by", "ref"); err != nil {
			return err
		}
		ctx, stop := interruptible(ctx)
		defer stop()
		opts.Location = args[0]
		offers, err := a.OfferSkills(ctx, opts)
		if err != nil {
			return err
		}
		defer offers.Close()
		err = c.decideOffers(ctx, a, offers, given)
		return cmp.Or(c.report(offers, func() {}), err)
	})
	offerFlags(cmd, &opts.SourceOptions, &given)
	cmd.Flags().StringSliceVar(&opts.Skills, "skill", nil, "of several skills, take those in the folders with these `NAMES`")
	cmd.Flags().BoolVar(&opts.All, "all", false, "take every skill of the source")
	cmd.Flags().StringVar(&opts.Category, "category", "", "put it in this `FOLDER` of the library")
	cmd.Flags().BoolVar(&given.full, "full", false, "show the text of every file, and not only of SKILL.md")
	return cmd
}

func updateCommand(c *console) *cobra.Command {
	var opts app.SourceOptions
	var given consent
	cmd := &cobra.Command{
		Use: "update NAME", Short: "Fetch an installed skill again, and show what changed; a new version starts as experimental",
		Example: "  assay skills update deploy-site\n  assay skills update deploy-site --ref v3 --dry-run", Args: arguments(1, 1),
	}
	cmd.RunE = withSkill(func(ctx context.Context, a *app.App, s skill.Skill, _ []string) error {
		if err := refuseEmpty(cmd, "hash", "signed-by", "ref", "from"); err != nil {
			return err
		}
		ctx, stop := interruptible(ctx)
		defer stop()
		offer, err := a.OfferUpdate(ctx, s, opts, given.overwrite)
		if err != nil {
			return err
		}
		defer offer.Close()
		given.full = true
		err = c.decideOffers(ctx, a, app.Offers{offer}, given)
		return cmp.Or(c.report(offer, func() {}), err)
	})
	offerFlags(cmd, &opts, &given)
	cmd.Flags().StringVar(&opts.Location, "from", "", "fetch it from this `SOURCE`, now and later")
	cmd.Flags().BoolVar(&given.overwrite, "overwrite", false, "replace your own edits, which stay in the history")
	cmd.Flags().BoolVar(&given.newSigner, "new-signer", false, "take it although an earlier signer has not signed it")
	return cmd
}

func removeSkillCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "remove NAME", Aliases: []string{"uninstall"}, Short: "Move a skill to the archive", Example: "  assay skills remove deploy-site", Args: arguments(1, 1),
		RunE: withSkill(func(ctx context.Context, a *app.App, s skill.Skill, _ []string) error {
			removed, err := a.RemoveSkill(ctx, s)
			if err != nil {
				return err
			}
			return c.report(removed, func() {
				c.printf("Moved %s to %s. `assay curator restore %s` brings it back.", s.Ref, removed.Archived, s.Ref)
			})
		}),
	}
}

// mayAsk is false with --json, which shows nothing to decide on until it is over.
func (c *console) mayAsk() bool { return c.interactive() && !c.json }

func (c *console) decideOffers(ctx context.Context, a *app.App, offers app.Offers, given consent) (outcome error) {
	for _, o := range offers {
		if o.Status != app.OfferCurrent {
			c.showOffer(o, given.full)
		} else if c.showCurrent(o); !given.checks {
			continue
		}
		if given.dryRun {
			continue
		}
		if o.Status != app.OfferCurrent {
			if err := c.agreeTo(ctx, o, given); ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				outcome = err // the others are still shown
				continue
			}
			if err := a.Take(ctx, o); err != nil {
				return err
			}
			c.showTaken(o)
		}
		if err := c.decideCases(ctx, a, o.ID, o.Cases, given.checks, !given.yes); err != nil {
			return err
		}
	}
	return outcome
}

// agreeTo does not let --yes stand for losing edits or a signer: each needs its own flag, or an answer.
func (c *console) agreeTo(ctx context.Context, o *app.Offer, given consent) error {
	var flags []string
	question := "Install " + o.Name
	if !given.yes {
		flags = append(flags, "--yes")
	}
	if o.Edited && !given.overwrite {
		flags, question = append(flags, "--overwrite"), question+", in place of your edits"
	}
	if o.SignerChange != "" && !given.newSigner {
		flags, question = append(flags, "--new-signer"), question+", although its signer has changed"
	}
	switch {
	case len(flags) == 0:
		return nil
	case !c.mayAsk():
		return app.Usagef("To go ahead, add "+strings.Join(flags, " ")+".", "there is nobody to ask, so nothing was installed")
	case c.agrees(ctx, question+"?"):
		return nil
	}
	c.progress(o.Name + " was not installed.")
	return exit(exitCancelled)
}
