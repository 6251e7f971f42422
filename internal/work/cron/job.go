// Package cron keeps scheduled jobs and works out when they are due. It does not run them.
// Each version of a job is an entry of the journal.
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

// Local is the target that is no chat.
const Local = "local"

// ErrInvalid is matched by the errors that the caller can mend.
var ErrInvalid = errors.New("invalid job")

type mistake string

func (m mistake) Error() string      { return string(m) }
func (mistake) Is(target error) bool { return target == ErrInvalid }

func mistakef(format string, args ...any) error { return mistake(fmt.Sprintf(format, args...)) }

// Job is a job with where it stands.
type Job struct {
	journal.Job

	Enabled bool      `json:"enabled"`
	Next    time.Time `json:"next_due,omitzero"` // of one that is enabled
	Problem string    `json:"problem,omitempty"` // why its schedule cannot be read
}

func describe(version journal.Job, now time.Time) Job {
	job := Job{Job: version, Enabled: version.Hold == ""}
	var schedule Schedule
	zone, err := Zone(job.Zone)
	if err == nil {
		schedule, err = Parse(job.Schedule, zone, now)
	}
	if err != nil {
		job.Problem = err.Error()
	} else if job.Enabled {
		job.Next = schedule.Next(now, job.Anchor)
	}
	return job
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
func Targets(list string) (targets []string) {
	for target := range strings.SplitSeq(list, ",") {
		platform, chat, named := strings.Cut(strings.TrimSpace(target), ":")
		if target = strings.ToLower(platform); named {
			target += ":" + chat
		}
		if target == "origin" { // a terminal has no chat to answer in
			target = Local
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
