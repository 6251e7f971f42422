package curate

import "fmt"

// worthEvolving describes a skill that is much used and does badly, or returns "".
func worthEvolving(s Skill) string {
	const muchUsed, enoughOutcomes, goodRate = 10, 5, 0.75
	if s.Loads < muchUsed || s.Recent.Total() < enoughOutcomes || s.Recent.Rate() >= goodRate {
		return ""
	}
	return fmt.Sprintf("loaded %d times, and passed %d of its last %d outcomes; try `assay skills evolve %s`", s.Loads, s.Recent.Passes, s.Recent.Total(), s.ID)
}
