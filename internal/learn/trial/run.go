package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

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

// Run is one sitting of trials.
type Run struct {
	Meter   *replay.Meter
	Purpose journal.Purpose

	News  func(string)
	Begin func(cases.Case) // told of each pair as it starts; may be nil
}

// Try works through a trial's untried cases, recording each pair as it ends, until
// the question is closed. It returns the pairs that were void.
func (b *Bench) Try(ctx context.Context, t *Trial, run Run) (voids []journal.Void, err error) {
	failures := 0
	for _, c := range t.Untried {
		if open, err := b.isOpen(*t); !open || err != nil {
			return voids, err
		}
		if run.Begin != nil {
			run.Begin(c)
		}
		void, err := b.pair(ctx, t, c, run)
		if void != nil {
			voids = append(voids, *void)
		}
		if failures++; err == nil {
			failures = 0
		} else if !errors.Is(err, replay.ErrModel) || errors.Is(err, replay.ErrBudget) || failures == maxModelFailures {
			return voids, err
		}
	}
	return voids, nil
}

// isOpen reports whether the live version is still the one that the trial was planned for, and its proposal still waits.
func (b *Bench) isOpen(t Trial) (bool, error) {
	if version, err := skill.Version(t.Live.Skill); err != nil || version != t.Live.Version {
		return false, nil //nolint:nilerr // a skill that has gone needs no trial
	}
	records, err := b.Ledger.Judge(t.Live.Skill)
	if err != nil {
		return false, err
	}
	return t.Kind != Proposal || slices.ContainsFunc(records[0].Waiting(), func(p ledger.Proposal) bool { return p.Wanted.Version == t.With.Version }), nil
}

// pair tries one case, unless another process has or is at it. A pair is one entry, so a kill cannot make it count twice.
func (b *Bench) pair(ctx context.Context, t *Trial, c cases.Case, run Run) (*journal.Void, error) {
	store := b.Ledger.Store
	void := &journal.Void{Case: c.ID, Version: t.With.Version, Against: t.against()}
	release, err := store.Claim(fmt.Sprintf("pair-%s-%s-%s", c.ID, void.Version, void.Against))
	if errors.Is(err, journal.ErrClaimed) {
		void.Reason = claimed
		return void, nil
	} else if err != nil {
		return nil, err
	}
	defer release()
	if err := b.refresh(t); err != nil || !slices.ContainsFunc(t.Untried, func(other cases.Case) bool { return other.ID == c.ID }) {
		return nil, err
	}

	spent := run.Meter.Spent().Tokens
	pair, err := b.play(ctx, *t, c, run, void)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case pair == nil && void.Reason == "":
		return nil, err
	case pair == nil && err != nil && run.Meter.Spent().Tokens == spent:
		return void, err // it cost nothing, so there is no reason to avoid it next time
	case pair == nil:
		return void, cmp.Or(store.AppendToHome(void), err)
	}
	if err := store.AppendToHome(pair); err != nil {
		return nil, err
	}
	news, err := b.Ledger.Settle(ctx, t.Live.Skill)
	for _, item := range news {
		run.News(item)
	}
	return nil, cmp.Or(err, b.refresh(t))
}

// play replays a case on both sides. If that gives no pair, it fills in why.
func (b *Bench) play(ctx context.Context, t Trial, c cases.Case, run Run, void *journal.Void) (*journal.Pair, error) {
	unfit, err := b.Stage.Vet(ctx, c)
	if err != nil || unfit != "" {
		void.Reason, void.Unfit = unfit, true
		return nil, err
	}
	var sides [2]journal.Rollout
	for i, version := range []*ledger.Record{&t.With, t.Against} {
		result, err := b.Stage.Replay(ctx, c, replay.Attempt{Model: run.Meter, Purpose: run.Purpose, Skill: version})
		switch {
		case errors.Is(err, replay.ErrBudget):
			void.Reason = replay.ErrBudget.Error()
		case errors.Is(err, replay.ErrModel):
			void.Reason = text.Line(err.Error(), 300)
		case err == nil:
			void.Reason = result.Void
		}
		if err != nil || void.Reason != "" {
			return nil, err
		}
		sides[i] = result.Rollout
	}
	return &journal.Pair{
		SkillRef: t.With.SkillRef, Against: t.against(), Case: c.ID, Title: c.Title, From: c.From,
		With: sides[0], Without: sides[1], Model: b.Ledger.Model,
	}, nil
}
