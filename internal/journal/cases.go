package journal

// The topics of the work that follows turns.
const (
	TopicCases Topic = "cases"
	TopicVoids Topic = "void pairs"

	topicChecksDue  Topic = "checks due"
	topicChecksDone Topic = "checks done"
)

// ChecksDue ends a turn that has left checks to run, or a case to keep.
type ChecksDue struct {
	Turn   int64        `json:"turn"`
	Status Status       `json:"status"`
	Found  []FoundCheck `json:"found,omitempty"`
}

// FoundCheck is a test, build or lint command that the agent saw fail.
type FoundCheck struct {
	Command   string `json:"command"`              // alone, and from the workspace's top folder
	SeenGreen bool   `json:"seen_green,omitempty"` // when the agent last ran it
}

// ChecksDone answers a ChecksDue and all before it.
type ChecksDone struct {
	Due int64 `json:"due"`
}

// Case is a task that was done, with the check that passed and the workspace before and after.
type Case struct {
	ID     string   `json:"id"`
	Title  string   `json:"title"`
	Task   string   `json:"task"`
	Check  string   `json:"check"`
	From   string   `json:"from"` // the conversation
	Folder string   `json:"folder"`
	Skills []string `json:"skills,omitempty"` // the IDs of those that the turn used
	Tokens int      `json:"tokens,omitempty"` // that the turn took

	Start Snapshot `json:"start"`
	End   Snapshot `json:"end"`
}

// Void is a pair that could not be finished. It is no evidence.
type Void struct {
	Case    string `json:"case"`
	Version string `json:"version"`
	Against string `json:"against,omitempty"`
	Reason  string `json:"reason"`
	Unfit   bool   `json:"unfit,omitempty"` // the fault is the case's, whatever the skill
}

func (*ChecksDue) topic() Topic  { return topicChecksDue }
func (*ChecksDone) topic() Topic { return topicChecksDone }
func (*Case) topic() Topic       { return TopicCases }
func (*Void) topic() Topic       { return TopicVoids }

// Kind implements Body.
func (*ChecksDue) Kind() string { return "checks_due" }

// Kind implements Body.
func (*ChecksDone) Kind() string { return "checks_done" }

// Kind implements Body.
func (*Case) Kind() string { return "case" }

// Kind implements Body.
func (*Void) Kind() string { return "void" }

// ChecksWaiting returns the ChecksDue entries that have no answer, oldest first.
func (s *Store) ChecksWaiting() ([]Entry, error) {
	return collect(s, scanEntry, `SELECT `+entryColumns+` FROM entries WHERE topic = ? AND seq >
		coalesce((SELECT body ->> '$.due' FROM entries WHERE topic = ? ORDER BY seq DESC LIMIT 1), 0) ORDER BY seq`,
		string(topicChecksDue), string(topicChecksDone))
}
