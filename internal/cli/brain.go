package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/memory/brain"
)

func brainCommand(c *console) *cobra.Command {
	var project string
	withBrain := func(do func(context.Context, *app.App, brain.Brain, []string) error) func(*cobra.Command, []string) error {
		return withApp(func(ctx context.Context, a *app.App, args []string) error {
			folder, err := workingFolder()
			if err != nil {
				return err
			}
			b, err := a.Brain(project, folder)
			if err != nil {
				return err
			}
			return do(ctx, a, b, args)
		})
	}
	show := &cobra.Command{
		Use: "show [PAGE]", Short: "Print this project's brief, decisions, timeline and questions", Example: "  assay brain show decisions",
		Args: arguments(0, 1),
		RunE: withBrain(func(_ context.Context, _ *app.App, b brain.Brain, args []string) error { return showBrain(c, b, args) }),
	}
	list := &cobra.Command{
		Use: "list", Short: "List the projects that have a brain", Example: "  assay brain list",
		Args: arguments(0, 0),
		RunE: withApp(func(_ context.Context, a *app.App, _ []string) error { return listBrains(c, a) }),
	}
	var note brain.Note
	add := &cobra.Command{
		Use: "append PAGE TEXT", Aliases: []string{"add"}, Short: "Append to the brief, decisions, timeline or questions, and commit",
		Example: `  assay brain append decision "Use SQLite" --reason "One file" --rejected "Postgres: needs a server"`,
		Args:    arguments(2, -1),
		RunE: withBrain(func(ctx context.Context, a *app.App, b brain.Brain, args []string) (err error) {
			if note.Page, err = brainPage(args[0]); err != nil {
				return err
			}
			note.Text = strings.Join(args[1:], " ")
			receipt, err := a.AppendToBrain(ctx, b, note)
			if err != nil {
				return err
			}
			if !receipt.Committed {
				c.notice(receipt.Warning)
			}
			return c.report(receipt, func() { c.printf("Recorded as %s in %s", receipt.ID, receipt.Path) })
		}),
	}
	add.Flags().StringVar(&note.Reason, "reason", "", "`WHY`; a decision needs it")
	add.Flags().StringArrayVar(&note.Rejected, "rejected", nil, "an `ALTERNATIVE` to the decision, with why not; may be repeated")
	add.Flags().StringVar(&note.Supersedes, "supersedes", "", "the `ID` of the entry that this replaces, or of the question that it answers")
	for _, cmd := range []*cobra.Command{show, add} {
		cmd.Flags().StringVar(&project, "project", "", "use the project `NAME`, not this folder's")
	}
	distil := &cobra.Command{
		Use: "distil", Aliases: []string{"distill"}, Short: "Copy what the brains have settled into the facts now", Example: "  assay brain distil",
		Args: arguments(0, 0),
		RunE: withApp(func(ctx context.Context, a *app.App, _ []string) error { return distilBrains(ctx, c, a) }),
	}
	return group("brain", "What is known about each project, in git", show, list, add, distil)
}

func brainPage(name string) (brain.Page, error) {
	page, err := brain.ParsePage(name)
	if err != nil {
		return "", app.Usagef("", "there is no such page; %v", err)
	}
	return page, nil
}

func showBrain(c *console, b brain.Brain, args []string) error {
	pages := brain.Pages()
	if len(args) == 1 {
		page, err := brainPage(args[0])
		if err != nil {
			return err
		}
		pages = []brain.Page{page}
	}
	entries, err := b.Read(pages...)
	if err != nil {
		return err
	}
	return c.report(struct {
		brain.Brain
		Entries []brain.Entry `json:"entries"`
	}{b, entries}, func() {
		if len(entries) == 0 {
			c.progress("Nothing is recorded in " + b.Dir + ". Add to it with `assay brain append PAGE TEXT`.")
			return
		}
		c.printf("%s, in %s\n\n%s", b.Project, b.Dir, brain.Render(entries))
	})
}

func listBrains(c *console, a *app.App) error {
	shelf, err := a.Brains()
	if err != nil {
		return err
	}
	all, err := shelf.All()
	if err != nil {
		return err
	}
	return c.report(all, func() {
		if len(all) == 0 {
			c.progress("No project has a brain yet. Start one with `assay brain append brief TEXT`.")
		}
		var rows [][]string
		for _, b := range all {
			rows = append(rows, []string{b.Project, b.Dir})
		}
		c.table(rows)
	})
}

func distilBrains(ctx context.Context, c *console, a *app.App) error {
	done, err := a.DistilBrains(ctx)
	if err != nil && done == (brain.Distilled{}) {
		return err
	}
	if shown := c.report(done, func() {
		c.printf("Facts: %d added, %d superseded, %d ended, %d unchanged.", done.Added, done.Superseded, done.Ended, done.Unchanged)
	}); err == nil {
		return shown
	}
	return err
}
