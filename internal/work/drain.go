package work

import (
	"context"
	"errors"
	"time"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

const (
	pageSize = 500
	keepDone = 7 * 24 * time.Hour
)

// ErrBusy means that another process is working on the queue.
var ErrBusy = errors.New("another Assay process is doing the background work")

// Drain does the jobs that are due, one at a time, until none is left or ctx ends.
// It tells ran how each run ended. With none due it starts nothing.
func (q *Queue) Drain(ctx context.Context, ran func(kind string, err error)) error {
	if !q.exists() {
		return nil
	}
	lock := flock.New(q.path + ".lock")
	defer lock.Close()
	if mine, err := lock.TryLock(); err != nil {
		return q.explain(err)
	} else if !mine {
		return ErrBusy
	}
	if err := q.open(ctx); err != nil {
		return err
	}
	// The kernel ends the lock with its holder, so whatever is marked as running has been killed.
	_, err := q.db.ExecContext(ctx, `UPDATE river_job SET state = 'available' WHERE state = 'running'`)
	if err == nil {
		_, err = q.db.ExecContext(ctx, `DELETE FROM river_job WHERE finalized_at < ?`, time.Now().Add(-keepDone).UTC().Format(time.DateTime))
	}
	if err != nil {
		return q.explain(err)
	}
	if due, err := q.promote(ctx); !due || err != nil {
		return q.explain(err)
	}

	q.ran = ran
	if err := q.client.Start(context.WithoutCancel(ctx)); err != nil {
		return q.explain(err)
	}
	for due := true; due && err == nil; {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(pollEvery):
			due, err = q.promote(ctx)
		}
	}
	stop := q.client.Stop // a job that has just been added may finish
	if err != nil {
		stop = q.client.StopAndCancel
	}
	return errors.Join(q.explain(err), stop(context.WithoutCancel(ctx)))
}

// promote makes available the jobs whose time has come, and reports whether any is due or running.
func (q *Queue) promote(ctx context.Context) (due bool, err error) {
	page, err := q.client.JobList(ctx, river.NewJobListParams().Kinds(q.kinds...).States(unfinished()...).OrderBy(river.JobListOrderByScheduledAt, river.SortOrderAsc).First(pageSize))
	if err != nil {
		return false, err
	}
	for _, job := range page.Jobs {
		if job.ScheduledAt.After(time.Now()) {
			break
		}
		if due = true; job.State == rivertype.JobStateScheduled || job.State == rivertype.JobStateRetryable {
			if _, err := q.client.JobRetry(ctx, job.ID); err != nil {
				return false, err
			}
		}
	}
	return due, nil
}
