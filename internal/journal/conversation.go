package journal

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/assay-agent/assay/internal/text"
)

// ErrNotFound is wrapped by the errors of look-ups that find nothing.
var ErrNotFound = errors.New("not found")

// Purpose says what a conversation is for.
type Purpose string

// PurposeChat marks the user's own conversations. Assay's background roles
// have purposes of their own, and stay out of lists, search and --continue.
const PurposeChat Purpose = "chat"

// Conversation names a sequence of entries.
type Conversation struct {
	ID      string    `json:"id"`
	Purpose Purpose   `json:"purpose"`
	Parent  string    `json:"parent,omitempty"`
	Folder  string    `json:"folder"`
	Title   string    `json:"title"`
	Started time.Time `json:"started"`
	Updated time.Time `json:"updated"`
	Turns   int       `json:"turns"`

	unsaved bool
}

// NewConversation returns a conversation that is stored with its first entry.
func NewConversation(purpose Purpose, parent, folder string) *Conversation {
	now := time.Now()
	var random [4]byte
	_, _ = rand.Read(random[:]) // never fails
	return &Conversation{
		ID:      fmt.Sprintf("%s-%x", now.Format("20060102-150405"), random),
		Purpose: purpose, Parent: parent, Folder: folder, Started: now,
		unsaved: true,
	}
}

// save stores a new conversation, and titles it by its first request.
func (c *Conversation) save(tx *sql.Tx, added []Entry) error {
	changed := c.unsaved
	for _, entry := range added {
		if _, ok := entry.Body.(*Request); ok && c.Title == "" {
			c.Title, changed = titleOf(entry), true
		}
	}
	if !changed {
		return nil
	}
	_, err := tx.Exec(`INSERT INTO conversations (id, purpose, parent, folder, title, started) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET title = excluded.title WHERE title = ''`,
		c.ID, string(c.Purpose), c.Parent, c.Folder, c.Title, c.Started.UnixMilli())
	return err
}

func titleOf(request Entry) string { return text.Line(text.Head(request.Text(), 1000), 72) }

// Filter narrows a list of conversations. Its zero value gives all of the user's own.
type Filter struct {
	Folder     string
	Background bool // include those of Assay's own roles
	Limit      int
}

// Conversations lists conversations, the most recently active first.
func (s *Store) Conversations(filter Filter) ([]*Conversation, error) {
	return s.conversations(`(?1 = '' OR folder = ?1) AND (?2 OR purpose = 'chat')`, filter.Limit, filter.Folder, filter.Background)
}

// Conversation finds a conversation by its id, or by a start or end of it that no other has.
func (s *Store) Conversation(id string) (*Conversation, error) {
	found, err := s.conversations(`id = ?1`, 1, id)
	if err == nil && len(found) == 0 && id != "" {
		found, err = s.conversations(`?1 IN (substr(id, 1, length(?1)), substr(id, -length(?1)))`, 2, id)
	}
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fmt.Errorf("conversation %q %w", id, ErrNotFound)
	case len(found) > 1:
		return nil, fmt.Errorf("a single conversation %w: %q fits %s and %s", ErrNotFound, id, found[0].ID, found[1].ID)
	}
	return found[0], nil
}

func (s *Store) conversations(where string, limit int, args ...any) ([]*Conversation, error) {
	if limit <= 0 {
		limit = -1
	}
	return collect(s, scanConversation, fmt.Sprintf(`
		SELECT id, purpose, parent, folder, title, started,
			coalesce((SELECT time FROM entries WHERE seq = last), started),
			(SELECT count(*) FROM entries WHERE conversation = id AND kind = 'request')
		FROM (SELECT *, (SELECT max(seq) FROM entries WHERE conversation = id) AS last
			FROM conversations WHERE %s ORDER BY last DESC LIMIT %d)
		ORDER BY last DESC`, where, limit), args...)
}

func scanConversation(rows *sql.Rows) (*Conversation, error) {
	var c Conversation
	var started, updated int64
	err := rows.Scan(&c.ID, &c.Purpose, &c.Parent, &c.Folder, &c.Title, &started, &updated, &c.Turns)
	c.Started, c.Updated = time.UnixMilli(started), time.UnixMilli(updated)
	return &c, err
}
