package journal

import "time"

// TopicJobs holds every Job.
const TopicJobs Topic = "jobs"

// Job is one version of a scheduled job. The latest holds.
type Job struct {
	ID         string    `json:"id"`
	Name       string    `json:"name"`
	Author     JobAuthor `json:"author"` // of this version
	Hold       JobHold   `json:"hold,omitempty"`
	UserPaused bool      `json:"user_paused,omitempty"` // it is the agent's, which cannot resume it unasked
	Removed    bool      `json:"removed,omitempty"`

	Schedule  string    `json:"schedule"`
	Zone      string    `json:"timezone"`
	Anchor    time.Time `json:"anchor,omitzero"`      // an interval is counted from here
	Since     time.Time `json:"since,omitzero"`       // when it was last scheduled or resumed: no earlier time is owed
	StopAfter int       `json:"stop_after,omitempty"` // this many scheduled runs in Assay
	RanBefore int       `json:"ran_before,omitempty"` // those that came before StopAfter was set, and do not count

	Prompt      string   `json:"prompt,omitempty"`
	Skills      []string `json:"skills,omitempty"`
	Script      string   `json:"script,omitempty"`  // absolute, or within the home's scripts
	Monitor     string   `json:"monitor,omitempty"` // a script or a URL
	Check       string   `json:"check,omitempty"`   // always the user's own
	NoAgent     bool     `json:"no_agent,omitempty"`
	ContextFrom []string `json:"context_from,omitempty"` // ids
	Workdir     string   `json:"workdir,omitempty"`
	Toolsets    []string `json:"toolsets,omitempty"` // none means all

	Model    string `json:"model,omitempty"`
	Provider string `json:"provider,omitempty"`
	BaseURL  string `json:"base_url,omitempty"`

	Deliver        []string `json:"deliver,omitempty"` // local, all or PLATFORM[:CHAT[:THREAD]]
	FailureDeliver []string `json:"failure_deliver,omitempty"`

	ImportedRun `json:"imported_run,omitzero"`
}

// ImportedRun is how a job last ran in the program that it came from.
type ImportedRun struct {
	LastRun       time.Time `json:"time,omitzero"`
	LastError     string    `json:"error,omitempty"`
	FailureStreak int       `json:"failure_streak,omitempty"` // failed runs in a row, up to that one
}

// JobAuthor is who wrote a job.
type JobAuthor string

// The authors of jobs.
const (
	JobByUser   JobAuthor = "user"
	JobByAgent  JobAuthor = "agent"
	JobByImport JobAuthor = "import"
)

// JobHold is why a job is not enabled. Any value holds it back, a later version's too.
type JobHold string

// What holds a job back.
const (
	HoldPaused  JobHold = "paused"
	HoldCutover JobHold = "cutover" // it was imported, and may still be running where it came from
)

// Kind implements Body.
func (*Job) Kind() string { return "job" }

func (*Job) topic() Topic { return TopicJobs }
