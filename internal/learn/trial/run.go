package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/text"
)

// maxModelFailures in a row end a run: the provider is down, or the key is wrong.
const maxModelFailures = 3

const claimed = "another Assay process is trying it"

// errClosed ends a sitting whose question has been settled.
var errClosed = errors.New("closed")

// Run is one sitting of trials.
type Run struct {
	Meter   *replay.Meter
	Purpose journal.Purpose

	// These are called by one goroutine at a time.
	News  func(string)
	Begin func(cases.Case) // told of each pair as it starts; may be nil
}

// Try works through a trial's untried cases, recording each pair as it ends, until
// the question is closed. It returns the pairs that were void.
func (b *Bench) Try(ctx context.Context, t *Trial, run Run) (voids []journal.Void, err error) {
	return b.try(ctx, t, t.Untried, run, maxModelFailures)
}

func (b *Bench) try(ctx context.Context, t *Trial, due []cases.Case, run Run, patience int) (voids []journal.Void, err error) {
	sitting := &replay.Sitting{
		Stage: b.Stage, Model: run.Meter,
		Crew: b.Crew, Left: run.Meter.Left, Landed: func(score replay.Score, _ []journal.Body) { run.Meter.Charge(score.Spent) },
	}
	var mu sync.Mutex // is let go only while a pair is played
	play := func(entry replay.Entry) (replay.Score, error) {
		mu.Unlock()
		defer mu.Lock()
		return sitting.Score(ctx, entry)
	}
	failures := 0
	err = replay.InParallel(b.lanes(), len(due), func(i int) error {
		mu.Lock()
		defer mu.Unlock()
		if open, err := b.isOpen(*t); !open || err != nil {
			return cmp.Or(err, errClosed)
		}
		if run.Begin != nil {
			run.Begin(due[i])
		}
		void, err := b.pair(ctx, t, due[i], run, play)
		if void != nil {
			voids = append(voids, *void)
		}
		if failures++; err == nil {
			failures = 0
		} else if !errors.Is(err, replay.ErrModel) || failures >= patience {
			return err
		}
		return nil
	})
	if errors.Is(err, errClosed) {
		err = nil
	}
	if b.Crew != nil {
		err = cmp.Or(err, b.settle(context.WithoutCancel(ctx), t, run))
	}
	return voids, err
}

func (b *Bench) lanes() int {
	if b.Crew == nil {
		return 1
	}
	return b.Crew.Lanes
}

// isOpen reports whether the live version is still the one that the trial was planned for, and its proposal still waits.
func (b *Bench) isOpen(t Trial) (bool, error) {
	if version, err := skill.Version(t.Live.Skill); err != nil || version != t.Live.Version {
		return false, nil //nolint:nilerr // a skill that has gone needs no trial
	}
	if t.Kind != Proposal {
		return true, nil
	}
	records, err := b.Ledger.Judge(t.Live.Skill)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(records[0].Waiting(), func(p ledger.Proposal) bool { return p.Wanted.Version == t.With.Version }), nil
}

// pair tries one case, unless another process has or is at it. A pair is one entry, so a kill cannot make it count twice.
func (b *Bench) pair(ctx context.Context, t *Trial, c cases.Case, run Run, play func(replay.Entry) (replay.Score, error)) (*journal.Void, error) {
	blank := journal.Pair{SkillRef: t.With.SkillRef, Against: t.against(), Case: c.ID}
	release, err := b.Ledger.Store.Claim(fmt.Sprintf("pair-%s-%s-%s", c.ID, blank.Version, blank.Against))
	if errors.Is(err, journal.ErrClaimed) {
		return &journal.Void{Case: c.ID, Version: blank.Version, Against: blank.Against, Reason: claimed}, nil
	} else if err != nil {
		return nil, err
	}
	defer release()
	if tried, err := b.Ledger.Store.HasPair(blank); tried || err != nil {
		return nil, cmp.Or(err, b.refresh(t))
	}

	with := t.With
	score, err := play(replay.Entry{
		Round:  replay.Round{Case: c, Sides: []*ledger.Record{&with, t.Against}, Purpose: run.Purpose},
		Errand: journal.Errand{Pair: &blank}, Likely: b.Estimate(*t, c).Times(estimateSlack),
		Facts: func(score replay.Score) []journal.Body { return facts(blank, c, score) },
	})
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if void := voidOf(blank, score); void != nil {
		return void, score.Err()
	}
	if b.Crew != nil && score.Results[0].Pass == score.Results[1].Pass {
		return nil, nil // workers send many pairs, and a tie closes no question, so it is settled with the next
	}
	return nil, b.settle(ctx, t, run)
}

func (b *Bench) settle(ctx context.Context, t *Trial, run Run) error {
	news, err := b.Ledger.Settle(ctx, t.Live.Skill)
	for _, item := range news {
		run.News(item)
	}
	return cmp.Or(err, b.refresh(t))
}

// voidOf returns why a score gives no pair, or nil.
func voidOf(blank journal.Pair, score replay.Score) *journal.Void {
	reason := cmp.Or(score.Unfit, score.Last().Void)
	if err := score.Err(); err != nil {
		reason = text.Line(err.Error(), 300)
	} else if reason == "" {
		return nil
	}
	return &journal.Void{Case: blank.Case, Version: blank.Version, Against: blank.Against, Reason: reason, Unfit: score.Unfit != ""}
}

func facts(pair journal.Pair, c cases.Case, score replay.Score) []journal.Body {
	switch void := voidOf(pair, score); {
	case score.Refusal != "":
		return nil
	case score.Err() != nil && score.Spent.Tokens == 0:
		return nil // it cost nothing, so there is no reason to avoid it next time
	case void != nil:
		return []journal.Body{void}
	}
	pair.Title, pair.From, pair.With, pair.Without, pair.Model = c.Title, c.From, score.Results[0].Rollout, score.Results[1].Rollout, score.Model
	return []journal.Body{&pair}
}

// LateFacts are those of a worker's pair that has outlived its sitting. It has none if the case has been tried since.
func LateFacts(store *journal.Store, blank journal.Pair, c cases.Case, score replay.Score) ([]journal.Body, error) {
	if tried, err := store.HasPair(blank); tried || err != nil {
		return nil, err
	}
	return facts(blank, c, score), nil
}
