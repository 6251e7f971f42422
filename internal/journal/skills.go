package journal

import (
	"strings"
	"time"
)

// SkillRef names one version of a skill. Each entry that embeds it is filed
// under the skill's name, so that one skill's facts are read without the rest.
type SkillRef struct {
	Name    string `json:"name"`
	ID      string `json:"id"`                // its folder within the library
	Version string `json:"version,omitempty"` // the hash of its files
}

// SkillFact is an entry about one skill.
type SkillFact interface {
	Body
	Ref() SkillRef
}

// Ref implements SkillFact.
func (r SkillRef) Ref() SkillRef { return r }

func (r SkillRef) topic() Topic { return SkillTopic(r.Name) }

// SkillTopic holds the evidence on the skills of one name, and their changes.
func SkillTopic(name string) Topic { return Topic("skill:" + strings.ToLower(name)) }

// The topics that span the library.
const (
	TopicSkillUsage Topic = "skill usage"
	TopicPins       Topic = "pins"
)

// SkillUsage says that a skill was offered or loaded, which is no evidence that it is right.
type SkillUsage struct {
	SkillRef
	Loaded   bool `json:"loaded,omitempty"`
	Imported int  `json:"imported,omitempty"` // how many loads in another program it stands for
}

func (*SkillUsage) topic() Topic { return TopicSkillUsage }

// Actor is who changed a skill.
type Actor string

// The actors.
const (
	ByUser    Actor = "user"
	ByAgent   Actor = "agent"
	ByCurator Actor = "curator"
	ByAssay   Actor = "assay" // a rule, such as the rollback of a worse repair
)

// Change is something that happens to a skill's files.
type Change string

// The changes.
const (
	ChangeCreated    Change = "created"
	ChangeInstalled  Change = "installed"
	ChangeSeen       Change = "seen" // Assay found this version in the folder, and did not write it
	ChangeEdited     Change = "edited"
	ChangeProposed   Change = "proposed" // with no Version, it proposes archiving
	ChangeAccepted   Change = "accepted"
	ChangeDeclined   Change = "declined"
	ChangeAdopted    Change = "adopted" // the user handed this version to the agent
	ChangeRolledBack Change = "rolled back"
	ChangeArchived   Change = "archived"
	ChangeRestored   Change = "restored"
)

// SkillChange is a step in a skill's history. Version is what it leads to.
type SkillChange struct {
	SkillRef
	Change Change `json:"change"`
	By     Actor  `json:"by"`
	Parent string `json:"parent,omitempty"` // the version that was live
	Reason string `json:"reason,omitempty"`

	Source  string       `json:"source,omitempty"`  // the conversation that it was learned from
	Cites   []int64      `json:"cites,omitempty"`   // the entries that bear it out
	Fitted  []string     `json:"fitted,omitempty"`  // the cases that it was trained or chosen on
	Limits  []Limitation `json:"limits,omitempty"`  // its lines that say that something does not work
	Absorbs []SkillRef   `json:"absorbs,omitempty"` // the skills that a merge replaces
	Folder  string       `json:"folder,omitempty"`  // where an archived skill went
	Bundled bool         `json:"bundled,omitempty"` // it was installed just as another agent ships it

	Untrusted []string `json:"untrusted,omitempty"` // the strangers whose text its writer had read
}

// Limitation is a line of a skill that holds only until the machine changes.
type Limitation struct {
	Text    string    `json:"text"`
	Program string    `json:"program,omitempty"` // that was missing, if that was the cause
	Expires time.Time `json:"expires"`
}

// Pin protects the skills whose name, folder or category fits a pattern, or stops doing so.
type Pin struct {
	Pattern string `json:"pattern"`
	Removed bool   `json:"removed,omitempty"`
}

func (*Pin) topic() Topic { return TopicPins }

// Announcement is the tier that the user last heard a version to have.
type Announcement struct {
	SkillRef
	Tier string `json:"tier"`
}

// Kind implements Body.
func (*SkillUsage) Kind() string { return "skill_usage" }

// Kind implements Body.
func (*SkillChange) Kind() string { return "skill_change" }

// Kind implements Body.
func (*Pin) Kind() string { return "pin" }

// Kind implements Body.
func (*Announcement) Kind() string { return "announcement" }

// SkillTopics returns the topic of each name that has any facts, sorted.
func (s *Store) SkillTopics() ([]Topic, error) {
	return collect(s, scanOne[Topic], `SELECT DISTINCT topic FROM entries WHERE topic >= 'skill:' AND topic < 'skill;' ORDER BY topic`)
}
