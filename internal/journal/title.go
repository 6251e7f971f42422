package journal

import "database/sql"

// Retitle changes a conversation's title. One that is not stored yet keeps it for its first entry.
func (s *Store) Retitle(conversation *Conversation, title string) error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(`UPDATE conversations SET title = ? WHERE id = ?`, title, conversation.ID)
		if err == nil {
			conversation.Title = title
		}
		return err
	})
}
