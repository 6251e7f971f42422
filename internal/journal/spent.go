package journal

import "time"

// Spent adds up what the conversations of one purpose have used since a time:
// dollars where a reply had a price, and tokens where it had none.
func (s *Store) Spent(purpose Purpose, since time.Time) (usd float64, unpricedTokens int, err error) {
	err = s.db.QueryRow(`
		SELECT total(cost), coalesce(sum(tokens) FILTER (WHERE cost = 0), 0) FROM (
			SELECT body ->> '$.usage.cost_usd' AS cost,
				(body ->> '$.usage.input_tokens') + (body ->> '$.usage.output_tokens') AS tokens
			FROM conversations CROSS JOIN entries ON conversation = id
			WHERE purpose = ? AND started >= ? AND kind IN ('reply', 'compaction', 'failed_summary'))`,
		string(purpose), since.UnixMilli()).Scan(&usd, &unpricedTokens)
	return usd, unpricedTokens, s.explain(err)
}
