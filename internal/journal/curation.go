package journal

import "time"

// TopicCurations holds every Curation.
const TopicCurations Topic = "curations"

// Deed is what the curator was asked to do.
type Deed string

// The deeds.
const (
	DeedRun      Deed = "run"
	DeedApply    Deed = "apply"
	DeedRollback Deed = "rollback"
)

// Curation is written before the curator changes anything, so that one that is cut short can be undone too.
type Curation struct {
	Deed   Deed          `json:"deed"`
	AsOf   time.Time     `json:"as_of,omitzero"` // if it was told to judge at a later date
	Steps  []CuratorStep `json:"steps,omitempty"`
	Marks  []CuratorMark `json:"marks,omitempty"`
	Undoes int64         `json:"undoes,omitempty"` // the number of another's entry
}

// CuratorStep archives a version of a skill, or merges others into it.
type CuratorStep struct {
	Skill   SkillRef   `json:"skill"`
	Absorbs []SkillRef `json:"absorbs,omitempty"`
	Reason  string     `json:"reason"`
}

// CuratorMark is a skill that a run found unused, and left where it was.
type CuratorMark struct {
	Skill     SkillRef `json:"skill"`
	State     string   `json:"state"`
	Suggested bool     `json:"suggested,omitempty"` // for the archive
}

// Kind implements Body.
func (*Curation) Kind() string { return "curation" }

func (*Curation) topic() Topic { return TopicCurations }
