package journal

import (
	"encoding/json"
	"time"
)

// The purposes of the conversations in which Assay learns.
const (
	PurposeReflection Purpose = "reflection"
	PurposeReview     Purpose = "review"
	PurposeTrial      Purpose = "trial"      // one that the user asked for
	PurposeIdleTrial  Purpose = "idle trial" // one that nobody did
)

// Unasked lists the purposes that share the allowance for background work.
func Unasked() []Purpose {
	return []Purpose{PurposeReflection, PurposeIdleTrial, PurposeUserModel, PurposeReview}
}

// Spending is what some conversations have used.
type Spending struct {
	USD      float64
	Tokens   int
	Unpriced int // the tokens of the replies that had no price
}

// Spent adds up what the conversations of some purposes have used since a time.
func (s *Store) Spent(since time.Time, purposes ...Purpose) (spent Spending, err error) {
	list, _ := json.Marshal(purposes) // strings always encode
	err = s.db.QueryRow(`
		SELECT total(cost), coalesce(sum(tokens), 0), coalesce(sum(tokens) FILTER (WHERE cost = 0), 0) FROM (
			SELECT body ->> '$.usage.cost_usd' AS cost,
				(body ->> '$.usage.input_tokens') + (body ->> '$.usage.output_tokens') AS tokens
			FROM conversations CROSS JOIN entries ON conversation = conversations.id
			WHERE purpose IN (SELECT value FROM json_each(?)) AND time >= ? AND kind IN ('reply', 'compaction', 'failed_summary'))`,
		string(list), since.UnixMilli()).Scan(&spent.USD, &spent.Tokens, &spent.Unpriced)
	return spent, s.explain(err)
}

// SpentUnaskedToday is how much of the day's allowance is gone.
func (s *Store) SpentUnaskedToday() (Spending, error) {
	year, month, day := s.Now().Local().Date()
	return s.Spent(time.Date(year, month, day, 0, 0, 0, 0, time.Local), Unasked()...)
}
