package app

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/learn/trial"
	"github.com/assay-agent/assay/internal/work"
)

// WorkReport is what a round of background work did.
type WorkReport struct {
	Jobs     int      `json:"jobs"`
	Pairs    int      `json:"pairs"`
	Waiting  int      `json:"waiting"` // trials that the allowance has no room for
	Busy     bool     `json:"busy"`    // another process is doing the work
	Failures []string `json:"failures"`
}

// Work queues the trials that are due and does every job that is. Surfaces call it when they are idle.
func (a *App) Work(ctx context.Context, news func(string)) (report WorkReport, err error) {
	report.Failures = []string{}
	news = inTurn(&sync.Mutex{}, news)
	// First, since what they cost is not yet in the allowance.
	if err := a.CollectRemote(ctx, news); err != nil {
		return report, err
	}
	idle := trial.Idle{Daily: Cost{Tokens: a.Config.Budget.BackgroundDailyTokens, USD: a.Config.Budget.BackgroundDailyUSD}, News: news}
	if idle.Bench, _, err = a.bench(ctx); err != nil {
		return report, err
	}
	if len(idle.Cases) > 0 {
		if idle.Model, err = a.trialModel(ctx, idle.Bench); err != nil {
			return report, err
		}
	}
	queue := work.New(a.Home.join("work.db"))
	defer queue.Close()
	work.Handle(queue, func(ctx context.Context, job trial.Job) error {
		var dismiss func()
		idle.Crew, dismiss = a.muster(ctx, "", replay.Terms{}, news)
		defer dismiss()
		pairs, err := idle.Do(ctx, job)
		report.Pairs += pairs
		return err
	})

	jobs, _, err := idle.Due(ctx)
	for i := 0; i < len(jobs) && err == nil; i++ {
		err = queue.Add(ctx, jobs[i], time.Time{})
	}
	if err != nil {
		return report, err
	}
	err = queue.Drain(ctx, func(kind string, err error) {
		if report.Jobs++; err != nil {
			report.Failures = append(report.Failures, a.Home.secrets.Text("A background "+kind+" failed: "+err.Error()))
		}
	})
	if report.Busy = errors.Is(err, work.ErrBusy); report.Busy {
		return report, nil
	} else if err == nil {
		_, report.Waiting, err = idle.Due(ctx)
	}
	return report, err
}
