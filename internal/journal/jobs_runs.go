package journal

import (
	"database/sql"
	"time"

	"github.com/assay-agent/assay/internal/llm"
)

// JobRun is how one run of a job stands. The latest with its number holds.
type JobRun struct {
	Job     string    `json:"job"`
	Number  int       `json:"run"`
	Status  RunStatus `json:"status"`
	Started time.Time `json:"started"`
	Millis  int64     `json:"ms,omitempty"`

	Due    time.Time `json:"due,omitzero"` // a run by hand has none
	Late   bool      `json:"late,omitempty"`
	Missed int       `json:"missed,omitempty"` // earlier times that passed with no run

	Conversation string    `json:"conversation,omitempty"` // if the model was woken
	Usage        llm.Usage `json:"usage,omitzero"`
	Reason       string    `json:"reason,omitempty"` // for any status but done
	Notices      []string  `json:"notices,omitempty"`

	Alert    string   `json:"alert,omitempty"` // that the job has begun to fail, or works again
	AlertTo  []string `json:"alert_to,omitempty"`
	OutputTo []string `json:"output_to,omitempty"`
}

// RunStatus is how a run ended.
type RunStatus string

// The statuses of a run.
const (
	RunRunning     RunStatus = "running"
	RunDone        RunStatus = "done"
	RunSilent      RunStatus = "silent" // it had no news
	RunSkipped     RunStatus = "skipped"
	RunFailed      RunStatus = "failed"
	RunHalted      RunStatus = "halted"
	RunCheckFailed RunStatus = "check_failed"
	RunInterrupted RunStatus = "interrupted"
)

// Failed reports whether a run has ended without doing its work.
func (s RunStatus) Failed() bool {
	return s != RunRunning && s != RunDone && s != RunSilent && s != RunSkipped
}

// JobProgress records a step of a run with where that leaves the job. So one
// entry both claims a time and advances the schedule, and no history need be read.
type JobProgress struct {
	JobRun
	State JobState `json:"state"`
}

// JobState sums up a job's runs so far.
type JobState struct {
	Runs      int       `json:"runs"`                // the latest number
	Scheduled int       `json:"scheduled,omitempty"` // those that the schedule started
	Claimed   time.Time `json:"claimed,omitzero"`    // the latest due time that has been dealt with
	Open      int       `json:"open,omitempty"`      // the run that has not ended, or has not yet been handed to delivery

	Failures int    `json:"failures,omitempty"`    // in a row
	FailsIn  string `json:"fails_in,omitempty"`    // the part that failed last
	Seen     string `json:"fingerprint,omitempty"` // of what the monitor showed last
}

// JobOutput is what a run had to say. It belongs to the run's conversation, if it had one, and is erased with it.
type JobOutput struct {
	Job    string `json:"job"`
	Number int    `json:"run"`
	Text   string `json:"text"`
}

// Kind implements Body.
func (*JobProgress) Kind() string { return "job_progress" }

// Kind implements Body.
func (*JobOutput) Kind() string { return "job_output" }

func (p *JobProgress) topic() Topic { return Topic("job:" + p.Job) }
func (o *JobOutput) topic() Topic   { return Topic("job output:" + o.Job) }

// JobVersionsAfter returns the next few versions of jobs that follow an entry.
func (s *Store) JobVersionsAfter(seq int64) ([]Entry, error) {
	return collect(s, scanEntry, `SELECT `+entryColumns+` FROM entries WHERE topic = ? AND seq > ? ORDER BY seq LIMIT 50`, string(TopicJobs), seq)
}

// JobProgress returns the latest record of a job's run, or with 0 of any of its runs. It is zero if there is none.
func (s *Store) JobProgress(job string, number int) (JobProgress, error) {
	return latestOfRun(s, &JobProgress{JobRun: JobRun{Job: job}}, number)
}

// JobOutput returns the output of a job's run, or with 0 the latest that it has. It is zero if there is none.
func (s *Store) JobOutput(job string, number int) (JobOutput, error) {
	return latestOfRun(s, &JobOutput{Job: job}, number)
}

func latestOfRun[T any, P interface {
	*T
	topical
}](s *Store, like P, number int) (latest T, err error) {
	entries, err := collect(s, scanEntry, `SELECT `+entryColumns+` FROM entries WHERE topic = ?1 AND (?2 = 0 OR body ->> 'run' = ?2) ORDER BY seq DESC LIMIT 1`,
		string(like.topic()), number)
	for _, entry := range entries {
		if body, ok := entry.Body.(P); ok {
			latest = *body
		}
	}
	return latest, err
}

// mostPerRun is how many entries a run can have: claimed, awake, ended and handed over.
const mostPerRun = 4

// JobRuns returns a job's latest runs, the newest first.
func (s *Store) JobRuns(job string, limit int) (runs []JobRun, err error) {
	topic := (&JobProgress{JobRun: JobRun{Job: job}}).topic()
	entries, err := collect(s, scanEntry, `SELECT `+entryColumns+` FROM entries WHERE seq IN (
			SELECT max(seq) FROM (SELECT seq, body FROM entries WHERE topic = ? ORDER BY seq DESC LIMIT ?) GROUP BY body ->> 'run')
		ORDER BY body ->> 'run' DESC LIMIT ?`, string(topic), (min(limit, 1e6)+1)*mostPerRun, limit)
	for _, entry := range entries {
		if progress, ok := entry.Body.(*JobProgress); ok {
			runs = append(runs, progress.JobRun)
		}
	}
	return runs, err
}

// ForgetIdleRuns removes those of a job's runs from first to last that have ended with no output, alert or conversation.
// newest is its latest run, so that no more entries are read than can belong to them.
func (s *Store) ForgetIdleRuns(job string, first, last, newest int) error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(`
			WITH steps AS MATERIALIZED (
				SELECT seq, body ->> 'run' AS run, body ->> 'status' AS status, coalesce(body ->> 'conversation', body ->> 'alert') AS trace
				FROM entries WHERE topic = ?1 ORDER BY seq DESC LIMIT ?2)
			DELETE FROM entries WHERE seq IN (SELECT seq FROM steps WHERE run IN (
				SELECT run FROM steps WHERE run BETWEEN ?3 AND ?4 GROUP BY run HAVING count(trace) = 0 AND max(status = ?5) = 0 AND min(status = ?6) = 0))`,
			string((&JobProgress{JobRun: JobRun{Job: job}}).topic()), (newest-first+2)*mostPerRun, first, last, string(RunDone), string(RunRunning))
		return err
	})
}
