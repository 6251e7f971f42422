package journal

import "time"

// TopicPairings holds every Pairing.
const TopicPairings Topic = "pairings"

// Pairing lets a user of a chat platform write to the agent, or takes that back.
type Pairing struct {
	Platform string    `json:"platform"`
	ID       string    `json:"id"`
	Name     string    `json:"name,omitempty"`
	Approved time.Time `json:"approved,omitzero"` // if not at the entry's own time
	Owner    bool      `json:"owner,omitempty"`   // they are the home's user, and not a guest
	Revoked  bool      `json:"revoked,omitempty"`
}

// Kind implements Body.
func (*Pairing) Kind() string { return "pairing" }

func (*Pairing) topic() Topic { return TopicPairings }

// LatestPairing is the number of the last Pairing, or 0.
func (s *Store) LatestPairing() (seq int64, err error) {
	err = s.db.QueryRow(`SELECT coalesce(max(seq), 0) FROM entries WHERE topic = ?`, string(TopicPairings)).Scan(&seq)
	return seq, s.explain(err)
}
