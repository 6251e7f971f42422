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
	Revoked  bool      `json:"revoked,omitempty"`
}

// Kind implements Body.
func (*Pairing) Kind() string { return "pairing" }

func (*Pairing) topic() Topic { return TopicPairings }
