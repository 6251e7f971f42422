package post

import (
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

// Slot is one stored value. Until it is set, it holds the zero value.
type Slot[T any] struct {
	store *Store
	name  string
}

// SlotOf returns the slot that the names lead to.
func SlotOf[T any](s *Store, names ...string) Slot[T] {
	name, _ := json.Marshal(names) // strings always encode
	return Slot[T]{s, string(name)}
}

// Get reads the value.
func (s Slot[T]) Get() (T, error) {
	value, _, err := s.read(s.store.db.QueryRow)
	return value, s.store.explain(err)
}

// Set replaces the value.
func (s Slot[T]) Set(value T) error { return s.Change(func(old *T) { *old = value }) }

// Change alters the value, with no other change in between. change must not use the store.
func (s Slot[T]) Change(change func(*T)) error {
	return s.store.write(func(tx *sql.Tx) error {
		value, old, err := s.read(tx.QueryRow)
		if err != nil {
			return err
		}
		change(&value)
		encoded, err := json.Marshal(value)
		if err == nil && string(encoded) != old {
			_, err = tx.Exec(`REPLACE INTO slots VALUES (?, ?)`, s.name, string(encoded))
		}
		return err
	})
}

func (s Slot[T]) read(queryRow func(string, ...any) *sql.Row) (value T, encoded string, err error) {
	switch err = queryRow(`SELECT value FROM slots WHERE name = ?`, s.name).Scan(&encoded); {
	case errors.Is(err, sql.ErrNoRows):
		return value, "", nil
	case err == nil:
		err = json.Unmarshal([]byte(encoded), &value)
	}
	return value, encoded, err
}

// Health is how a platform's link stood when the gateway last wrote it down.
type Health struct {
	State string    `json:"state"`
	Error string    `json:"error,omitempty"`
	Heard time.Time `json:"heard,omitzero"` // when its server last really answered

	Process int `json:"process"` // the gateway that wrote this
}

// Health holds the state of a platform's link.
func (s *Store) Health(platform string) Slot[Health] { return SlotOf[Health](s, "health", platform) }

// Homes are the chats that a platform's deliveries may go to, the preferred first.
type Homes struct {
	Chosen     *Place `json:"chosen,omitempty"`     // with /sethome
	Configured *Place `json:"configured,omitempty"` // by a variable
	Private    *Place `json:"private,omitempty"`    // where the owner last wrote in private
}

// Homes holds a platform's home chats.
func (s *Store) Homes(platform string) Slot[Homes] { return SlotOf[Homes](s, "homes", platform) }

// Known holds the place of that name, if a message has come from it.
func (s *Store) Known(name string) Slot[*Place] { return SlotOf[*Place](s, "place", name) }
