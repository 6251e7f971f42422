package journal

import "slices"

// Latest returns the last entries of a topic, oldest first.
func (s *Store) Latest(topic Topic, limit int) ([]Entry, error) {
	entries, err := collect(s, scanEntry, `SELECT `+entryColumns+` FROM entries WHERE topic = ? ORDER BY seq DESC LIMIT ?`, string(topic), limit)
	slices.Reverse(entries)
	return entries, err
}

// SkillsWithOutcomes returns the ID of each skill that has had an outcome or a trial.
func (s *Store) SkillsWithOutcomes() ([]string, error) {
	return collect(s, scanOne[string], `SELECT DISTINCT body ->> '$.id' FROM entries WHERE topic >= 'skill:' AND topic < 'skill;' AND kind IN ('outcome', 'pair')`)
}
