package journal

import "slices"

// Typed returns the owner's latest messages in a folder, the oldest first. Those over maxBytes are left out.
func (s *Store) Typed(folder string, limit, maxBytes int) ([]string, error) {
	typed, err := collect(s, scanOne[string], `
		SELECT body ->> '$.text' AS said FROM entries WHERE kind IN ('request', 'steer') AND conversation IN (
			SELECT id FROM conversations WHERE folder = ?1 AND purpose = 'chat' AND person = '' AND NOT in_group ORDER BY started DESC LIMIT ?2)
		AND octet_length(said) BETWEEN 1 AND ?3 GROUP BY said ORDER BY max(seq) DESC LIMIT ?2`, folder, limit, maxBytes)
	slices.Reverse(typed)
	return typed, err
}

// SkillNews returns the loads, changes and changes of tier that follow an entry, the latest first.
func (s *Store) SkillNews(after int64) ([]Entry, error) {
	return collect(s, scanEntry, `SELECT `+entryColumns+` FROM entries WHERE seq > ?
		AND (kind IN ('skill_change', 'announcement') OR kind = 'skill_usage' AND body ->> '$.loaded') ORDER BY seq DESC`, after)
}
