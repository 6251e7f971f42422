package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
)

func configEdit(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "edit", Short: "Open config.toml in $VISUAL or $EDITOR, and check it afterwards", Example: "  assay config edit", Args: arguments(0, 0),
		RunE: withHome(func(_ context.Context, home app.Home, _ []string) error {
			editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
			if editor == "" && !c.interactive() {
				return app.Usagef("Set EDITOR, or change "+home.Config()+" yourself.", "there is no editor to open")
			}
			if err := home.Create(); err != nil {
				return err
			}
			if err := openEditor(cmp.Or(editor, "vi"), home.Config()); err != nil {
				return err
			}
			return c.checkConfig(home)
		}),
	}
}

func configCheck(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "check", Short: "Look for mistakes in config.toml", Example: "  assay config check", Args: arguments(0, 0),
		RunE: withHome(func(_ context.Context, home app.Home, _ []string) error { return c.checkConfig(home) }),
	}
}

func (c *console) checkConfig(home app.Home) error {
	if err := home.CheckConfig(); err != nil {
		return err
	}
	return c.report(struct {
		Path  string `json:"path"`
		Valid bool   `json:"valid"`
	}{home.Config(), true}, func() { c.printf("%s has no mistake. `assay doctor` also tests the keys.", home.Config()) })
}
