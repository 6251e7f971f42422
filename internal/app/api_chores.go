package app

import (
	"context"
	"sync"
)

// chores is the work that a server does beside its turns: what follows an answer, one at a time, and the queue.
type chores struct {
	due     chan struct{}
	cancel  context.CancelFunc
	working sync.WaitGroup
}

func (a *App) startChores(ctx context.Context, news, trouble func(string)) *chores {
	c := &chores{due: make(chan struct{}, 1)}
	ctx, c.cancel = context.WithCancel(ctx)
	learner := a.Fork()
	c.working.Go(func() {
		for {
			learner.AfterAnswer(ctx, news, trouble) // at the start too, for what a killed process left behind
			select {
			case <-ctx.Done():
				return
			case <-c.due:
			}
		}
	})
	c.working.Go(func() {
		if err := a.RunQueue(ctx, news); err != nil {
			trouble("The background work has stopped: " + err.Error())
		}
	})
	return c
}

func (c *chores) wake() {
	select {
	case c.due <- struct{}{}:
	default:
	}
}

func (c *chores) stop() {
	c.cancel()
	c.working.Wait()
}
