package journal

import (
	"database/sql"
	"io/fs"
	"math"
	"time"
)

// InMemory is the path of a journal that is never stored.
const InMemory = ":memory:"

// Reading returns the journal at path through a connection that only reads, and
// that the caller closes. An older format is not upgraded. Nothing can be appended.
func Reading(path string, db *sql.DB) (*Store, error) {
	s := &Store{path: path, db: db}
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err == nil {
		_, err = s.version(db, len(files))
	}
	return s, s.explain(err)
}

// Extent is how much of the user's own conversations a store holds.
type Extent struct {
	Conversations, Messages int
	First, Last             time.Time // zero if there are none
}

// Extent reads every entry.
func (s *Store) Extent() (e Extent, err error) {
	var first, last sql.NullInt64
	err = s.db.QueryRow(`SELECT count(DISTINCT id), count(*), min(time), max(time) FROM conversations CROSS JOIN entries ON conversation = id
		WHERE purpose = 'chat' AND kind IN ('request', 'reply', 'result', 'imported')`).Scan(&e.Conversations, &e.Messages, &first, &last)
	if first.Valid {
		e.First, e.Last = time.UnixMilli(first.Int64), time.UnixMilli(last.Int64)
	}
	return e, s.explain(err)
}

// EachTold gives visit, for each of the owner's conversations, the requests and the calls of one tool with their results.
func (s *Store) EachTold(tool string, visit func([]Entry)) error {
	own := ` AND person = '' AND NOT in_group`
	if version, err := s.version(s.db, math.MaxInt); err != nil || version < 2 {
		own = "" // a store that was only read has not been upgraded
	}
	ids, err := collect(s, scanOne[string], `SELECT id FROM conversations WHERE purpose = 'chat'`+own)
	for _, id := range ids {
		entries, err := collect(s, scanEntry, `SELECT `+entryColumns+` FROM entries WHERE conversation = ?1
			AND (kind = 'request' OR kind = 'call' AND body ->> 'name' = ?2 OR kind = 'result' AND body ->> 'tool' = ?2) ORDER BY seq`, id, tool)
		if err != nil {
			return err
		}
		visit(entries)
	}
	return err
}
