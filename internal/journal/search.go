package journal

import (
	"context"
	"database/sql"

	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/text"
)

// SearchTool is the tool that searches history. Its own calls are not indexed,
// or each search would find the one before it.
const SearchTool = "session_search"

const (
	indexBatch      = 200 // entries per transaction, so that other processes get their turn
	maxIndexedBytes = 64 << 10
)

// Query is a full-text search of the user's conversations.
type Query struct {
	Text  string
	Only  string // search this conversation alone
	Skip  string // leave this conversation out
	Limit int
}

// Search returns the entries that match best, best first. The index is derived:
// it is brought up to date here, off the path of a step, and rebuilt if dropped.
func (s *Store) Search(ctx context.Context, query Query) ([]Entry, error) {
	terms := search.Terms(query.Text)
	if len(terms) == 0 {
		return nil, nil
	}
	for more := true; more; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		err := s.write(func(tx *sql.Tx) (err error) {
			more, err = indexNext(tx)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	// What people and the model said outranks what tools printed.
	return collect(s, scanEntry, `
		SELECT `+entryColumns+` FROM history_index JOIN entries ON seq = history_index.rowid
		WHERE history_index MATCH ?1 AND (?2 = '' OR conversation = ?2) AND conversation != ?3
		ORDER BY bm25(history_index) * iif(kind IN ('call', 'result'), 0.5, 1), seq DESC LIMIT ?4`,
		search.Match(terms), query.Only, query.Skip, query.Limit)
}

func indexNext(tx *sql.Tx) (more bool, err error) {
	_, err = tx.Exec(`CREATE VIRTUAL TABLE IF NOT EXISTS history_index
		USING fts5(text, content='', contentless_delete=1, tokenize='` + search.Tokenizer + `')`)
	if err != nil {
		return false, err
	}
	entries, err := unindexed(tx)
	if err != nil {
		return false, err
	}
	for _, entry := range entries {
		words := ""
		if !fromSearchTool(entry.Body) {
			words = search.Indexable(text.Head(entry.Text(), maxIndexedBytes))
		}
		// An entry without words is added too: the highest row says how far the index reaches.
		if _, err := tx.Exec(`INSERT INTO history_index (rowid, text) VALUES (?, ?)`, entry.Seq, words); err != nil {
			return false, err
		}
	}
	return len(entries) == indexBatch, nil
}

func unindexed(tx *sql.Tx) ([]Entry, error) {
	rows, err := tx.Query(`SELECT `+entryColumns+` FROM entries CROSS JOIN conversations ON id = conversation
		WHERE seq > coalesce((SELECT rowid FROM history_index ORDER BY rowid DESC LIMIT 1), 0)
			AND purpose = 'chat' AND kind IN ('request', 'reply', 'call', 'result')
		ORDER BY seq LIMIT ?`, indexBatch)
	if err != nil {
		return nil, err
	}
	return scanAll(rows, scanEntry)
}

func fromSearchTool(body Body) bool {
	switch b := body.(type) {
	case *Call:
		return b.Name == SearchTool
	case *Result:
		return b.Tool == SearchTool
	}
	return false
}
