// Package board is the kanban board: tasks, their dependencies, comments and
// shared notes, in one SQLite file that any number of processes and profiles use at once.
package board

import (
	"database/sql"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/assay-agent/assay/internal/sqlfile"
)

//go:embed schema.sql
var schema string

const formatVersion = 1

// The kinds of [Error].
var (
	ErrMistake  = errors.New("mistake")  // the request cannot be right
	ErrConflict = errors.New("conflict") // somebody else was first
	ErrRed      = errors.New("red")      // the task's check stands in the way
)

// Error is a request that the board turned down. Nothing was changed.
type Error struct {
	Kind  error
	Cause string
}

func (e *Error) Error() string { return e.Cause }
func (e *Error) Unwrap() error { return e.Kind }

func mistake(format string, args ...any) error {
	return &Error{ErrMistake, fmt.Sprintf(format, args...)}
}

func conflict(format string, args ...any) error {
	return &Error{ErrConflict, fmt.Sprintf(format, args...)}
}

// Store holds every board of a home. It is safe for concurrent use.
type Store struct {
	// Mask, if set before first use, hides secrets in the JSON of all that is stored.
	Mask func([]byte) []byte

	path string
	db   *sql.DB
	now  func() time.Time
}

// Open opens the file at path, creating it if need be.
func Open(path string) (*Store, error) {
	db, err := sqlfile.Open(path, schema, formatVersion)
	s := &Store{path: path, db: db, now: time.Now}
	if err != nil {
		return nil, s.explain(err)
	}
	return s, nil
}

// Close closes the file.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) explain(err error) error {
	if _, ours := errors.AsType[*Error](err); ours || err == nil {
		return err
	}
	return fmt.Errorf("the board in %s cannot be used: %w\nIt was left as it is. If the file is damaged, restore it from a backup, or move it away to start afresh", s.path, err)
}

// tx is one transaction, which happens at one time.
type tx struct {
	*sql.Tx
	now  int64
	mask func([]byte) []byte
}

func (s *Store) write(do func(tx) error) error {
	begun, err := s.db.Begin()
	if err != nil {
		return s.explain(err)
	}
	if err := do(tx{begun, s.now().Unix(), s.Mask}); err != nil {
		_ = begun.Rollback()
		return s.explain(err)
	}
	return s.explain(begun.Commit())
}

// put runs a statement whose last argument is doc, as masked JSON.
func (x tx) put(statement string, doc any, args ...any) error {
	data, err := json.Marshal(doc)
	if err != nil {
		return err
	}
	if x.mask != nil {
		data = x.mask(data)
	}
	_, err = x.Exec(statement, append(args, string(data))...)
	return err
}

type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// decode runs a query whose one column is JSON.
func decode[T any](q querier, query string, args ...any) ([]T, error) {
	rows, err := q.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		var data []byte
		var item T
		if err := errors.Join(rows.Scan(&data), json.Unmarshal(data, &item)); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}
