package journal

import (
	"database/sql"
	"encoding/json"

	"github.com/assay-agent/assay/internal/tool"
)

const topicSkills Topic = "skills"

// SkillEvent is one thing that a call did with a skill.
type SkillEvent struct {
	tool.SkillUse
	Purpose Purpose // of the conversation that made the call
}

// SkillEvents returns every load and change of a skill, oldest first.
func (s *Store) SkillEvents() ([]SkillEvent, error) {
	return collect(s, func(rows *sql.Rows) (event SkillEvent, err error) {
		var use sql.RawBytes
		if err := rows.Scan(&event.Purpose, &use); err != nil {
			return event, err
		}
		return event, json.Unmarshal(use, &event.SkillUse)
	}, `SELECT c.purpose, e.body -> '$.skill' FROM entries e JOIN conversations c ON c.id = e.conversation
		WHERE e.topic = ? ORDER BY e.seq`, string(topicSkills))
}
