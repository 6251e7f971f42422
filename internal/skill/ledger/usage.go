package ledger

import (
	"time"

	"github.com/assay-agent/assay/internal/journal"
)

// Usage is how often a skill came up in the user's conversations, in any version.
type Usage struct {
	Offers, Loads       int
	LastOffer, LastLoad time.Time
}

// Usage returns the usage of each skill that has any, by its ID.
func (l Ledger) Usage() (map[string]Usage, error) {
	entries, err := l.Store.About(journal.TopicSkillUsage)
	all, now := map[string]Usage{}, l.Now()
	for _, entry := range entries {
		event, ok := entry.Body.(*journal.SkillUsage)
		if !ok || entry.Time.After(now) {
			continue
		}
		usage := all[event.ID]
		if event.Loaded {
			if usage.Loads += max(event.Imported, 1); entry.Time.After(usage.LastLoad) { // an import adds old ones late
				usage.LastLoad = entry.Time
			}
		} else {
			usage.Offers, usage.LastOffer = usage.Offers+1, entry.Time
		}
		all[event.ID] = usage
	}
	return all, err
}
