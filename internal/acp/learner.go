package acp

import (
	"context"
	"sync"
	"time"
)

// patience is how long learning may go on after the editor has left. The next turn takes up the rest.
const patience = 30 * time.Second

// learner does the work that follows answers, for one session at a time, so that it never delays a turn.
type learner struct {
	ctx     context.Context
	cancel  context.CancelFunc
	turn    sync.Mutex
	queued  sync.Map // the sessions that wait for their turn
	working sync.WaitGroup
}

func newLearner(ctx context.Context) *learner {
	l := &learner{}
	l.ctx, l.cancel = context.WithCancel(ctx)
	return l
}

func (l *learner) wake(s *session) {
	if _, waits := l.queued.LoadOrStore(s, true); waits {
		return
	}
	l.working.Go(func() {
		l.turn.Lock()
		defer l.turn.Unlock()
		if l.queued.Delete(s); l.ctx.Err() != nil {
			return
		}
		learned := false
		tell := func(words string) { s.view.notice(s.App.MaskForEditor(words)) }
		s.App.AfterAnswer(l.ctx, func(news string) { learned = true; tell("✦ " + news) }, tell)
		if learned {
			s.offerCommands(l.ctx)
		}
	})
}

func (l *learner) finish() {
	defer l.cancel()
	defer time.AfterFunc(patience, l.cancel).Stop()
	l.working.Wait()
}
