package journal

import (
	"encoding/json"
	"time"
)

// The purposes of the conversations that nobody watches.
const (
	PurposeJob  Purpose = "job"  // one run of a scheduled job
	PurposeTask Purpose = "task" // a worker's attempt at a task of the board
)

// SpentUnattendedToday adds up what jobs and board tasks have used, with the subagents and judges that served them.
// Learning from them has an allowance of its own.
func (s *Store) SpentUnattendedToday() (spent Spending, err error) {
	const longestRun = 7 * 24 * time.Hour // so that the cost does not grow with the runs that there have been
	year, month, day := s.Now().Local().Date()
	today := time.Date(year, month, day, 0, 0, 0, 0, time.Local)
	learning, _ := json.Marshal(append(Unasked(), PurposeTrial)) // strings always encode
	err = s.db.QueryRow(`
		WITH RECURSIVE recent AS MATERIALIZED (
			SELECT id, purpose, parent FROM conversations WHERE started >= ?1 AND purpose NOT IN (SELECT value FROM json_each(?2))),
		unattended(id) AS (SELECT id FROM recent WHERE purpose IN (?3, ?4) UNION SELECT recent.id FROM recent JOIN unattended ON parent = unattended.id)
		SELECT total(cost), coalesce(sum(tokens), 0), coalesce(sum(tokens) FILTER (WHERE cost = 0), 0) FROM (
			SELECT body ->> '$.usage.cost_usd' AS cost, (body ->> '$.usage.input_tokens') + (body ->> '$.usage.output_tokens') AS tokens
			FROM unattended CROSS JOIN entries ON conversation = id
			WHERE time >= ?5 AND kind IN ('reply', 'compaction', 'failed_summary'))`,
		today.Add(-longestRun).UnixMilli(), string(learning), string(PurposeJob), string(PurposeTask), today.UnixMilli()).Scan(&spent.USD, &spent.Tokens, &spent.Unpriced)
	return spent, s.explain(err)
}
