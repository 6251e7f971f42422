package journal

// TopicGrants holds every Grant.
const TopicGrants Topic = "grants"

// Grant gives standing leave, or takes one back. Grants are numbered from 1 in
// the order of their adding.
type Grant struct {
	// It holds only where each of these that is set fits.
	Skill        string `json:"skill,omitempty"` // while this skill is loaded
	Job          string `json:"job,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	Folder       string `json:"folder,omitempty"`

	Secrets  []string `json:"secrets,omitempty"`
	Hosts    []string `json:"hosts,omitempty"`
	Paths    []string `json:"paths,omitempty"`
	Commands []string `json:"commands,omitempty"` // patterns
	Exact    []string `json:"exact,omitempty"`    // whole calls, as approved at a prompt

	Removes string `json:"removes,omitempty"`
}

// Kind implements Body.
func (*Grant) Kind() string { return "grant" }

func (*Grant) topic() Topic { return TopicGrants }
