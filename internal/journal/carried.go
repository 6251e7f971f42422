package journal

// TopicCarried holds every Carried.
const TopicCarried Topic = "carried"

// Carried says that something has been imported, so that a later import
// neither brings it back nor undoes what the user has done with it since.
type Carried struct {
	Fingerprint string `json:"fingerprint"`       // of its kind and its name at the source
	Through     int64  `json:"through,omitempty"` // of something that grows, the last part that was brought
}

// Kind implements Body.
func (*Carried) Kind() string { return "carried" }

func (*Carried) topic() Topic { return TopicCarried }
