package probe

import (
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/trust"
)

// renewAfter is how old a clean probe must be for the same result to be recorded again.
const renewAfter = 24 * time.Hour

// Result is a probe, with the needs that it could say nothing about.
type Result struct {
	journal.Probe
	Unknown []Need
}

// Run looks for a skill's needs, and for whatever its blames and limitations
// wait for. folderOf gives the folder of a conversation, or "".
func (m Machine) Run(needs []Need, standing trust.Standing, folderOf func(conversation string) string) Result {
	result := Result{Probe: journal.Probe{SkillRef: standing.SkillRef}}
	found := func(name string) {
		if !slices.Contains(result.Present, name) {
			result.Present = append(result.Present, name)
		}
	}
	for _, need := range needs {
		switch state := m.Look(need, ""); {
		case state == Present:
			found(need.Name)
		case state == Absent, slices.Contains(standing.Missing, need): // not looking does not bring it back
			result.Missing = append(result.Missing, need)
		default:
			result.Unknown = append(result.Unknown, need)
		}
	}
	for _, blame := range standing.Blames {
		what := map[journal.Fault]string{journal.FaultProgram: Program, journal.FaultPath: Path}[blame.Fault]
		if what != "" && blame.Subject != "" && m.Look(Need{What: what, Name: blame.Subject}, folderOf(blame.Conversations[len(blame.Conversations)-1])) == Present {
			found(blame.Subject)
		}
	}
	for _, limit := range standing.Limits {
		if limit.Program != "" && m.Look(Need{What: Program, Name: limit.Program}, "") == Present {
			found(limit.Program)
		}
	}
	return result
}

// IsNews reports whether a probe would add anything to a skill's facts, oldest first.
func IsNews(probe journal.Probe, facts []journal.Entry, now time.Time) bool {
	for _, entry := range slices.Backward(facts) {
		switch fact := entry.Body.(type) {
		case *journal.LineRun:
			if fact.Fault != "" && slices.Contains(probe.Present, fact.Subject) {
				return true
			}
		case *journal.Probe:
			if fact.SkillRef != probe.SkillRef {
				continue
			}
			same := slices.Equal(fact.Missing, probe.Missing) && !slices.ContainsFunc(probe.Present, func(name string) bool { return !slices.Contains(fact.Present, name) })
			verifies := len(probe.Missing) == 0 && len(probe.Present) > 0
			return !same || verifies && (fact.Model != probe.Model || now.Sub(entry.Time) >= renewAfter)
		}
	}
	return len(probe.Present)+len(probe.Missing) > 0
}
