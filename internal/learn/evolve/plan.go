package evolve

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
)

const (
	defaultSteps = 8 // accepted ones, that the default budget has room for
	defaultUSD   = 5.0
)

// ErrOptions is wrapped by the error for options that cannot be kept.
var ErrOptions = errors.New("cannot evolve")

// Evolver evolves skills.
type Evolver struct {
	Stage            replay.Stage
	Model, Reflector Model
	Crew             *replay.Crew // nil without workers that have Model
}

// Options shape a run. A zero in Budget is the default.
type Options struct {
	Budget   journal.Spend
	Seed     uint64
	Parallel int
	Restart  bool // give up an unfinished run
}

// Plan is a run that has cost nothing yet, or one to resume. Close it.
type Plan struct {
	Evolver
	Unfit []Unfit

	parallel int
	live     skill.Skill
	old      ledger.Record
	cases    map[string]cases.Case
	earlier  []*Run
	run      *Run
	resumed  bool
	dropped  *journal.EvolutionEnd // of an unfinished run that cannot go on
	release  func()
}

// Unfit is a case that cannot tell good work from bad.
type Unfit struct {
	Case   string `json:"case"`
	Reason string `json:"reason"`
}

// Plan claims a skill and prepares a run on the cases that match it. It asks no
// model. The error is an *Ending if the run has failed before it began.
func (e Evolver) Plan(ctx context.Context, s skill.Skill, matching []cases.Case, options Options) (*Plan, error) {
	p := &Plan{Evolver: e, live: s, parallel: max(options.Parallel, 1), cases: map[string]cases.Case{}, release: func() {}}
	release, err := e.Stage.Ledger.Store.Claim(string(journal.EvolutionTopic(s.Name)))
	if errors.Is(err, journal.ErrClaimed) {
		return p, fmt.Errorf("another process is evolving %s; `assay skills evolutions %s` shows how far it is", s.Ref, s.Ref)
	} else if err != nil {
		return p, err
	}
	p.release = release
	for _, c := range matching {
		p.cases[c.ID] = c
	}
	if err := p.prepare(ctx, options); err != nil {
		p.Close()
		return p, err
	}
	return p, nil
}

// Close lets others evolve the skill.
func (p *Plan) Close() {
	p.release()
	p.release = func() {}
}

func (p *Plan) prepare(ctx context.Context, options Options) error {
	book := p.Stage.Ledger
	if _, err := skill.Version(p.live); err != nil {
		return err
	}
	live, err := book.Open(p.live)
	if err != nil {
		return err
	}
	entries, err := book.Store.About(journal.EvolutionTopic(p.live.Name))
	if err != nil {
		return err
	}
	p.earlier = Runs(entries)
	start := journal.Evolution{Skill: live.SkillRef, Model: nameOf(ctx, p.Model), Reflector: nameOf(ctx, p.Reflector), Seed: options.Seed}
	if last := len(p.earlier) - 1; last >= 0 && p.earlier[last].End == nil {
		if why := p.obstacle(p.earlier[last], start, options); why != "" {
			p.dropped = &journal.EvolutionEnd{RunRef: p.earlier[last].RunRef, Status: Failed, Cause: Abandoned, Reason: "It was left unfinished, and then " + why + "."}
		} else {
			p.run, p.earlier, p.resumed = p.earlier[last], p.earlier[:last], true
			start = p.run.Evolution
		}
	}
	if p.old, err = book.At(p.live, start.Skill.Version); err != nil {
		return err
	}
	if asked, had := options.Budget, start.Budget; p.resumed {
		if cmp.Or(asked.Rollouts, had.Rollouts) != had.Rollouts || cmp.Or(asked.USD, had.USD) != had.USD || cmp.Or(options.Seed, start.Seed) != start.Seed {
			return fmt.Errorf("%w %s: its unfinished run has seed %d and a budget of %d rollouts and $%g; leave those flags out to resume it, or add --restart",
				ErrOptions, p.live.Ref, start.Seed, had.Rollouts, had.USD)
		}
		return nil
	}
	if start.Split, err = p.split(ctx); err != nil {
		return err
	}
	fixed := len(start.Split.Validation) + arms*len(start.Split.Test)
	start.Budget = journal.Spend{Rollouts: cmp.Or(options.Budget.Rollouts, fixed+defaultSteps*stepCost(start.Split)), USD: cmp.Or(options.Budget.USD, defaultUSD)}
	if least := fixed + stepCost(start.Split); start.Budget.Rollouts < least {
		return fmt.Errorf("%w %s: one step and the test can take %d rollouts, so --rollouts must be at least that", ErrOptions, p.live.Ref, least)
	}
	now := book.Store.Now()
	start.RunRef = journal.RunRef{Run: now.Format("20060102-150405-") + strings.ToLower(rand.Text()[:4]), Name: p.live.Name}
	p.run = &Run{Evolution: start, Started: now}
	return nil
}

func nameOf(ctx context.Context, model Model) string {
	info := model.Info(ctx)
	return info.Provider + "/" + info.Name
}

// obstacle says why an unfinished run cannot go on.
func (p *Plan) obstacle(run *Run, now journal.Evolution, options Options) string {
	landed := run.Finalist != nil && run.Finalist.Version == now.Skill.Version
	gone := func(id string) bool { _, has := p.cases[id]; return !has }
	switch {
	case options.Restart:
		return "you started again"
	case run.Skill.ID != now.Skill.ID || run.Skill.Version != now.Skill.Version && !landed:
		return "the skill changed"
	case run.Model != now.Model:
		return "the model changed"
	case slices.ContainsFunc(slices.Concat(run.Split.Train, run.Split.Validation, run.Split.Test), gone):
		return "one of its cases was removed"
	}
	return ""
}

func (p *Plan) split(ctx context.Context) (journal.Split, error) {
	var ids []string
	for id := range p.cases {
		ids = append(ids, id)
	}
	slices.Sort(ids)
	reasons := make([]string, len(ids))
	if err := replay.InParallel(p.parallel, len(ids), func(i int) (err error) {
		reasons[i], err = p.Stage.Vet(ctx, p.cases[ids[i]])
		return err
	}); err != nil {
		return journal.Split{}, err
	}
	var fit []string
	for i, id := range ids {
		if reasons[i] == "" {
			fit = append(fit, id)
		} else {
			p.Unfit = append(p.Unfit, Unfit{id, reasons[i]})
		}
	}
	split := deal(fit, func(id string) bool { return p.old.LearnedFrom(id, p.cases[id].From) }, p.earlier)
	if missing(split) > 0 {
		return split, tooFew(p.live.Ref, split, slices.ContainsFunc(p.earlier, func(r *Run) bool { return r.Finalist != nil }))
	}
	return split, nil
}
