package cron

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

const (
	lateAfter = 2 * time.Minute
	maxMissed = 10_000 // no more are counted

	// A run that left nothing is forgotten once keptRuns have followed it, or a watcher would fill the disk.
	keptRuns, forgetEvery = 1000, 100
)

// The parts of a run that can fail.
const (
	InScript = "script" // or the monitor
	InAgent  = "agent"
	inAssay  = "assay"
)

// Run is the sole right to run a job. The kernel ends it if its process dies.
type Run struct {
	journal.JobRun
	Job  journal.Job
	Seen string // the fingerprint of what the job's monitor showed last

	Output string
	Part   string // how far it has come

	book    Book
	release func()
}

// Wake records that the run goes on in a conversation, so that a crash does not lose it.
func (r *Run) Wake(conversation string) error {
	r.Conversation = conversation
	return r.book.locked(func() error { return r.book.update(&r.JobRun, func(state *journal.JobState) { state.Seen = r.Seen }) })
}

// Fail gives the run its result.
func (r *Run) Fail(err error) { r.Status, r.Reason = journal.RunFailed, err.Error() }

// update records a run, with what change makes of its job's state. The book must be locked.
func (b Book) update(run *journal.JobRun, change func(*journal.JobState)) error {
	latest, err := b.Store.JobProgress(run.Job, 0)
	if err != nil {
		return err
	}
	change(&latest.State)
	return b.Store.AppendToHome(&journal.JobProgress{JobRun: *run, State: latest.State})
}

// take returns the right to run a job, after dealing with what a dead process
// left open. If a live one has it, release is nil. The book must be locked.
func (s *Scheduler) take(version journal.Job) (job Job, release func(), err error) {
	release, err = s.Store.Claim("job-" + version.ID)
	if err != nil && !errors.Is(err, journal.ErrClaimed) {
		return job, nil, err
	}
	if job, err = s.describe(version); err == nil && release != nil && job.state.Open != 0 {
		if err = s.mend(version, job.state); err == nil {
			job, err = s.describe(version)
		}
	}
	if err != nil && release != nil {
		release()
		release = nil
	}
	return job, release, err
}

// mend never runs anything again: part of the work may have been done.
func (s *Scheduler) mend(job journal.Job, state journal.JobState) error {
	open, err := s.Store.JobProgress(job.ID, state.Open)
	if err != nil {
		return err
	}
	if open.Status != journal.RunRunning {
		return s.handOver(job, &open.JobRun)
	}
	run := &Run{JobRun: open.JobRun, Job: job, Seen: state.Seen}
	run.interrupt()
	if err := s.Abandoned(run.JobRun); err != nil {
		return err
	}
	return s.conclude(run)
}

func (r *Run) interrupt() {
	r.Status, r.Part, r.Output = journal.RunInterrupted, inAssay, ""
	r.Reason = "Assay stopped during the run. Part of its work may be done, so it is not repeated."
}

// begin records a run's start. The book must be locked.
func (s *Scheduler) begin(job Job, start journal.JobRun, release func()) (*Run, error) {
	run := &Run{JobRun: start, Job: job.Job, Seen: job.state.Seen, book: s.Book, release: release}
	run.JobRun.Job, run.Number, run.Started = job.ID, job.state.Runs+1, s.Store.Now().Truncate(time.Millisecond)
	if run.Status = journal.RunRunning; release == nil {
		run.Status, run.Reason = journal.RunSkipped, fmt.Sprintf("run %d had not ended", job.state.Open)
	}
	if last := run.Number - keptRuns; last > 0 && run.Number%forgetEvery == 0 {
		_ = s.Store.ForgetIdleRuns(job.ID, last-2*forgetEvery, last, run.Number) // the next takes these in too, and a broken store fails below
	}
	err := s.update(&run.JobRun, func(state *journal.JobState) {
		if state.Runs = run.Number; !run.Due.IsZero() {
			state.Claimed = run.Due
		}
		if release != nil {
			if state.Open = run.Number; !run.Due.IsZero() {
				state.Scheduled++
			}
		}
	})
	if err != nil && release != nil {
		release()
	}
	return run, err
}

// owed describes the one run that stands for all the times up to now.
func (b Book) owed(job Job, now time.Time) (run journal.JobRun) {
	schedule, _ := b.scheduleOf(job.Job) // or it would not be due
	run.Due = job.Next
	for next := schedule.Next(run.Due, job.Anchor); !next.IsZero() && !next.After(now); next = schedule.Next(next, job.Anchor) {
		if run.Due, run.Missed = next, run.Missed+1; run.Missed == maxMissed {
			run.Due = now
			break
		}
	}
	run.Late = now.Sub(run.Due) > lateAfter
	return run
}

// conclude records a run's result, and then hands it to delivery. The book must be locked.
func (s *Scheduler) conclude(run *Run) error {
	if run.Output != "" {
		if err := s.keepOutput(run); err != nil {
			return err
		}
	}
	if run.Status == journal.RunDone {
		run.OutputTo = chats(run.Job.Deliver)
	}
	err := s.update(&run.JobRun, func(state *journal.JobState) {
		if state.Seen = run.Seen; run.judge(state) {
			run.AlertTo = chats(run.Job.FailureDeliver)
			if len(run.Job.FailureDeliver) == 0 {
				run.AlertTo = chats(run.Job.Deliver)
			}
		}
		if len(run.OutputTo)+len(run.AlertTo) == 0 {
			state.Open = 0
		}
	})
	if err == nil {
		s.Ended(run.Job, run.JobRun)
	}
	if err != nil || len(run.OutputTo)+len(run.AlertTo) == 0 {
		return err
	}
	return s.handOver(run.Job, &run.JobRun)
}

func (s *Scheduler) keepOutput(run *Run) error {
	output := &journal.JobOutput{Job: run.Job.ID, Number: run.Number, Text: run.Output}
	if run.Conversation == "" {
		return s.Store.AppendToHome(output)
	}
	_, err := s.Store.Append(&journal.Conversation{ID: run.Conversation}, output)
	return err
}

func (s *Scheduler) handOver(job journal.Job, run *journal.JobRun) error {
	if err := s.Deliver(job, *run); err != nil {
		return fmt.Errorf("the result of the job %s is kept, but could not be queued for delivery: %w", job.Name, err)
	}
	return s.update(run, func(state *journal.JobState) { state.Open = 0 })
}

// judge follows a job's health, and alerts only when that changes.
func (r *Run) judge(state *journal.JobState) (alerts bool) {
	switch {
	case r.Status.Failed() && (state.Failures == 0 || state.FailsIn != r.Part):
		what := map[bool]string{false: "failed", true: "was interrupted"}[r.Status == journal.RunInterrupted]
		r.Alert = fmt.Sprintf("The job %s %s: %s", r.Job.Name, what, r.Reason)
		if r.Part != inAssay {
			r.Alert += "\n\nIf it goes on failing, that is not said again."
		}
		fallthrough
	case r.Status.Failed():
		state.Failures, state.FailsIn = state.Failures+1, r.Part
	case state.FailsIn == InAgent && r.Part != InAgent: // a run that woke no model does not show that the model works
	default:
		if state.Failures > 0 && state.FailsIn != inAssay {
			r.Alert = fmt.Sprintf("The job %s works again, after %s.", r.Job.Name, text.Count(state.Failures, "failed run"))
		}
		state.Failures, state.FailsIn = 0, ""
	}
	return r.Alert != ""
}

func chats(targets []string) []string {
	return slices.DeleteFunc(slices.Clone(targets), func(target string) bool { return target == Local })
}

// Lateness says when a late run was due.
func Lateness(due time.Time) string {
	return "This run is late: it was due on " + due.Format("Mon 2 Jan at 15:04 -07:00") + "."
}
