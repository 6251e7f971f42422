package post

import (
	"crypto/aes"
	"crypto/cipher"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

// Inbox holds messages from before they are acknowledged until they are answered.
// They are encrypted, since nothing has yet taken the keys out of them.
type Inbox struct {
	store *Store
	seal  cipher.AEAD
}

// Message is an event that has not been dealt with.
type Message struct {
	chat.Incoming
	Seq      int64
	Platform string
	Received time.Time // only Open sets it
	Begun    bool      // work on it has started, so it must not be started again
	Lost     bool      // it cannot be decrypted, and only its chat and id are known
}

// Inbox returns the inbox, sealed with a key of 32 bytes.
func (s *Store) Inbox(key []byte) (*Inbox, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	seal, err := cipher.NewGCMWithRandomNonce(block)
	return &Inbox{s, seal}, err
}

// Has reports whether an event has been stored before.
func (in *Inbox) Has(platform string, event chat.Incoming) (found bool, err error) {
	err = in.store.db.QueryRow(`SELECT count(*) FROM inbox WHERE platform = ? AND chat = ? AND id = ?`, platform, event.Address.Chat, event.ID).Scan(&found)
	return found, in.store.explain(err)
}

// Add stores an event. It returns nil for one that has been stored before.
func (in *Inbox) Add(platform string, event chat.Incoming) (*Message, error) {
	plain, err := json.Marshal(event)
	if err != nil {
		return nil, err
	}
	added, err := collect(in.store, func(rows *sql.Rows) (*Message, error) {
		message := &Message{Incoming: event, Platform: platform}
		return message, rows.Scan(&message.Seq)
	}, `INSERT INTO inbox (platform, chat, id, received, sealed) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING seq`,
		platform, event.Address.Chat, event.ID, in.store.now().UnixMilli(), in.seal.Seal(nil, nil, plain, nil))
	if len(added) == 0 {
		return nil, err
	}
	return added[0], err
}

// Open lists the messages that have not been dealt with, oldest first.
func (in *Inbox) Open() ([]*Message, error) {
	return collect(in.store, func(rows *sql.Rows) (*Message, error) {
		var m Message
		var sealed []byte
		var received int64
		if err := rows.Scan(&m.Seq, &m.Platform, &m.Address.Chat, &m.ID, &received, &m.Begun, &sealed); err != nil {
			return nil, err
		}
		plain, err := in.seal.Open(nil, nil, sealed, nil)
		m.Received, m.Lost = time.UnixMilli(received), err != nil || json.Unmarshal(plain, &m.Incoming) != nil
		return &m, nil //nolint:nilerr // Lost tells of it
	}, `SELECT seq, platform, chat, id, received, begun, sealed FROM inbox WHERE sealed IS NOT NULL ORDER BY seq`)
}

// Begin records that work on a message is about to start.
func (in *Inbox) Begin(m *Message) error {
	return in.store.exec(`UPDATE inbox SET begun = 1 WHERE seq = ?`, m.Seq)
}

// Answer closes messages and stores their replies, both or neither.
func (in *Inbox) Answer(messages []*Message, replies ...Letter) error {
	return in.store.write(func(tx *sql.Tx) error {
		for _, m := range messages {
			if _, err := tx.Exec(`UPDATE inbox SET sealed = NULL WHERE seq = ?`, m.Seq); err != nil {
				return err
			}
		}
		return in.store.post(tx, replies)
	})
}
