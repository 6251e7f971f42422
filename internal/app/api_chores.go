package app

import (
	"context"
	"sync"
	"time"
)

// chores is the work that a server does between answers: what follows each turn, and what waits for a quiet spell.
type chores struct {
	due     chan struct{}
	quiet   *time.Timer
	wait    time.Duration // for a quiet spell; 0 for no such work
	cancel  context.CancelFunc
	working sync.WaitGroup
}

func (a *App) startChores(ctx context.Context, news, trouble func(string)) *chores {
	c := &chores{due: make(chan struct{}, 1), wait: time.Duration(a.Config.Budget.IdleMinutes * float64(time.Minute))}
	ctx, c.cancel = context.WithCancel(ctx)
	c.quiet = time.NewTimer(c.wait)
	learner, worker := a.Fork(), a.Fork()
	c.working.Go(func() { each(ctx, c.due, func() { learner.AfterAnswer(ctx, news, trouble) }) })
	if c.wait > 0 {
		c.working.Go(func() {
			each(ctx, c.quiet.C, func() {
				report, err := worker.Work(ctx, news)
				if err != nil && ctx.Err() == nil {
					trouble("Could not do the background work: " + err.Error())
				}
				for _, failure := range report.Failures {
					trouble(failure)
				}
			})
		})
	}
	c.wake() // for what a killed process left behind
	return c
}

func each[T any](ctx context.Context, signals <-chan T, do func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
			do()
		}
	}
}

func (c *chores) wake() {
	c.quiet.Reset(c.wait)
	select {
	case c.due <- struct{}{}:
	default:
	}
}

func (c *chores) stop() {
	c.cancel()
	c.working.Wait()
}
