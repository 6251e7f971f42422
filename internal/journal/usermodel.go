package journal

import "database/sql"

const (
	// TopicUserModel holds every Modeling, MemoryQuestion and MemoryAnswer.
	TopicUserModel Topic = "user_model"

	// PurposeUserModel marks the conversations in which Assay studies its owner.
	PurposeUserModel Purpose = "user_model"

	// recentEntries bounds the look back, which is taken after every answer.
	recentEntries = 20_000
)

// Modeling records a run of the user model, or messages that no run may read.
type Modeling struct {
	Ran     bool    `json:"ran,omitempty"`
	Through int64   `json:"through,omitempty"` // the last message that it read, unless it failed
	Skip    []int64 `json:"skip,omitempty"`    // the evidence of a fact that the user had erased
}

// MemoryQuestion asks the user about a directive or a fact that their messages go against.
type MemoryQuestion struct {
	Directive string     `json:"directive,omitempty"`
	Fact      int64      `json:"fact,omitempty"`
	Observed  string     `json:"observed"`
	Evidence  []Citation `json:"evidence"`
}

// MemoryAnswer closes a question.
type MemoryAnswer struct {
	Question int64 `json:"question"`
	Changed  bool  `json:"changed"`
}

// Kind implements Body.
func (*Modeling) Kind() string { return "modeling" }

// Kind implements Body.
func (*MemoryQuestion) Kind() string { return "memory_question" }

// Kind implements Body.
func (*MemoryAnswer) Kind() string { return "memory_answer" }

func (*Modeling) topic() Topic       { return TopicUserModel }
func (*MemoryQuestion) topic() Topic { return TopicUserModel }
func (*MemoryAnswer) topic() Topic   { return TopicUserModel }

const recentlyAfter = `seq > max(?1, (SELECT max(seq) FROM entries) - ?2)`

// OwnersRequests returns the latest messages that the home's owner wrote in
// private after the entry numbered after, newest first, less those that were undone.
func (s *Store) OwnersRequests(after int64, limit int) ([]Entry, error) {
	return collect(s, scanEntry, `
		WITH recent AS MATERIALIZED (SELECT seq, conversation, time, kind FROM entries WHERE `+recentlyAfter+` AND kind IN ('request', 'undo'))
		SELECT r.seq, r.conversation, r.time, r.kind, (SELECT json_object('text', body ->> 'text') FROM entries WHERE seq = r.seq)
		FROM recent r CROSS JOIN conversations ON id = r.conversation
		WHERE r.kind = 'request' AND purpose = 'chat' AND person = '' AND NOT in_group AND NOT EXISTS (
			SELECT 1 FROM recent u WHERE u.kind = 'undo' AND u.conversation = r.conversation AND u.seq > r.seq
				AND (SELECT body ->> 'after' FROM entries WHERE seq = u.seq) < r.seq)
		ORDER BY r.seq DESC LIMIT ?3`, after, recentEntries, limit)
}

// RecentTokens adds up, by purpose, the tokens of the turns that ended after the entry numbered after.
func (s *Store) RecentTokens(after int64) (map[Purpose]int, error) {
	tokens := map[Purpose]int{}
	_, err := collect(s, func(rows *sql.Rows) (purpose Purpose, err error) {
		var sum int
		err = rows.Scan(&purpose, &sum)
		tokens[purpose] = sum
		return purpose, err
	}, `SELECT purpose, coalesce(sum((body ->> '$.usage.input_tokens') + (body ->> '$.usage.output_tokens')), 0)
		FROM entries CROSS JOIN conversations ON id = conversation WHERE `+recentlyAfter+` AND kind = 'turn_end' GROUP BY purpose`, after, recentEntries)
	return tokens, err
}
