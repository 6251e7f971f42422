package journal

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/search/dialogue"
	"github.com/assay-agent/assay/internal/text"
)

const (
	maxIndexedBytes = 64 << 10 // of one entry
	indexBatchBytes = 1 << 20  // of one transaction
)

// said holds for the entries that are messages, as against calls, results and bookkeeping.
const said = `(kind IN ('request', 'steer', 'imported') OR kind = 'reply' AND body ->> '$.message.text' != '')`

// read runs queries that see one state of the store, and make no writer wait.
func (s *Store) read(do func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(context.Background(), &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return s.explain(err)
	}
	defer tx.Rollback() //nolint:errcheck // it wrote nothing
	return s.explain(do(tx))
}

// writeInTurn is write for one of many transactions in a row. SQLite keeps no
// queue of writers, so without a pause those of other processes would starve.
func (s *Store) writeInTurn(do func(*sql.Tx) error) error {
	const noticeable = 20 * time.Millisecond
	var began time.Time
	err := s.write(func(tx *sql.Tx) error {
		began = time.Now()
		return do(tx)
	})
	if held := time.Since(began); err == nil && held > noticeable {
		time.Sleep(held / 8)
	}
	return err
}

func lastSeq(tx *sql.Tx) (last int64, err error) {
	err = tx.QueryRow(`SELECT coalesce(max(seq), 0) FROM entries`).Scan(&last)
	return last, err
}

func unindexed(tx *sql.Tx) ([]dialogue.Span, error) {
	last, err := lastSeq(tx)
	if err != nil {
		return nil, err
	}
	return dialogue.Unindexed(tx, last)
}

// Index brings the index of words up to date.
func (s *Store) Index(ctx context.Context) error {
	behind := true
	err := s.read(func(tx *sql.Tx) error {
		if exists, err := dialogue.Exists(tx); !exists {
			return err
		}
		spans, err := unindexed(tx)
		behind = len(spans) > 0
		return err
	})
	for behind && err == nil {
		if err = ctx.Err(); err == nil {
			err = s.writeInTurn(func(tx *sql.Tx) (err error) {
				behind, err = indexNext(tx)
				return err
			})
		}
	}
	return err
}

func indexNext(tx *sql.Tx) (more bool, err error) {
	if err := dialogue.Create(tx); err != nil {
		return false, err
	}
	spans, err := unindexed(tx)
	if len(spans) == 0 {
		return false, err
	}
	messages, span, err := searchable(tx, spans[0], `(kind IN ('call', 'result') OR `+said+`)`, -1)
	if err != nil {
		return false, err
	}
	return len(spans) > 1 || span != spans[0], dialogue.Add(tx, span, messages)
}

// searchable returns the first entries of a span that meet a condition, and the part of the span that they cover.
func searchable(tx *sql.Tx, span dialogue.Span, condition string, most int) ([]dialogue.Message, dialogue.Span, error) {
	rows, err := tx.Query(`SELECT `+entryColumns+`, person, in_group,
			coalesce((SELECT seq FROM entries WHERE conversation = e.conversation AND seq < e.seq AND `+said+` ORDER BY seq DESC LIMIT 1), 0)
		FROM entries AS e CROSS JOIN conversations ON id = conversation
		WHERE seq > ? AND seq <= ? AND purpose = 'chat' AND `+condition+` ORDER BY seq`, span.After, span.Last)
	if err != nil {
		return nil, span, err
	}
	defer rows.Close()
	var messages []dialogue.Message
	for size := 0; rows.Next(); {
		var owner Owner
		var previous int64
		entry, err := scanEntryAnd(rows, &owner.Person, &owner.Group, &previous)
		if err != nil {
			return nil, span, err
		}
		if message := asMessage(entry, owner, previous); strings.TrimSpace(message.Text) != "" && !entry.IsRecall() {
			messages, size = append(messages, message), size+len(message.Text)
		}
		if size >= indexBatchBytes || len(messages) == most {
			span.Last = entry.Seq
			break
		}
	}
	return messages, span, rows.Err()
}

func asMessage(entry Entry, owner Owner, previous int64) dialogue.Message {
	message := dialogue.Message{
		Seq: entry.Seq, Previous: previous, Time: entry.Time, Text: strings.Clone(text.Head(entry.Text(), maxIndexedBytes)),
		Labels: []string{owner.label(""), owner.label(entry.Conversation)},
	}
	switch body := entry.Body.(type) {
	case *Imported:
		message.Speaker, message.Aside = body.Name, body.Role == "tool"
	case *Call, *Result:
		message.Aside, message.Previous = true, 0
	}
	return message
}
