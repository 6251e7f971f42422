package post

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

// State is how far a letter has come.
type State string

// The states.
const (
	Waiting State = "waiting"
	Held    State = "held" // until the chat's user writes again
	Sent    State = "sent"
	Failed  State = "failed"
)

// Place is a chat, or a thread in one.
type Place struct {
	Platform string `json:"platform"`
	chat.Address
}

// String is the place as PLATFORM:CHAT[:THREAD].
func (p Place) String() string {
	name := p.Platform
	for _, part := range []string{p.Chat, p.Thread} {
		if part != "" {
			name += ":" + part
		}
	}
	return name
}

// Letter is text of any length, or one file, for one place. Its JSON is the stored format.
type Letter struct {
	Place
	ReplyTo  string        `json:"reply_to,omitempty"`
	Text     string        `json:"text,omitempty"`
	Buttons  []chat.Button `json:"buttons,omitempty"`
	FileName string        `json:"file_name,omitempty"`
	FileType string        `json:"file_type,omitempty"`

	Replaces string `json:"replaces,omitempty"` // the id of a draft, which its first part is written over
	Settles  string `json:"settles,omitempty"`  // the key of a question, whose buttons its text takes the place of

	Source       string `json:"source,omitempty"` // for a delivery: what wrote it
	Conversation string `json:"conversation,omitempty"`
	Turn         int64  `json:"turn,omitempty"` // the request that it answers; 0 for the conversation's last

	Key   string `json:"-"` // a second letter with the same one is dropped
	Batch string `json:"-"` // the delivery that it is part of
	Data  []byte `json:"-"` // the file's content, which only Next reads

	Seq     int64     `json:"-"`
	State   State     `json:"-"`
	Error   string    `json:"-"`
	Parts   int       `json:"-"` // how many have been sent
	Created time.Time `json:"-"`
	Updated time.Time `json:"-"`
}

// Post stores letters, all or none.
func (s *Store) Post(letters ...Letter) error {
	return s.write(func(tx *sql.Tx) error { return s.post(tx, letters) })
}

func (s *Store) post(tx *sql.Tx, letters []Letter) error {
	for _, l := range letters {
		body, err := json.Marshal(l)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(`INSERT INTO outbox (key, batch, platform, chat, letter, data, state, error, untold, created, updated)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?10, ?10) ON CONFLICT DO NOTHING`,
			cmp.Or(l.Key, rand.Text()), l.Batch, l.Platform, l.Chat, string(body), l.Data, string(cmp.Or(l.State, Waiting)), l.Error,
			l.Source != "" && l.Text != "", s.now().UnixMilli()); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) letters(data, rest string, args ...any) ([]Letter, error) {
	return collect(s, func(rows *sql.Rows) (l Letter, err error) {
		var body string
		var created, updated int64
		if err := rows.Scan(&l.Seq, &l.Key, &l.Batch, &body, &l.Data, &l.State, &l.Error, &l.Parts, &created, &updated); err != nil {
			return l, err
		}
		l.Created, l.Updated = time.UnixMilli(created), time.UnixMilli(updated)
		return l, json.Unmarshal([]byte(body), &l)
	}, `SELECT seq, key, batch, letter, `+data+`, state, error, parts, created, updated FROM outbox `+rest, args...)
}

func first(letters []Letter, err error) (*Letter, error) {
	if len(letters) == 0 {
		return nil, err
	}
	return &letters[0], err
}

// SQLite uses a partial index only for a query that repeats its condition.
const unsent = `state IN ('waiting', 'held')`

// Next returns the oldest letter that waits for a chat, or nil.
func (s *Store) Next(platform, chat string) (*Letter, error) {
	return first(s.letters("data", `INDEXED BY outbox_by_state WHERE `+unsent+` AND state = 'waiting' AND platform = ? AND chat = ? ORDER BY seq LIMIT 1`, platform, chat))
}

// Backlog is the letters of one chat that have not been sent.
type Backlog struct {
	Platform, Chat string
	Letters        int
}

// Backlogs lists the chats that have letters in the state Waiting or Held.
func (s *Store) Backlogs(state State) ([]Backlog, error) {
	return collect(s, func(rows *sql.Rows) (b Backlog, err error) {
		err = rows.Scan(&b.Platform, &b.Chat, &b.Letters)
		return b, err
	}, `SELECT platform, chat, count(*) FROM outbox WHERE `+unsent+` AND state = ? GROUP BY platform, chat`, string(state))
}

// SentPart records the id of a letter's next part, and with last that it is whole.
func (s *Store) SentPart(l *Letter, id string, last bool) error {
	state := Waiting
	if last {
		state = Sent
	}
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(`REPLACE INTO sent VALUES (?1, ?2, ?3, ?4, ?5);
			UPDATE outbox SET parts = ?2 + 1, state = ?6, error = '', updated = ?7 WHERE seq = ?1 AND state = 'waiting' AND parts = ?2`,
			l.Seq, l.Parts, l.Platform, l.Chat, id, string(state), s.now().UnixMilli())
		return err
	})
}

// Mark records why a letter has not been sent.
func (s *Store) Mark(l *Letter, state State, cause string) error {
	return s.exec(`UPDATE outbox SET state = ?, error = ?, updated = ? WHERE seq = ?`, string(state), cause, s.now().UnixMilli(), l.Seq)
}

// Unsend takes back the record that a message was sent. A letter that is held goes on from that part.
func (s *Store) Unsend(platform, chat, id string, state State, cause string) error {
	return s.exec(`UPDATE outbox SET state = iif(data IS NULL AND outbox.letter -> '$.text' IS NULL, 'failed', ?), error = ?, parts = min(parts, part), updated = ?
		FROM sent WHERE sent.letter = seq AND sent.platform = ? AND sent.chat = ? AND id = ?`, string(state), cause, s.now().UnixMilli(), platform, chat, id)
}

// Release lets a chat's held letters wait again, and reports whether there were any.
func (s *Store) Release(platform, chat string) (bool, error) {
	released, err := collect(s, func(*sql.Rows) (bool, error) { return true, nil },
		`UPDATE outbox INDEXED BY outbox_by_state SET state = 'waiting', created = ? WHERE `+unsent+` AND state = 'held' AND platform = ? AND chat = ? RETURNING seq`,
		s.now().UnixMilli(), platform, chat)
	return len(released) > 0, err
}

// Find returns the letter with a key, or nil, and the id of its last part that was sent.
func (s *Store) Find(key string) (letter *Letter, id string, err error) {
	if letter, err = first(s.letters("NULL", `WHERE key = ?`, key)); letter == nil {
		return nil, "", err
	}
	err = s.db.QueryRow(`SELECT coalesce((SELECT id FROM sent WHERE letter = ? ORDER BY part DESC LIMIT 1), '')`, letter.Seq).Scan(&id)
	return letter, id, s.explain(err)
}

// Behind returns the letter that a message in a chat was part of, or nil if it is not one of Assay's.
func (s *Store) Behind(platform, chat, id string) (*Letter, error) {
	return first(s.letters("NULL", `WHERE seq = (SELECT max(letter) FROM sent WHERE platform = ? AND chat = ? AND id = ?)`, platform, chat, id))
}

// LastRatable returns the latest letter in a place that is a delivery or an answer of the conversation, or nil.
func (s *Store) LastRatable(place Place, conversation string) (*Letter, error) {
	return first(s.letters("NULL", `INDEXED BY outbox_by_chat WHERE platform = ? AND chat = ? AND state != 'failed'
		AND (letter ->> 'conversation' = ? OR letter ->> 'source' != '' AND state = 'sent' AND coalesce(letter ->> 'thread', '') = ?) ORDER BY seq DESC LIMIT 1`,
		place.Platform, place.Chat, conversation, place.Thread))
}

// Batch lists the letters of a delivery.
func (s *Store) Batch(batch string) ([]Letter, error) {
	return s.letters("NULL", `WHERE batch = ? AND batch != '' ORDER BY seq`, batch)
}

// Tell returns the latest few deliveries that a place has seen since it was last asked, oldest first.
func (s *Store) Tell(place Place, most int) ([]Letter, error) {
	const where = `INDEXED BY outbox_untold WHERE untold AND platform = ? AND chat = ? AND state = 'sent' AND coalesce(letter ->> 'thread', '') = ?`
	letters, err := s.letters("NULL", where+` ORDER BY seq DESC LIMIT ?`, place.Platform, place.Chat, place.Thread, most)
	if len(letters) == 0 {
		return nil, err
	}
	slices.Reverse(letters)
	return letters, s.exec(`UPDATE outbox SET untold = 0 WHERE seq IN (SELECT seq FROM outbox `+where+`)`, place.Platform, place.Chat, place.Thread)
}

// Failures lists the letters that were given up since a time, the latest first.
func (s *Store) Failures(since time.Time) ([]Letter, error) {
	return s.letters("NULL", `WHERE updated >= ? AND state = 'failed' ORDER BY updated DESC`, since.UnixMilli())
}
