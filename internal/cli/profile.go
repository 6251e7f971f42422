package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
)

func profileCommand(c *console) *cobra.Command {
	list := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the profiles; * marks the one that is used without -p", Example: "  assay profile list", Args: arguments(0, 0),
		RunE: withAnyHome(func(_ context.Context, home app.Home, _ []string) error {
			profiles, err := home.Profiles()
			if err != nil {
				return err
			}
			return c.report(profiles, func() { c.showProfiles(profiles...) })
		}),
	}
	show := &cobra.Command{
		Use: "show [NAME]", Short: "Show a profile's model and folder", Example: "  assay profile show work", Args: arguments(0, 1),
		RunE: withAnyHome(func(_ context.Context, home app.Home, args []string) error {
			profile, err := home.Choose(cmp.Or(strings.Join(args, ""), c.profile))
			if err != nil {
				return err
			}
			return c.report(profile.Info(), func() { c.showProfiles(profile.Info()) })
		}),
	}
	use := &cobra.Command{
		Use: "use NAME", Short: "Work in this profile whenever -p names no other", Example: "  assay profile use work\n  assay profile use default", Args: arguments(1, 1),
		RunE: withAnyHome(func(_ context.Context, home app.Home, args []string) error {
			if err := home.UseProfile(args[0]); err != nil {
				return err
			}
			profile, err := home.Profile(args[0])
			if err != nil {
				return err
			}
			return c.report(profile.Info(), func() { c.printf("Assay now works in the profile %s.", profile.ProfileName()) })
		}),
	}
	rename := &cobra.Command{
		Use: "rename OLD NEW", Short: "Give a profile another name", Example: "  assay profile rename work job", Args: arguments(2, 2),
		RunE: withAnyHome(func(_ context.Context, home app.Home, args []string) error {
			info, err := home.RenameProfile(args[0], args[1])
			if err != nil {
				return err
			}
			return c.report(info, func() { c.printf("The profile is now %s.", info.Name) })
		}),
	}
	return group("profile", "Keep separate homes, each with its own settings, skills, memory and secrets", list, show, profileCreate(c), use, rename, profileDelete(c))
}

func profileCreate(c *console) *cobra.Command {
	var (
		clone bool
		from  string
	)
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Make a profile", Example: "  assay profile create work --clone\n  assay -p work", Args: arguments(1, 1),
		RunE: withAnyHome(func(_ context.Context, home app.Home, args []string) error {
			var source *app.Home
			if clone || from != "" {
				chosen, err := home.Choose(cmp.Or(from, c.profile))
				if err != nil {
					return err
				}
				source = &chosen
			}
			profile, err := home.CreateProfile(args[0], source)
			if err != nil {
				return err
			}
			return c.report(profile.Info(), func() {
				c.printf("Made the profile %s in %s.", profile.ProfileName(), profile.Dir)
				if source == nil {
					c.progress("Choose its model with: assay -p " + profile.ProfileName() + " setup")
				} else {
					c.progress("It has the settings, SOUL.md, secrets and skills of " + source.ProfileName() + ", but none of its history, memory, directives, grants or trust.")
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&clone, "clone", false, "copy the settings, SOUL.md, secrets and skills of the profile in use")
	cmd.Flags().StringVar(&from, "clone-from", "", "copy those of the profile of this `NAME`")
	return cmd
}

func profileDelete(c *console) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use: "delete NAME", Aliases: []string{"remove", "rm"}, Short: "Erase a profile for good", Example: "  assay profile delete work", Args: arguments(1, 1),
		RunE: withAnyHome(func(ctx context.Context, home app.Home, args []string) error {
			info, err := home.DeleteProfile(args[0], func(info app.ProfileInfo) error {
				return c.confirmErasure(ctx, yes, "the skills, memory, history and secrets in "+info.Path)
			})
			if err != nil {
				return err
			}
			return c.report(info, func() { c.printf("Erased the profile %s.", info.Name) })
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

// confirmErasure is for what is too much to erase on a slip, so a script must say --yes.
func (c *console) confirmErasure(ctx context.Context, yes bool, what string) error {
	if yes {
		return nil
	}
	if !c.interactive() {
		return app.Usagef("Add --yes to go ahead.", "this would erase %s for good", what)
	}
	if answer, _ := c.ask(ctx, "Erase "+what+" for good? [y/N] "); !isYes(answer) {
		return context.Canceled
	}
	return nil
}

func (c *console) showProfiles(profiles ...app.ProfileInfo) {
	rows := [][]string{{"NAME", "MODEL", "FOLDER"}}
	for _, profile := range profiles {
		if profile.Active {
			profile.Name += " *"
		}
		rows = append(rows, []string{profile.Name, cmp.Or(profile.Model, "-"), profile.Path})
	}
	c.table(rows)
}
