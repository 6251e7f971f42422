package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
)

func hooksCommand(c *console) *cobra.Command {
	list := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the hooks, with the tools that each one matches", Example: "  assay hooks list", Args: arguments(0, 0),
		RunE: withApp(func(_ context.Context, a *app.App, _ []string) error {
			folder, err := workingFolder()
			if err != nil {
				return err
			}
			hooks := a.Hooks(folder)
			return c.report(hooks, func() { c.showHooks(hooks) })
		}),
	}
	test := &cobra.Command{
		Use: "test NAME [TOOL [JSON]]", Short: "Run a hook on a call that is not made, and show its answer",
		Example: `  assay hooks test no-push terminal '{"command": "git push"}'`, Args: arguments(1, 3),
		RunE: withApp(func(ctx context.Context, a *app.App, args []string) error {
			folder, err := workingFolder()
			if err != nil {
				return err
			}
			args = append(args, "", "")
			trial, err := a.TryHook(ctx, folder, args[0], cmp.Or(args[1], "terminal"), cmp.Or(args[2], `{"command": "true"}`))
			if err != nil {
				return err
			}
			return c.report(trial, func() { c.printf("%s", strings.TrimSpace(trial.Verdict+"\n"+trial.Reason+"\n"+trial.Context)) })
		}),
	}
	hooks := group("hooks", "List and try your commands that run around calls and turns", list, test)
	hooks.Example = list.Example + "\n" + test.Example
	return hooks
}

func (c *console) showHooks(hooks []app.HookInfo) {
	if len(hooks) == 0 {
		c.progress("There are no hooks. Each is a [hooks.NAME] table in config.toml, with an event and a command.")
		return
	}
	rows := [][]string{{"NAME", "EVENT", "TOOLS", "COMMAND"}}
	for _, h := range hooks {
		rows = append(rows, []string{h.Name, h.Event, cmp.Or(strings.Join(h.Tools, " "), h.Matcher, "*"), h.Command})
		if h.Problem != "" {
			c.notice("The hook " + h.Name + " cannot work: " + h.Problem + ".")
		}
	}
	c.table(rows)
}
