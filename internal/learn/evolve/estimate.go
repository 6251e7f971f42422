package evolve

import (
	"cmp"
	"context"
	"slices"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/replay"
)

// What stands for a rollout until one has run, and for a reflection's reply.
const guessTokens, replyTokens = 20_000, 1_000

// Estimate is what a run is likely to cost from here on, if it uses all its rollouts.
type Estimate struct {
	Name      string `json:"name"`
	Resumes   string `json:"resumes,omitempty"`  // the unfinished run
	Abandons  string `json:"abandons,omitempty"` // why an unfinished run cannot go on
	Model     string `json:"model"`
	Reflector string `json:"reflector"`

	Train      int     `json:"train"`
	Validation int     `json:"validation"`
	Test       int     `json:"test"`
	Unfit      []Unfit `json:"unfit,omitempty"`

	Budget       journal.Spend `json:"budget"`
	Spent        journal.Spend `json:"spent"`
	TestRollouts int           `json:"test_rollouts"`
	Cost         replay.Cost   `json:"estimate"`
	Measured     bool          `json:"measured"`           // it rests on earlier work, and not on a guess
	Unpriced     []string      `json:"unpriced,omitempty"` // the models whose cost is not in it
}

// Estimate asks no model.
func (p *Plan) Estimate(ctx context.Context) Estimate {
	run, split := p.run, p.run.Split
	e := Estimate{
		Name: p.live.Ref, Model: run.Model, Reflector: nameOf(ctx, p.Reflector), Train: len(split.Train), Validation: len(split.Validation), Test: len(split.Test),
		Unfit: p.Unfit, Budget: run.Budget, Spent: run.Spent(), TestRollouts: arms * len(split.Test),
	}
	if p.resumed {
		e.Resumes = run.Run
	} else if p.dropped != nil {
		e.Abandons = p.dropped.Reason
	}
	var known []int
	for _, earlier := range append(slices.Clone(p.earlier), run) {
		for _, evaluation := range earlier.Evaluations {
			known = append(known, evaluation.Tokens)
		}
	}
	for _, c := range p.cases {
		known = append(known, c.Tokens)
	}
	known, total := slices.DeleteFunc(known, func(tokens int) bool { return tokens == 0 }), 0
	for _, tokens := range known {
		total += tokens
	}
	each, left := cmp.Or(total/max(len(known), 1), guessTokens), run.Budget.Rollouts-e.Spent.Rollouts
	output := each / 20 // each step sends the whole history again, so nearly all is input
	rollouts := replay.CostOf(each-output, output, p.Model.Info(ctx).Price).Times(float64(left))
	reflections := replay.CostOf(min(minibatch*each/2, maxTraceBytes/4), replyTokens, p.Reflector.Info(ctx).Price).Times(float64(max(left-e.TestRollouts, 0)) / (2 * minibatch))
	e.Cost, e.Measured = rollouts.Plus(reflections), len(known) > 0
	for _, model := range []Model{p.Model, p.Reflector} {
		if name := nameOf(ctx, model); model.Info(ctx).Price == nil && !slices.Contains(e.Unpriced, name) {
			e.Unpriced = append(e.Unpriced, name)
		}
	}
	return e
}
