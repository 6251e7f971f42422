package app

import (
	"cmp"
	"context"
	"slices"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/trust"
	"github.com/assay-agent/assay/internal/work/board"
)

// Identity says whose dashboard it is.
type Identity struct {
	Profile   string `json:"profile"`
	Model     string `json:"model"`
	Workspace string `json:"workspace"`
}

// Identity reads only the settings.
func (d *Dashboard) Identity() Identity {
	return Identity{d.app.Home.ProfileName(), d.app.Ledger().Model, d.desk.Workspace}
}

// Overview is what waits for the user, and what has happened lately.
type Overview struct {
	Tiers         map[trust.Tier]int      `json:"tiers"`
	Proposals     int                     `json:"proposals"`
	Questions     int                     `json:"questions"`
	Blocked       int                     `json:"blocked"`
	Jobs          JobsStatus              `json:"jobs"`
	Usage         UsageReport             `json:"usage"`
	MostUsed      []SkillRow              `json:"most_used"`
	Changes       []SkillChange           `json:"changes"` // the latest first
	Conversations []*journal.Conversation `json:"conversations"`
}

// Overview sums up the home.
func (d *Dashboard) Overview(ctx context.Context) (Overview, error) {
	const shown = 5
	skills, listing := d.desk.Skills(ctx)
	loads, counting := d.dailyLoads()
	questions, asking := d.app.UserModel().Questions()
	tasks, boarding := d.Board("")
	jobs, scheduling := d.app.JobsStatus()
	usage, summing := d.app.Usage(daysOfUse, "")
	changes, logging := d.app.LibraryLog(20 * shown)
	conversations, reading := d.app.Store.Conversations(journal.Filter{Limit: shown})
	if err := cmp.Or(listing, counting, asking, boarding, scheduling, summing, logging, reading); err != nil {
		return Overview{}, err
	}
	changes = slices.DeleteFunc(changes, func(c SkillChange) bool { return c.Change == journal.ChangeSeen })
	slices.Reverse(changes)
	view := Overview{
		Tiers: countTiers(skills), Questions: len(questions), Jobs: jobs, Usage: usage,
		Changes: pageOf(changes, 0, shown).Items, Conversations: listed(conversations),
	}
	for _, s := range skills {
		view.Proposals += s.Proposals
	}
	for _, column := range tasks.Columns {
		if column.Status == board.Blocked {
			view.Blocked = column.Total
		}
	}
	skills = slices.DeleteFunc(skills, func(s SkillInfo) bool { return s.Loads == 0 })
	sortSkills(skills, "use")
	view.MostUsed = mapPage(pageOf(skills, 0, shown), loads.row).Items
	return view, nil
}
