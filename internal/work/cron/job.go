// Package cron keeps scheduled jobs, and starts each once when it is due.
// Each version of a job, and each step of a run, is an entry of the journal.
package cron

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

// The limits of jobs.
const (
	MaxJobs        = 1000
	MaxPromptBytes = 100_000
	MaxNameLength  = 80
	maxListed      = 32 // skills, sources or targets of one job
)

// The targets that name no chat.
const (
	Local  = "local"  // none at all
	Origin = "origin" // the one in which it is said
)

// ErrInvalid is matched by the errors that the caller can mend.
var ErrInvalid = errors.New("invalid job")

type mistake string

func (m mistake) Error() string      { return string(m) }
func (mistake) Is(target error) bool { return target == ErrInvalid }

func mistakef(format string, args ...any) error { return mistake(fmt.Sprintf(format, args...)) }

// Job is a job with where it stands.
type Job struct {
	journal.Job

	Enabled  bool            `json:"enabled"`
	Finished bool            `json:"finished,omitempty"`  // no time is left in its schedule
	Next     time.Time       `json:"next_due,omitzero"`   // of one that is enabled; in the past if a run is owed
	RunsLeft int             `json:"runs_left,omitempty"` // if they are limited
	Problem  string          `json:"problem,omitempty"`   // why it cannot run
	Running  bool            `json:"running,omitempty"`
	Last     *journal.JobRun `json:"last_run,omitempty"`
	Failures int             `json:"failures,omitempty"` // in a row

	state journal.JobState
}

func (b Book) describe(version journal.Job) (Job, error) {
	progress, err := b.Store.JobProgress(version.ID, 0)
	job := Job{Job: version, Running: progress.State.Open != 0, Failures: progress.State.Failures, state: progress.State}
	if progress.Number > 0 {
		job.Last = &progress.JobRun
	}
	if job.StopAfter > 0 {
		job.RunsLeft = max(0, job.RanBefore+job.StopAfter-job.state.Scheduled)
	}
	schedule, unreadable := b.scheduleOf(version)
	switch {
	case unreadable != nil:
		job.Problem = unreadable.Error()
	case job.Hold != "" || job.Removed:
	case job.StopAfter > 0 && job.RunsLeft == 0:
		job.Finished = true
	default:
		job.Next = schedule.Next(slices.MaxFunc([]time.Time{job.Since, job.state.Claimed}, time.Time.Compare), job.Anchor)
		job.Finished = job.Next.IsZero()
	}
	job.Enabled = job.Hold == "" && !job.Finished
	return job, err
}

func (b Book) scheduleOf(job journal.Job) (Schedule, error) {
	zone, err := Zone(job.Zone)
	if err != nil {
		return Schedule{}, err
	}
	return Parse(job.Schedule, zone, b.Store.Now())
}

// IsURL tells a monitor that is fetched from one that is run.
func IsURL(monitor string) bool {
	return strings.HasPrefix(monitor, "http://") || strings.HasPrefix(monitor, "https://")
}

// Scripts returns the files that a job runs.
func Scripts(job journal.Job) []string {
	return slices.DeleteFunc([]string{job.Script, job.Monitor}, func(name string) bool { return name == "" || IsURL(name) })
}

// Validate returns why a job cannot be kept, or nil.
func Validate(job journal.Job) error {
	switch {
	case utf8.RuneCountInString(job.Name) > MaxNameLength:
		return mistakef("a job's name has at most %d characters", MaxNameLength)
	case len(job.Prompt) > MaxPromptBytes:
		return mistakef("the prompt has %d bytes, and the most is %d; put the rest in a skill or a file", len(job.Prompt), MaxPromptBytes)
	case max(len(job.Skills), len(job.ContextFrom), len(job.Toolsets), len(job.Deliver), len(job.FailureDeliver)) > maxListed:
		return mistakef("a job has at most %d skills, sources of context, toolsets or targets", maxListed)
	case job.NoAgent && job.Script == "":
		return mistakef("a job with no agent needs a script")
	case job.NoAgent && job.Monitor != "":
		return mistakef("a monitor wakes the agent, so a job with no agent cannot have one")
	case job.NoAgent && job.Check != "":
		return mistakef("a check judges the agent's work, so a job with no agent cannot have one; let its script exit with an error")
	case job.Prompt == "" && len(job.Skills) == 0 && job.Script == "":
		return mistakef("the job has nothing to do; give it a prompt, a skill or a script")
	}
	if address, err := url.Parse(job.Monitor); IsURL(job.Monitor) && !strings.Contains(job.Monitor, "[secret:") && (err != nil || address.Host == "") {
		return mistakef("the monitor %q is not a valid address", text.Line(job.Monitor, 80))
	}
	form := regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}(:[^\pC,]{1,200})?$`)
	for _, target := range slices.Concat(job.Deliver, job.FailureDeliver) {
		if !form.MatchString(target) {
			return mistakef("%q is not a place to deliver to; write local, all or PLATFORM[:CHAT[:THREAD]]", text.Line(target, 60))
		}
	}
	return nil
}

// Targets reads a list of places to deliver to, with commas between them.
func Targets(list string) []string { return targetsFrom(list, "") }

// targetsFrom is Targets for a list that was written in the chat place. A terminal is none.
func targetsFrom(list, place string) (targets []string) {
	for target := range strings.SplitSeq(list, ",") {
		platform, chat, named := strings.Cut(strings.TrimSpace(target), ":")
		if target = strings.ToLower(platform); named {
			target += ":" + chat
		}
		if target == Origin {
			target = cmp.Or(place, Local)
		}
		if target != "" && !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	return targets
}

func defaultName(job journal.Job) string {
	return text.Line(cmp.Or(job.Prompt, strings.Join(job.Skills, " "), job.Script[strings.LastIndexByte(job.Script, '/')+1:]), 40)
}
