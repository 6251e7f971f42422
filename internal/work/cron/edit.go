package cron

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

// Self names the job's own last output as a source of context.
const Self = "self"

// Edit is a change to a job. A nil field stays as it is, and an empty one is cleared.
type Edit struct {
	Name, Schedule, Zone, Prompt *string
	Script, Monitor, Workdir     *string
	Model, Provider, BaseURL     *string
	Deliver, FailureDeliver      *string
	Check                        *string

	Skills, ContextFrom, Toolsets *[]string

	Repeat  *int // scheduled runs from now on; 0 for no limit
	NoAgent *bool

	Place string // the chat in which the change is asked for, which origin stands for
}

func newID() string {
	var random [6]byte
	_, _ = rand.Read(random[:]) // never fails
	return fmt.Sprintf("%x", random)
}

// Apply makes an edit to a job, and checks the outcome. It stores nothing.
func (b Book) Apply(job *Job, e Edit) error {
	for to, from := range map[*string]*string{
		&job.Name: e.Name, &job.Prompt: e.Prompt, &job.Script: e.Script, &job.Monitor: e.Monitor, &job.Workdir: e.Workdir,
		&job.Model: e.Model, &job.Provider: e.Provider, &job.BaseURL: e.BaseURL, &job.Check: e.Check,
	} {
		if from != nil {
			*to = strings.TrimSpace(*from)
		}
	}
	for to, from := range map[*[]string]*[]string{&job.Skills: e.Skills, &job.Toolsets: e.Toolsets, &job.ContextFrom: e.ContextFrom} {
		if from != nil {
			*to = tidy(*from)
		}
	}
	for to, from := range map[*[]string]*string{&job.Deliver: e.Deliver, &job.FailureDeliver: e.FailureDeliver} {
		if from != nil {
			*to = targetsFrom(*from, e.Place)
		}
	}
	job.Name = text.Printable(strings.Join(strings.Fields(job.Name), " "))
	if e.NoAgent != nil {
		job.NoAgent = *e.NoAgent
	}
	if err := job.setTimes(e, b.Store.Now()); err != nil {
		return err
	}
	if err := Validate(job.Job); err != nil || e.ContextFrom == nil {
		return err
	}
	return b.resolveSources(job)
}

func tidy(items []string) (kept []string) {
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" && !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func (b Book) resolveSources(job *Job) error {
	versions, err := b.Versions()
	for i, ref := range job.ContextFrom {
		source := job.Job
		if ref != Self && ref != job.ID && err == nil {
			source, err = find(versions, ref)
		}
		job.ContextFrom[i] = source.ID
	}
	return err
}

func (j *Job) setTimes(e Edit, now time.Time) error {
	if e.Repeat != nil {
		const most = 1_000_000_000
		if *e.Repeat < 0 || *e.Repeat > most {
			return mistakef("the number of runs is from 1 to %d, or 0 for no limit", most)
		}
		if j.StopAfter, j.RanBefore = *e.Repeat, j.state.Scheduled; j.Finished {
			j.Since = now // the times at which it had no run left are not owed
		}
	}
	if e.Schedule == nil && e.Zone == nil && j.Schedule != "" {
		return nil
	}
	if e.Schedule != nil {
		j.Schedule = *e.Schedule
	}
	if e.Zone != nil {
		j.Zone = *e.Zone
	}
	zone, err := Zone(j.Zone)
	if err != nil {
		return mistake(err.Error())
	}
	schedule, err := Parse(j.Schedule, zone, now)
	if err != nil {
		return mistakef("%v. %s", err, Forms)
	}
	if !schedule.once.IsZero() && !schedule.once.After(now) {
		return mistakef("%s has passed; it is now %s", schedule, now.In(zone).Format(time.RFC3339))
	}
	if e.Schedule != nil && e.Repeat == nil && j.Finished {
		j.RanBefore = j.state.Scheduled // it starts afresh
	}
	j.Schedule, j.Zone, j.Since, j.Anchor = schedule.String(), zone.String(), now, now.Truncate(time.Second)
	return nil
}

// Pause holds a job back.
func (j *Job) Pause() { j.Hold = journal.HoldPaused }

// Resume enables a job from now on.
func (j *Job) Resume(now time.Time) {
	if j.Hold != "" {
		j.Hold, j.UserPaused, j.Since = "", false, now
	}
}
