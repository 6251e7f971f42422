package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/evolve"
	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/learn/trial"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/work/fleet"
	"github.com/assay-agent/assay/internal/work/parcel"
)

// CollectRemote waits for the jobs that an earlier process sent away, and records them. With none it connects to nothing.
// A task that is still wanted is left to the board's dispatcher.
func (a *App) CollectRemote(ctx context.Context, news func(string)) error {
	if !a.hasFleet() {
		return nil
	}
	marks, err := fleet.Unwatched(a.Store)
	if err != nil {
		return err
	}
	var rounds, tasks []*journal.RemoteResult
	for _, mark := range marks {
		if mark.Awaited.Task == "" {
			rounds = append(rounds, mark)
		} else {
			tasks = append(tasks, mark)
		}
	}
	var b *Board
	if len(tasks) > 0 {
		if b, err = a.OpenBoard(); err != nil {
			return err
		}
		defer b.Close()
		tasks = b.unwanted(tasks)
	}
	if len(rounds)+len(tasks) == 0 {
		return nil
	}
	waiting := text.Count(len(rounds)+len(tasks), "job")
	database, err := a.openFleet(ctx)
	if err != nil {
		return fmt.Errorf("cannot collect %s that went to workers earlier, since %w", waiting, err)
	}
	defer database.Close()
	sender := a.sender(database, news)
	sender.Tell("Collecting " + waiting + " that went to workers earlier.")
	return errors.Join(b.recall(ctx, sender, tasks), a.collectRounds(ctx, sender, rounds), sender.Sweep(ctx))
}

// ownFault is nil for a job that another process has seen to.
func ownFault(err error) error {
	if errors.Is(err, journal.ErrClaimed) || errors.Is(err, journal.ErrRecorded) {
		return nil
	}
	return err
}

func (a *App) collectRounds(ctx context.Context, sender fleet.Sender, marks []*journal.RemoteResult) error {
	all, _, err := a.Cases(ctx)
	if err != nil {
		return err
	}
	err = replay.InParallel(maxLanes, len(marks), func(i int) error {
		_, err := sender.Resume(ctx, marks[i], func(errand journal.Errand, result *parcel.Result) ([]journal.Body, error) {
			return a.lateFacts(all, errand, result)
		})
		return ownFault(err)
	})
	return errors.Join(err, a.settleLatePairs(ctx, marks, sender.Tell))
}

func (a *App) lateFacts(all []Case, errand journal.Errand, result *parcel.Result) ([]journal.Body, error) {
	find := func(id string) (c Case) {
		if at := slices.IndexFunc(all, func(c Case) bool { return c.ID == id }); at >= 0 {
			return all[at]
		}
		result.Refusal, result.Transcripts = "its case has been removed", nil
		return c
	}
	switch {
	case errand.Pair != nil:
		c := find(errand.Pair.Case)
		return trial.LateFacts(a.Store, *errand.Pair, c, replay.ScoreOf(result, 2))
	case errand.Evaluation != nil:
		find(errand.Evaluation.Case)
		return evolve.LateFacts(a.Store, *errand.Evaluation, replay.ScoreOf(result, 1))
	}
	return nil, nil
}

func (a *App) settleLatePairs(ctx context.Context, marks []*journal.RemoteResult, news func(string)) error {
	settled := map[string]bool{}
	for _, mark := range marks {
		pair := mark.Awaited.Pair
		if pair == nil || settled[pair.ID] {
			continue
		}
		settled[pair.ID] = true
		if s, gone := a.Library.Get(ctx, pair.ID); gone == nil {
			changes, err := a.Ledger().Settle(ctx, s)
			if err != nil {
				return err
			}
			for _, change := range changes {
				news(change)
			}
		}
	}
	return nil
}
