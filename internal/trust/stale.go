package trust

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
)

// Freshness is how long a verification lasts.
const Freshness = 30 * 24 * time.Hour

func (c *court) checkFreshness() {
	s := &c.standing
	var known time.Time // since when this version is
	var model string    // with which it was last verified
	verify := func(entry journal.Entry, with string) { s.LastVerified, model = entry.Time, with }
	var probed *journal.Entry
	for _, entry := range c.facts {
		if !c.current(entry.Body.(journal.SkillFact)) {
			continue
		}
		if known.IsZero() {
			known = entry.Time
		}
		switch fact := entry.Body.(type) {
		case *journal.Outcome:
			if fact.Pass && fact.Origin != journal.OriginAgent && !s.wroteIt(entry.Conversation) {
				verify(entry, fact.Model)
			}
		case *journal.Pair:
			if fact.With.Pass && !s.wroteIt(fact.From) {
				verify(entry, fact.Model)
			}
		case *journal.Verdict:
			if fact.Ruling == journal.RuleApprove || fact.Ruling == journal.RuleKept {
				verify(entry, "")
			}
		case *journal.Probe:
			// One that found nothing to look for has verified nothing.
			if probed, s.Missing = &entry, fact.Missing; len(fact.Missing) == 0 && len(fact.Present) > 0 {
				verify(entry, fact.Model)
			}
			c.expireLimits(entry.Time, fact)
		}
	}
	if probed != nil {
		c.noteProbe(*probed)
	}
	switch since := cmp.Or(s.LastVerified, known); {
	case len(s.Missing) > 0:
		s.Stale = "a probe did not find " + describeMissing(s.Missing)
	case !since.IsZero() && c.now.Sub(since) > Freshness:
		s.Stale = fmt.Sprintf("nothing has verified it for %d days", int(c.now.Sub(since).Hours()/24))
	case model != "" && c.Model != "" && model != c.Model:
		s.Stale = fmt.Sprintf("it was last verified with %s, and the model is now %s", model, c.Model)
	}
}

func (c *court) expireLimits(at time.Time, probe *journal.Probe) {
	for i := range c.standing.Limits {
		if limit := &c.standing.Limits[i]; slices.Contains(probe.Present, limit.Program) && at.Before(limit.Expires) {
			limit.Expires = at
		}
	}
}

func (c *court) noteProbe(entry journal.Entry) {
	probe := entry.Body.(*journal.Probe)
	item := Item{Kind: "probe", Outcome: "pass", Detail: "found " + strings.Join(probe.Present, ", ")}
	switch {
	case len(probe.Missing) > 0:
		item.Outcome, item.Detail = "fail", "did not find "+describeMissing(probe.Missing)
		if line := probe.Missing[0].Line; line > 0 {
			item.Line = &line
		}
	case len(probe.Present) == 0:
		item.Detail, item.Discounted = "", "the skill names nothing that a probe can look for"
	}
	c.note(entry, item)
}

func describeMissing(missing []journal.Missing) string {
	const most = 5
	var names []string
	for _, m := range missing[:min(most, len(missing))] {
		name := fmt.Sprintf("the %s %s", m.What, m.Name)
		if m.Line > 0 {
			name += fmt.Sprintf(" (line %d)", m.Line)
		}
		names = append(names, name)
	}
	if len(missing) > most {
		names = append(names, fmt.Sprintf("%d more", len(missing)-most))
	}
	return strings.Join(names, ", ")
}
