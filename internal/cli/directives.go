package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/text"
)

func directivesCommand(c *console) *cobra.Command {
	var all bool
	list := &cobra.Command{
		Use: "list", Short: "List your rules", Example: "  assay directives list --all",
		Args: arguments(0, 0),
		RunE: withApp(func(_ context.Context, a *app.App, _ []string) error { return listDirectives(c, a, all) }),
	}
	list.Flags().BoolVar(&all, "all", false, "include those that were removed")

	var deny []string
	add := &cobra.Command{
		Use: "add TEXT", Short: "Add a rule, which goes word for word into every request",
		Example: `  assay directives add --deny 'docker *' "Never use Docker."`,
		Args:    arguments(1, -1),
		RunE: withApp(func(_ context.Context, a *app.App, args []string) error {
			return addDirective(c, a, strings.Join(args, " "), deny)
		}),
	}
	add.Flags().StringArrayVar(&deny, "deny", nil, "refuse commands that match `GLOB`, even with --yes; may be repeated")

	remove := &cobra.Command{
		Use: "remove ID", Aliases: []string{"rm"}, Short: "Remove a rule", Example: "  assay directives remove 2",
		Args: arguments(1, 1),
		RunE: withApp(func(_ context.Context, a *app.App, args []string) error { return removeDirective(c, a, args[0]) }),
	}
	return group("directives", "Your rules, which the agent cannot change", list, add, remove)
}

func listDirectives(c *console, a *app.App, all bool) error {
	read := a.Directives().List
	if all {
		read = a.Directives().History
	}
	rules, err := read()
	if err != nil {
		return err
	}
	return c.report(rules, func() {
		if len(rules) == 0 {
			c.progress("There are no directives. Add one with `assay directives add TEXT`.")
		}
		for _, rule := range rules {
			c.printf("%-3s %s", rule.ID, strings.TrimSpace(text.Indent(rule.Text, "    ")))
			for _, pattern := range rule.Deny {
				c.printf("    denies: %s", pattern)
			}
			if !rule.Removed.IsZero() {
				c.printf("    removed %s", rule.Removed.Format(minuteLayout))
			}
		}
	})
}

func addDirective(c *console, a *app.App, rule string, deny []string) error {
	added, err := a.AddDirective(rule, deny)
	if err != nil {
		return err
	}
	return c.report(added, func() { c.printf("Directive %s is in force.", added.ID) })
}

func removeDirective(c *console, a *app.App, id string) error {
	removed, err := a.RemoveDirective(id)
	if err != nil {
		return err
	}
	return c.report(removed, func() { c.printf("Removed directive %s: %s", removed.ID, removed.Text) })
}

// directives is /directives [add TEXT | remove ID].
func (ch *chat) directives(_ context.Context, arg string) (string, error) {
	switch verb, rest, _ := strings.Cut(arg, " "); {
	case verb == "" || verb == "list":
		return "", listDirectives(ch.console, ch.app, false)
	case verb == "add" && !strings.HasPrefix(rest, "--deny"):
		return "", addDirective(ch.console, ch.app, strings.TrimSpace(rest), nil)
	case verb == "remove" || verb == "rm":
		return "", removeDirective(ch.console, ch.app, strings.TrimSpace(rest))
	}
	return "", errors.New("use /directives, /directives add TEXT or /directives remove ID; for a pattern, use `assay directives add --deny`")
}
