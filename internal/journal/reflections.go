package journal

import (
	"database/sql"
	"errors"
)

// ReflectionsDue returns the ends of the turns that wait for reflection, oldest first.
func (s *Store) ReflectionsDue() ([]Entry, error) {
	return collect(s, scanEntry, `SELECT `+entryColumns+` FROM reflections_due CROSS JOIN entries ON seq = turn_end ORDER BY turn_end`)
}

// ReflectionIsDue reports whether a turn still waits.
func (s *Store) ReflectionIsDue(turnEnd int64) (due bool, err error) {
	err = s.db.QueryRow(`SELECT count(*) > 0 FROM reflections_due WHERE turn_end = ?`, turnEnd).Scan(&due)
	return due, s.explain(err)
}

// FailReflection counts a failed reflection, and returns how many the turn has had.
func (s *Store) FailReflection(turnEnd int64) (failures int, err error) {
	err = s.write(func(tx *sql.Tx) error {
		err := tx.QueryRow(`UPDATE reflections_due SET failures = failures + 1 WHERE turn_end = ? RETURNING failures`, turnEnd).Scan(&failures)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		return err
	})
	return failures, err
}

// EndReflection stops a turn from waiting.
func (s *Store) EndReflection(turnEnd int64) error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(`DELETE FROM reflections_due WHERE turn_end = ?`, turnEnd)
		return err
	})
}
