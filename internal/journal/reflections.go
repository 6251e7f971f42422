package journal

import (
	"database/sql"
	"errors"
)

// ReflectionsDue returns the ends of the turns that wait for reflection, oldest first.
func (s *Store) ReflectionsDue() ([]Entry, error) {
	return collect(s, scanEntry, `SELECT `+entryColumns+` FROM reflections_due CROSS JOIN entries ON seq = turn_end ORDER BY turn_end`)
}

// BeginReflection counts an attempt on a turn and returns its number, or 0 if
// the turn no longer waits.
func (s *Store) BeginReflection(turnEnd int64) (attempt int, err error) {
	err = s.write(func(tx *sql.Tx) error {
		err := tx.QueryRow(`UPDATE reflections_due SET attempts = attempts + 1 WHERE turn_end = ? RETURNING attempts`, turnEnd).Scan(&attempt)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		return err
	})
	return attempt, err
}

// EndReflection stops a turn from waiting.
func (s *Store) EndReflection(turnEnd int64) error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(`DELETE FROM reflections_due WHERE turn_end = ?`, turnEnd)
		return err
	})
}
