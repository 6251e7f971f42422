package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/text"
)

func casesCommand(c *console) *cobra.Command {
	command := func(use, short, example string, least, most int, do func(context.Context, *console, *app.App, []string) error) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Example: "  assay cases " + example, Args: arguments(least, most),
			RunE: withApp(func(ctx context.Context, a *app.App, args []string) error { return do(ctx, c, a, args) }),
		}
	}
	return group("cases", "Manage the tasks that trials replay",
		command("list", "List the cases", "list --json", 0, 0, listCases),
		command("show ID", "Print a case's task, check and files", "show 3fa9", 1, 1, showCase),
		command("add FOLDER...", "Add the case in a folder, or each case in a folder of them", "add ./cases/empty-input", 1, -1, addCases),
		command("export ID FOLDER", "Write a case to a new folder, to edit or share", "export 3fa9 ./cases/empty-input", 2, 2, exportCase),
		command("rm ID...", "Remove cases", "rm 3fa9", 1, -1, removeCases),
	)
}

func (c *console) skippedCases(problems []app.CaseProblem) {
	for _, problem := range problems {
		c.notice("Skipped " + problem.Path + ": " + problem.Reason)
	}
}

func listCases(ctx context.Context, c *console, a *app.App, _ []string) error {
	all, problems, err := a.Cases(ctx)
	if err != nil {
		return err
	}
	c.skippedCases(problems)
	return c.report(orEmpty(all), func() {
		if len(all) == 0 {
			c.progress("There are no cases yet. Assay keeps one whenever a check goes from red to green, and `assay cases add` takes your own.")
			return
		}
		rows := [][]string{{"ID", "KIND", "SKILLS", "CHECK", "TASK"}}
		for _, one := range all {
			kind := "added"
			if one.Path == "" {
				kind = "kept"
			}
			rows = append(rows, []string{one.ID, kind, cmp.Or(strings.Join(one.Skills, ","), "-"), text.Line(one.Check, 30), text.Line(one.Title, max(c.out.width()-72, 24))})
		}
		c.table(rows)
	})
}

func showCase(ctx context.Context, c *console, a *app.App, args []string) error {
	shown, err := a.ShowCase(ctx, args[0])
	if err != nil {
		return err
	}
	return c.report(shown, func() {
		c.printf("Case %s, from %s\nCheck: %s", shown.ID, cmp.Or(shown.Path, "conversation "+shown.From), shown.Check)
		if len(shown.Skills) > 0 {
			c.printf("Skills: %s", strings.Join(shown.Skills, ", "))
		}
		c.printf("%s: %s\n\n%s", text.Count(len(shown.Files), "file"), text.Line(strings.Join(shown.Files, " "), 400), shown.Task)
	})
}

func (c *console) omittedFrom(copied app.CopiedCase) {
	if len(copied.Omitted) > 0 {
		c.notice("Left out of case " + copied.ID + ", for holding secrets: " + text.Line(strings.Join(copied.Omitted, ", "), 400))
	}
}

func addCases(ctx context.Context, c *console, a *app.App, dirs []string) error {
	var all []app.CopiedCase
	var status error
	for _, dir := range dirs {
		added, problems, err := a.AddCases(ctx, dir)
		if err != nil {
			return err
		}
		if c.skippedCases(problems); len(problems) > 0 {
			status = exit(exitUsage)
		}
		for _, one := range added {
			c.omittedFrom(one)
		}
		all = append(all, added...)
	}
	return cmp.Or(c.report(orEmpty(all), func() {
		for _, one := range all {
			if one.Known {
				c.printf("Case %s is there already: %s", one.ID, one.Title)
			} else {
				c.printf("Added case %s: %s", one.ID, one.Title)
			}
		}
	}), status)
}

func exportCase(ctx context.Context, c *console, a *app.App, args []string) error {
	copied, err := a.ExportCase(ctx, args[0], args[1])
	if err != nil {
		return err
	}
	c.omittedFrom(copied)
	return c.report(copied, func() { c.printf("Wrote case %s to %s. Read its files before you share it.", copied.ID, copied.Path) })
}

func removeCases(ctx context.Context, c *console, a *app.App, names []string) error {
	var removed []app.Case
	for _, name := range names {
		one, err := a.RemoveCase(ctx, name)
		if err != nil {
			return err
		}
		if removed = append(removed, one); !c.json {
			c.printf("Removed case %s: %s", one.ID, one.Title)
		}
	}
	return c.report(removed, func() {})
}
