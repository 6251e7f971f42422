package app

import (
	"cmp"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
)

// UsageReport is the same use, split four ways.
type UsageReport struct {
	Total  UsageRow   `json:"total"`
	Days   []UsageRow `json:"by_day"`
	Models []UsageRow `json:"by_model"` // their times are those of model calls only
	Roles  []UsageRow `json:"by_role"`
	Layers []UsageRow `json:"by_layer"`
}

// UsageRow is the use of one day, model, role or layer.
type UsageRow struct {
	Name  string `json:"name"`
	Calls int    `json:"calls"` // to a model
	llm.Usage
	Unpriced int     `json:"unpriced_calls"` // these are not in the cost
	Seconds  float64 `json:"seconds"`
}

// Usage sums the last days, today included, or with 0 all of them. A conversation narrows it to that one.
func (a *App) Usage(days int, conversation string) (UsageReport, error) {
	if days < 0 {
		return UsageReport{}, Usagef("", "--days must be 0 or more, not %d", days)
	}
	var since time.Time
	if now := a.Store.Now(); days > 0 {
		since = time.Date(now.Year(), now.Month(), now.Day()-min(days, 100_000)+1, 0, 0, 0, 0, now.Location())
	}
	tallies, err := a.Store.Tallies(since, conversation)
	return sumUsage(tallies), err
}

func sumUsage(tallies []journal.Tally) UsageReport {
	report := UsageReport{
		Total: UsageRow{Name: "total"}, Days: []UsageRow{}, Models: []UsageRow{}, Roles: []UsageRow{},
		Layers: []UsageRow{{Name: "model"}, {Name: "tool"}, {Name: "guard"}, {Name: "recall"}},
	}
	for _, tally := range tallies {
		add := func(layer string, use UsageRow) {
			for _, row := range []*UsageRow{&report.Total, rowNamed(&report.Days, tally.Day), rowNamed(&report.Roles, roleOf(tally.Purpose)), rowNamed(&report.Layers, layer)} {
				row.add(use)
			}
		}
		if tally.Calls > 0 {
			calls := UsageRow{Calls: tally.Calls, Usage: tally.Usage, Unpriced: tally.Unpriced, Seconds: float64(tally.Millis) / 1e3}
			rowNamed(&report.Models, cmp.Or(tally.Model, "unknown")).add(calls)
			if tally.Purpose == journal.PurposeEmbed {
				calls.Seconds = 0 // what a turn waited for is in its own times
			}
			add(layerOf(tally.Purpose), calls)
			continue
		}
		add("tool", UsageRow{Seconds: float64(tally.Times.Tool) / 1e6})
		add("guard", UsageRow{Seconds: float64(tally.Times.Guard) / 1e6})
		add("recall", UsageRow{Seconds: float64(tally.Times.Recall) / 1e6})
	}
	for _, rows := range [][]UsageRow{report.Models, report.Roles} {
		slices.SortStableFunc(rows, func(a, b UsageRow) int { return b.Input + b.Output - a.Input - a.Output })
	}
	return report
}

func (r *UsageRow) add(other UsageRow) {
	r.Add(other.Usage)
	r.Calls, r.Unpriced, r.Seconds = r.Calls+other.Calls, r.Unpriced+other.Unpriced, r.Seconds+other.Seconds
}

func rowNamed(rows *[]UsageRow, name string) *UsageRow {
	i := slices.IndexFunc(*rows, func(row UsageRow) bool { return row.Name == name })
	if i < 0 {
		i, *rows = len(*rows), append(*rows, UsageRow{Name: name})
	}
	return &(*rows)[i]
}

func roleOf(purpose journal.Purpose) string {
	if purpose == journal.PurposeChat {
		return "main"
	}
	return string(purpose)
}

// layerOf charges second opinions to the guards that asked for them.
func layerOf(purpose journal.Purpose) string {
	if purpose == "judge" || purpose == "auditor" || purpose == "inspection" {
		return "guard"
	}
	if purpose == journal.PurposeEmbed {
		return "recall"
	}
	return "model"
}
