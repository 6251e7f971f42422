package app

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/curate"
	"github.com/assay-agent/assay/internal/text"
)

// CurateIfDue runs the curator if a week has passed and Assay has been idle for
// two hours since. It costs two small queries otherwise, so a service may call it often.
func (a *App) CurateIfDue(ctx context.Context, news func(string)) error {
	if due, err := a.curatorIsDue(); !due || err != nil {
		return err
	}
	release, err := a.Store.Claim("curator")
	if errors.Is(err, journal.ErrClaimed) {
		return nil
	} else if err != nil {
		return err
	}
	defer release()
	if due, err := a.curatorIsDue(); !due || err != nil { // another process may have been first
		return err
	}
	report, err := a.curate(ctx, time.Time{}, false, noProgress)
	if err != nil {
		return err
	}
	if said := report.news(); said != "" {
		news(said)
	}
	return a.probeLacking(ctx, news)
}

func (a *App) curatorIsDue() (bool, error) {
	next, err := a.nextCuration()
	if now := a.Store.Now(); err != nil || next.IsZero() || now.Before(next) {
		return false, err
	}
	uses, err := a.Store.Uses()
	return curate.Due(next.Add(-curate.Interval), uses, a.Store.Now()), err
}

// nextCuration is a week after the curator last worked, or after the first use. It is zero before any use.
func (a *App) nextCuration() (time.Time, error) {
	last, err := a.Store.Latest(journal.TopicCurations, 1)
	if err != nil {
		return time.Time{}, err
	} else if len(last) > 0 {
		return last[0].Time.Add(curate.Interval), nil
	}
	first, err := a.Store.FirstUse()
	if first.IsZero() {
		return first, err
	}
	return first.Add(curate.Interval), nil
}

func (r CuratorReport) news() string {
	suggested := 0
	for _, d := range r.Skills {
		if d.Action == curate.Suggest {
			suggested++
		}
	}
	var said []string
	say := func(n int, verb, noun, rest string) {
		if n > 0 {
			said = append(said, verb+" "+text.Count(n, noun)+rest)
		}
	}
	say(len(r.Archived), "archived", "unused skill", " ("+text.Line(strings.Join(r.Archived, ", "), 120)+")")
	say(len(r.Merges), "proposes", "merge", "")
	say(suggested, "suggests archiving", "skill", "")
	say(len(r.Skipped), "could not change", "skill", " ("+text.Line(strings.Join(r.Skipped, "; "), 200)+")")
	if said == nil {
		return ""
	}
	return "The curator " + strings.Join(said, ", and ") + ". See `assay curator status`."
}
