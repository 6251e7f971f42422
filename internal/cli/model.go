package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/config"
)

func modelCommand(c *console) *cobra.Command {
	var (
		list, noTest bool
		provider     string
	)
	cmd := &cobra.Command{
		Use:   "model [NAME]",
		Short: "Show the models in use, or switch to another",
		Example: `  assay model
  assay model --list
  assay model --provider ollama qwen3`,
		Args: arguments(0, 1),
		RunE: withHome(func(ctx context.Context, home app.Home, args []string) error {
			cfg, err := home.LoadConfig()
			if err != nil {
				return err
			}
			choice := cfg.Role(config.Model{Provider: provider, Name: strings.Join(args, "")})
			if provider != "" && provider != cfg.Model.Provider && len(args) == 0 {
				choice.Name = ""
			}
			switch {
			case choice.Provider == "" && choice.BaseURL == "":
				return app.ErrNoModel
			case list:
				names, err := home.ListModels(ctx, choice)
				if err != nil {
					return err
				}
				return c.report(orEmpty(names), func() { c.printf("%s", strings.Join(names, "\n")) })
			case len(args) > 0 || provider != "":
				return (&setup{console: c, home: home, model: choice, noTest: noTest}).run(ctx)
			}
			return showModels(ctx, c, home, cfg)
		}),
	}
	cmd.Flags().BoolVar(&list, "list", false, "ask the provider which models it serves")
	cmd.Flags().StringVar(&provider, "provider", "", "the provider's `ID`, if it is another")
	cmd.Flags().BoolVar(&noTest, "no-test", false, "switch without sending a test request")
	return cmd
}

func showModels(ctx context.Context, c *console, home app.Home, cfg config.Config) error {
	models := home.DescribeModels(ctx, cfg)
	return c.report(models, func() {
		rows := [][]string{{"ROLE", "PROVIDER", "NAME", "WINDOW", "$/MILLION IN, OUT"}}
		for _, m := range models {
			window, price := "unknown", "unknown"
			if m.ContextWindow > 0 {
				window = strconv.Itoa(m.ContextWindow)
			}
			if m.InputPrice != nil {
				price = fmt.Sprintf("%g, %g", *m.InputPrice, *m.OutputPrice)
			}
			rows = append(rows, []string{m.Role, cmp.Or(m.Provider, "custom"), m.Name, window, price})
		}
		c.table(rows)
		for _, m := range models {
			if m.Problem != "" {
				c.notice(m.Role + ": " + m.Problem)
			}
		}
	})
}
