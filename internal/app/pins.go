package app

import (
	"context"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
)

// Pinned is a pin with the skills that it covers now.
type Pinned struct {
	Pattern string   `json:"pattern"`
	Skills  []string `json:"skills"`
}

// Pin adds or removes pins, all or none, and returns those in force.
func (a *App) Pin(ctx context.Context, patterns []string, remove bool) ([]Pinned, error) {
	book := a.Ledger()
	all, err := a.Library.List(ctx)
	if err != nil {
		return nil, err
	}
	pins, err := book.Pins()
	if err != nil {
		return nil, err
	}
	changes := make([]journal.Pin, len(patterns))
	for i, pattern := range patterns {
		pattern = strings.Trim(pattern, "/ ")
		switch covers := slices.ContainsFunc(all, ledger.Pins{pattern}.Cover); {
		case remove && !slices.Contains(pins, pattern):
			return nil, Usagef("`assay skills pin` lists the pins. A skill may be covered by one for its category.", "%q is not a pin", pattern)
		case !remove && !covers && strings.ContainsAny(pattern, "*?["):
			return nil, Usagef("`assay skills list` shows the names.", "no skill fits %q", pattern)
		case !remove && !covers:
			s, err := a.Skill(ctx, pattern)
			if err != nil {
				return nil, err
			}
			pattern = s.ID
		}
		changes[i] = journal.Pin{Pattern: pattern, Removed: remove}
	}
	for _, change := range changes {
		if err := book.Pin(change); err != nil {
			return nil, err
		}
	}
	pins, err = book.Pins()
	pinned := make([]Pinned, len(pins))
	for i, pattern := range pins {
		pinned[i] = Pinned{pattern, covered(all, pattern)}
	}
	return pinned, err
}

func covered(all []skill.Skill, pattern string) []string {
	refs := []string{}
	for _, s := range all {
		if (ledger.Pins{pattern}).Cover(s) {
			refs = append(refs, s.Ref)
		}
	}
	return refs
}
