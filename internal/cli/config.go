package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/config"
)

func configCommand(c *console) *cobra.Command {
	get := &cobra.Command{
		Use: "get [KEY]", Aliases: []string{"show"},
		Short: "Print a setting, or all that have a value", Example: "  assay config get agent.max_steps",
		Args: arguments(0, 1),
		RunE: withHome(func(_ context.Context, home app.Home, args []string) error { return getConfig(c, home, args) }),
	}
	set := &cobra.Command{
		Use: "set KEY VALUE", Short: "Change a setting, keeping the file's comments", Example: "  assay config set agent.max_steps 40",
		Args: arguments(2, 2),
		RunE: withHome(func(_ context.Context, home app.Home, args []string) error {
			return changeConfig(c, home, config.Change{Key: args[0], Value: args[1]})
		}),
	}
	unset := &cobra.Command{
		Use: "unset KEY", Short: "Remove a setting or a table", Example: "  assay config unset roles.reflect",
		Args: arguments(1, 1),
		RunE: withHome(func(_ context.Context, home app.Home, args []string) error {
			return changeConfig(c, home, config.Change{Key: args[0], Unset: true})
		}),
	}
	path := &cobra.Command{
		Use: "path", Short: "Print the path of config.toml", Example: `  $EDITOR "$(assay config path)"`,
		Args: arguments(0, 0),
		RunE: withHome(func(_ context.Context, home app.Home, _ []string) error {
			if err := home.Create(); err != nil {
				return err
			}
			return c.report(home.Config(), func() { c.printf("%s", home.Config()) })
		}),
	}
	return group("config", "Read and change settings", get, set, unset, path, configEdit(c), configCheck(c))
}

func getConfig(c *console, home app.Home, args []string) error {
	cfg, err := home.LoadConfig()
	if err != nil {
		return err
	}
	if len(args) == 1 {
		setting, err := cfg.Get(args[0])
		if err != nil {
			return err
		}
		return c.report(setting, func() { c.printf("%s", setting.Text) })
	}
	return c.report(cfg.Settings(), func() {
		var rows [][]string
		for _, setting := range cfg.Settings() {
			if setting.Text != "" {
				rows = append(rows, []string{setting.Key, setting.Text})
			}
		}
		c.table(rows)
	})
}

func changeConfig(c *console, home app.Home, change config.Change) error {
	if err := home.ChangeConfig(change); err != nil {
		return err
	}
	cfg, err := home.LoadConfig()
	if err != nil {
		c.notice("Saved, but the file has another mistake: " + err.Error())
	}
	setting, err := cfg.Get(change.Key)
	if err != nil {
		setting.Key = change.Key // a table or a misspelt key has been removed
	}
	return c.report(setting, func() {})
}
