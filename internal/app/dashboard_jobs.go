package app

import (
	"cmp"
	"context"
	"slices"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

const jobRunsShown = 50

// JobShelf is the scheduled jobs, with their latest runs.
type JobShelf struct {
	Jobs    []JobRow    `json:"jobs"`
	Runs    []RunReport `json:"runs"`
	Status  JobsStatus  `json:"status"`
	Warning string      `json:"warning"`
}

// JobRow is a job with how its latest runs ended, oldest first.
type JobRow struct {
	Job
	Recent []journal.RunStatus `json:"recent"`
}

// Jobs returns every job, and the latest runs of the one that ref names, or of all.
func (d *Dashboard) Jobs(ref string) (JobShelf, error) {
	jobs, listing := d.app.CurrentJobs("")
	runs, reading := d.app.JobRuns(ref, jobRunsShown)
	status, summing := d.app.JobsStatus()
	if err := cmp.Or(listing, reading, summing); err != nil {
		return JobShelf{}, err
	}
	shelf := JobShelf{Jobs: []JobRow{}, Runs: runs, Status: status}
	if status.Enabled > 0 && !d.app.JobsAreTended() {
		shelf.Warning = JobsDoNotRun
	}
	for _, job := range jobs {
		recent, err := d.app.Store.JobRuns(job.ID, 12)
		if err != nil {
			return shelf, err
		}
		row := JobRow{job, []journal.RunStatus{}}
		for _, run := range slices.Backward(recent) {
			row.Recent = append(row.Recent, run.Status)
		}
		shelf.Jobs = append(shelf.Jobs, row)
	}
	return shelf, nil
}

// JobAction is run, pause or resume.
type JobAction struct {
	ID     string `json:"id"`
	Action string `json:"action"`
}

// ActOnJob does as the user says. It waits for the end of a run.
func (d *Dashboard) ActOnJob(ctx context.Context, act JobAction) (done Done, err error) {
	a := d.app.Fork()
	switch act.Action {
	case "pause":
		job, err := a.PauseJob(act.ID)
		return Done{Said: "Paused " + job.Name + "."}, err
	case "resume":
		job, err := a.ResumeJob(act.ID)
		return Done{Said: "Resumed " + job.Name + "."}, err
	case "run":
		run, err := a.RunJob(ctx, act.ID)
		if err != nil {
			return done, err
		}
		d.desk.chores.wake()
		done.Said = DescribeRun(run.Name, run.JobRun)
		if err = a.SendDeliveries(ctx, done.note); run.Status.Failed() {
			err = &Problem{Cause: done.Said}
		}
		return done, err
	}
	return done, Usagef("Use run, pause or resume.", "%q cannot be done to a job", text.Line(act.Action, 40))
}
