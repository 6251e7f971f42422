package app

import (
	"context"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/idle"
)

const (
	queueTick = 6 * time.Second

	// queueRest is the longest between two looks for work. A new day's allowance, or a case that was copied in, writes no entry.
	queueRest = time.Hour

	queueRetry = time.Minute // after a failure
)

// RunQueue does the background work as it falls due, and collects what workers have finished, until ctx ends.
// What goes wrong is news, told once, and is tried again later. While idle it only reads a few rows of the journal now and then.
func (a *App) RunQueue(ctx context.Context, news func(string)) error {
	q := queueWatch{App: a.Fork(), news: news}
	for told := []string(nil); ; {
		failures, tried, err := q.look(ctx)
		wait := idle.Until(queueTick)
		if err != nil && ctx.Err() == nil {
			failures, tried, wait = append(failures, a.Home.secrets.Text("Could not do the background work: "+err.Error())), true, queueRetry
		}
		for _, failure := range slices.Compact(slices.Clone(failures)) {
			if !slices.Contains(told, failure) {
				news(failure)
			}
		}
		if tried {
			told = failures
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait):
		}
	}
}

type queueWatch struct {
	*App
	news func(string)

	looked time.Time // for trials that are due,
	seen   int64     // when this was the journal's last entry
}

func (q *queueWatch) look(ctx context.Context) (failures []string, tried bool, err error) {
	if err := q.CollectRemote(ctx, q.news); err != nil {
		return nil, true, err
	}
	last, err := q.Store.LastSeq()
	pause, rested := time.Duration(q.Config.Budget.IdleMinutes*float64(time.Minute)), time.Since(q.looked)
	if err != nil || pause == 0 || rested < pause || last == q.seen && rested < queueRest || q.Store.Attended() {
		return nil, false, err
	}
	report, err := q.Work(ctx, q.news)
	q.looked, q.seen = time.Now(), last
	return report.Failures, true, err
}
