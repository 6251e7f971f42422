package journal

import (
	"database/sql"
	"encoding/json"
	"fmt"
)

// Bookmark gives a name to a point in a conversation, by which a client of the API comes back to it.
type Bookmark struct {
	Name     string          `json:"id"`
	At       int64           `json:"at,omitempty"`       // the end of the turn that it marks
	Response json.RawMessage `json:"response,omitempty"` // what the client may fetch again

	Conversation string `json:"-"` // set when it is read
}

// Kind implements Body.
func (*Bookmark) Kind() string { return "bookmark" }

func (b *Bookmark) topic() Topic { return Topic("bookmark:" + b.Name) }

// Bookmark returns the latest bookmark of a name, or ErrNotFound.
func (s *Store) Bookmark(name string) (Bookmark, error) {
	found, err := collect(s, func(rows *sql.Rows) (mark Bookmark, err error) {
		var body []byte
		if err := rows.Scan(&mark.Conversation, &body); err != nil {
			return mark, err
		}
		return mark, json.Unmarshal(body, &mark)
	}, `SELECT conversation, body FROM entries WHERE topic = ? ORDER BY seq DESC LIMIT 1`, string((&Bookmark{Name: name}).topic()))
	if err != nil {
		return Bookmark{}, err
	}
	if len(found) == 0 {
		return Bookmark{}, fmt.Errorf("bookmark %w", ErrNotFound)
	}
	return found[0], nil
}

// RemoveBookmark removes the bookmarks of a name. Their conversation stays as it is.
func (s *Store) RemoveBookmark(name string) error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(`DELETE FROM entries WHERE topic = ?`, string((&Bookmark{Name: name}).topic()))
		return err
	})
}
