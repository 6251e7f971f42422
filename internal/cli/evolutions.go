package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/text"
)

const reportWidth = 80

func evolutionsCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "evolutions [RUN | NAME]", Short: "List the runs of evolution, or show the report of one",
		Example: "  assay skills evolutions\n  assay skills evolutions fix-imports", Args: arguments(0, 1),
		RunE: withApp(func(_ context.Context, a *app.App, args []string) error {
			if len(args) == 0 {
				return listEvolutions(c, a)
			}
			report, err := a.Evolution(args[0])
			if err != nil {
				return err
			}
			return c.report(report, func() {
				for _, step := range report.Steps {
					c.prose(&c.out, dim, step)
				}
				c.showEvolution(report)
			})
		}),
	}
}

func listEvolutions(c *console, a *app.App) error {
	all, err := a.Evolutions()
	if err != nil {
		return err
	}
	return c.report(all, func() {
		if len(all) == 0 {
			c.progress("There has been no run yet. Start one with: assay skills evolve NAME")
			return
		}
		rows := [][]string{{"RUN", "SKILL", "STATUS", "CAUSE"}}
		for _, run := range all {
			rows = append(rows, []string{run.Run, text.Line(run.Name, 20), spaced(run.Status), spaced(run.Cause)})
		}
		c.table(rows)
	})
}

func spaced(name string) string { return strings.ReplaceAll(name, "_", " ") }

// prose prints a paragraph within reportWidth.
func (c *console) prose(to *stream, look style, s string) {
	line := ""
	for word := range strings.FieldsSeq(s) {
		if line != "" && len([]rune(line+word)) > min(to.width(), reportWidth) {
			c.line(to, look, strings.TrimSpace(line))
			line = ""
		}
		line += word + " "
	}
	c.line(to, look, strings.TrimSpace(line))
}

func (c *console) showEvolution(r app.EvolutionReport) {
	if len(r.Lineage) > 0 {
		c.printf("")
		c.showLineage(r)
		c.showCurve(r)
	}
	if r.Diff != "" {
		c.printDiff(r.Diff + "\n")
	}
	c.showTest(r)
	look := map[string]style{app.EvolutionImproved: green, app.EvolutionNoBetter: yellow, app.EvolutionFailed: red}[r.Status]
	c.prose(&c.out, look, strings.TrimSuffix(fmt.Sprintf("%s: %s (%s)", r.Name, spaced(r.Status), spaced(r.Cause)), " ()"))
	c.prose(&c.out, plain, r.Reason)
	switch {
	case r.Landed:
		c.prose(&c.out, plain, "The new version went live. To take it back:")
		c.printf("  assay skills rollback %s", r.Name)
	case r.Status == app.EvolutionImproved:
		c.prose(&c.out, plain, "The skill is pinned or not the agent's own, so the change was left for you:")
		c.printf("  assay skills proposals accept %d", r.Proposal)
	default:
		c.printf("Nothing was made live.")
	}
	if r.Run != "" {
		c.prose(&c.out, dim, fmt.Sprintf("Run %s used %s, in %s.", r.Run, describeSpend(r.Spent), text.Count(r.Tokens, "token")))
	}
}

func (c *console) showLineage(r app.EvolutionReport) {
	rows := [][]string{{"#", "VERSION", "FROM", "CHANGE", "VALIDATION", ""}}
	for i, m := range r.Lineage {
		from, change, mark := "", "the old version", ""
		if len(m.Parents) == 1 {
			from, change = strconv.Itoa(m.Parents[0]), m.Section
		} else if len(m.Parents) == 2 {
			from, change = fmt.Sprintf("%d+%d", m.Parents[0], m.Parents[1]), "a merge"
		}
		if m.Finalist {
			mark = "finalist"
		}
		rows = append(rows, []string{strconv.Itoa(i), text.Head(m.Version, 8), from, change, fmt.Sprintf("%d/%d", m.Passes, len(r.Split.Validation)), mark})
	}
	c.table(rows)
	c.printf("")
}

// showCurve has a bar for each rise, and one for the end of the search.
func (c *console) showCurve(r app.EvolutionReport) {
	const width = 40
	rows := [][]string{{"ROLLOUTS", "BEST ON VALIDATION"}}
	for i, point := range r.Curve {
		if i == 0 || i == len(r.Curve)-1 || point.Best > r.Curve[i-1].Best {
			filled := int(point.Best*width + 0.5)
			rows = append(rows, []string{strconv.Itoa(point.Rollouts), fmt.Sprintf("%s%s %.0f%%", strings.Repeat("#", filled), strings.Repeat(".", width-filled), 100*point.Best)})
		}
	}
	c.table(rows)
	c.printf("")
}

func (c *console) showTest(r app.EvolutionReport) {
	t := r.Test
	if t == nil {
		return
	}
	side := func(name string, passes, cases, steps, tokens int) []string {
		return []string{name, fmt.Sprintf("%d/%d", passes, cases), fmt.Sprintf("%.1f", float64(steps)/float64(max(cases, 1))), strconv.Itoa(tokens / max(cases, 1))}
	}
	paired := func(name string, wins, losses int, p float64) []string {
		return []string{name, strconv.Itoa(wins), strconv.Itoa(losses), fmt.Sprintf("%.3f", p)}
	}
	c.table([][]string{
		{"TEST SET", "PASSED", "STEPS", "TOKENS"},
		side("no skill", t.None.Passes, t.None.Cases, t.None.Steps, t.None.Tokens),
		side("old", t.Old.Passes, t.Old.Cases, t.Old.Steps, t.Old.Tokens),
		side("new", t.New.Passes, t.New.Cases, t.New.Steps, t.New.Tokens),
		{"PAIRED", "WON", "LOST", "P"},
		paired("new against old", t.NewOverOld.Wins, t.NewOverOld.Losses, t.NewOverOld.P),
		paired("new against no skill", t.NewOverNone.Wins, t.NewOverNone.Losses, t.NewOverNone.P),
		paired("old against no skill", t.OldOverNone.Wins, t.OldOverNone.Losses, t.OldOverNone.P),
	})
	c.printf("")
}
