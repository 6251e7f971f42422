package app

import (
	"context"
	"slices"
	"time"
)

const (
	queueTick = 5 * time.Second

	// queueRest is the longest between two looks for work. A new day's allowance, or a case that was copied in, writes no entry.
	queueRest = time.Hour
)

// RunQueue does the background work as it falls due, until ctx ends. What goes wrong is news,
// told once, and is tried again later. While idle it reads two rows of the journal now and then.
func (a *App) RunQueue(ctx context.Context, news func(string)) error {
	a = a.Fork()
	var (
		looked time.Time
		seen   int64
		told   []string
	)
	pause := time.Duration(a.Config.Budget.IdleMinutes * float64(time.Minute))
	for tick := time.Tick(queueTick); ; {
		latest, err := a.Store.LastSeq()
		if err != nil {
			return err
		}
		rested := time.Since(looked)
		if pause > 0 && rested >= pause && (latest != seen || rested >= queueRest) && !a.Store.Attended() {
			report, err := a.Work(ctx, news)
			if err != nil && ctx.Err() == nil {
				report.Failures = append(report.Failures, a.Home.secrets.Text("Could not do the background work: "+err.Error()))
			}
			for _, failure := range slices.Compact(slices.Clone(report.Failures)) {
				if !slices.Contains(told, failure) {
					news(failure)
				}
			}
			looked, seen, told = time.Now(), latest, report.Failures
		}
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
	}
}
