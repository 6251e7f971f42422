package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/text"
)

func stateTitles() map[string]string {
	return map[string]string{
		"review": "For you to review", "candidate": "Candidates for retirement", "idle": "Idle",
		"spared": "Unused, and left alone", "new": "New", "active": "Active",
	}
}

func (c *console) showCuratorReport(r app.CuratorReport, all bool) {
	c.line(&c.out, bold, fmt.Sprintf("%s on %s, after %s of use. Other days do not count.", text.Count(len(r.Skills), "skill"), r.AsOf.Format(time.DateOnly), text.Count(r.DaysOfUse, "day")))
	if len(r.Skills) == 0 {
		return
	}
	c.showUse(r)
	archived, proposed := "Archived", "Merges proposed"
	if r.DryRun {
		archived, proposed = "Would be archived", "Merges that would be proposed"
	}
	groups := map[string][]app.CuratorDecision{}
	for _, d := range r.Skills {
		title := stateTitles()[string(d.State)]
		if slices.Contains(r.Archived, d.ID) {
			title = archived
		} else if d.Action == "suggest" {
			title = "Suggested for the archive"
		}
		groups[title] = append(groups[title], d)
	}
	titles := stateTitles()
	order := []string{archived, "Suggested for the archive", titles["review"], titles["candidate"], titles["idle"], titles["spared"]}
	if all {
		order = append(order, titles["new"], titles["active"])
	}
	for _, title := range order {
		c.section(title, len(groups[title]), all, func(i int) {
			d := groups[title][i]
			if d.Action == "suggest" && d.State == "review" {
				d.Reason += "; review it first"
			}
			c.item(d.Name, d.Reason)
		})
	}
	c.section("Duplicates", len(r.Duplicates), all, func(i int) { c.item(r.Duplicates[i].ID+", of "+r.Duplicates[i].Of, r.Duplicates[i].Reason) })
	c.section(proposed, len(r.Merges), all, func(i int) { c.paragraph("  ", describeMerge(r.Merges[i])) })
	c.section("Conflicts", len(r.Conflicts), all, func(i int) { c.item(strings.Join(r.Conflicts[i].IDs[:], " and "), r.Conflicts[i].Reason) })
	failing := slices.DeleteFunc(slices.Clone(r.Skills), func(d app.CuratorDecision) bool { return d.Evolve == "" })
	c.section("Much used, and doing badly", len(failing), all, func(i int) { c.item(failing[i].Name, failing[i].Evolve) })
	c.showRubric(r, all)
	c.section("Could not be changed", len(r.Skipped), true, func(i int) { c.paragraph("  ", r.Skipped[i]) })

	c.printf(" ")
	c.printf("%d active, %d new.", len(groups[titles["active"]]), len(groups[titles["new"]]))
	if r.DryRun {
		c.progress("This was a dry run: nothing was changed.")
		return
	}
	if len(r.Merges) > 0 {
		c.progress(howToMerge)
	}
	if len(groups["Suggested for the archive"]) > 0 {
		c.progress("`assay curator apply` accepts what is suggested.")
	}
	if len(r.Archived)+len(r.Merges) > 0 {
		c.progress("`assay curator rollback` undoes this run.")
	}
}

func (c *console) showUse(r app.CuratorReport) {
	const longest = 40
	most, received := 1, map[string]int{}
	for _, bar := range r.Histogram {
		most = max(most, bar.Skills)
	}
	c.line(&c.out, bold, "\nLoads  Skills")
	for _, bar := range r.Histogram {
		c.printf("%s", strings.TrimRight(fmt.Sprintf("%5s  %6d %s", bar.Loads, bar.Skills, strings.Repeat("█", (bar.Skills*longest+most-1)/most)), " "))
	}
	for _, d := range r.Skills {
		received[string(d.Reception)]++
	}
	c.printf("Of those never loaded: %d never offered, %d offered and passed over.", received["never offered"], received["passed over"])
}

// showRubric lists the skills that lack two points or more, the lowest first.
func (c *console) showRubric(r app.CuratorReport, all bool) {
	weak := slices.DeleteFunc(slices.Clone(r.Skills), func(d app.CuratorDecision) bool {
		return len(d.Rubric.Advice) == 0 || !all && (len(d.Rubric.Advice) < 2 || slices.Contains(r.Archived, d.ID))
	})
	slices.SortStableFunc(weak, func(a, b app.CuratorDecision) int { return cmp.Compare(a.Rubric.Points, b.Rubric.Points) })
	c.section("Advice from the rubric", len(weak), all, func(i int) {
		c.item(fmt.Sprintf("%s, %d of %d", weak[i].Name, weak[i].Rubric.Points, weak[i].Rubric.Of), strings.Join(weak[i].Rubric.Advice, "; "))
	})
}

// section prints a list under a title, unless it is empty.
func (c *console) section(title string, items int, all bool, show func(i int)) {
	const shown = 10
	if items > 0 {
		c.line(&c.out, bold, fmt.Sprintf("\n%s (%d)", title, items))
	}
	for i := range items {
		if i == shown && !all {
			c.line(&c.out, dim, fmt.Sprintf("  and %d more, which --json lists", items-shown))
			return
		}
		show(i)
	}
}

// item prints a name with its reason, on one line if they fit.
func (c *console) item(name, reason string) {
	if line := name + ": " + reason; len(line)+2 <= c.out.width() {
		c.paragraph("  ", line)
		return
	}
	c.paragraph("  ", name+":")
	c.paragraph("    ", reason)
}
