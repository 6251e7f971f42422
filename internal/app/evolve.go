package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/learn/evolve"
	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/learn/trial"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/skill"
)

// EvolveOptions shape a run of evolution.
type EvolveOptions = evolve.Options

// EvolveEstimate is what a run is likely to cost.
type EvolveEstimate = evolve.Estimate

// EvolveProgress is news of a run under way.
type EvolveProgress = evolve.Progress

// EvolutionReport is all that a run has shown.
type EvolutionReport = evolve.Report

// EvolutionSummary is a run's line in a list.
type EvolutionSummary = evolve.Summary

// The ways that a run of evolution ends.
const (
	EvolutionImproved = evolve.Improved
	EvolutionNoBetter = evolve.NoImprovement
	EvolutionFailed   = evolve.Failed
)

// evolveOutputCap bounds a priced model's replies if nothing else does, so that a request has a highest cost.
const evolveOutputCap = 8192

// EvolutionPlan is one skill's run before it has cost anything. Close it.
type EvolutionPlan struct {
	Estimate *EvolveEstimate // nil if it has already failed

	app    *App
	plan   *evolve.Plan
	failed EvolutionReport
}

// Run takes the run to its end, and returns its report and other news. With an error it waits to be resumed.
func (p EvolutionPlan) Run(ctx context.Context, progress func(EvolveProgress)) (EvolutionReport, []string, error) {
	if p.plan == nil {
		return p.failed, nil, nil
	}
	progress = inTurn(&sync.Mutex{}, progress)
	terms := replay.Terms{Strict: true, Priced: p.plan.Model.Info(ctx).Price != nil}
	var dismiss func()
	p.plan.Crew, dismiss = p.app.muster(ctx, p.app.Ledger().Model, terms, func(news string) { progress(EvolveProgress{Text: news}) })
	defer dismiss()
	return p.plan.Run(ctx, progress)
}

// Close lets others evolve the skill.
func (p EvolutionPlan) Close() {
	if p.plan != nil {
		p.plan.Close()
	}
}

// MostUsed returns up to n of the skills that have been loaded, the most used first.
func (a *App) MostUsed(ctx context.Context, n int) ([]skill.Skill, error) {
	all, err := a.Library.List(ctx)
	if err != nil {
		return nil, err
	}
	usage, err := a.Ledger().Usage()
	slices.SortStableFunc(all, func(x, y skill.Skill) int { return cmp.Compare(usage[y.ID].Loads, usage[x.ID].Loads) })
	var top []skill.Skill
	for _, s := range all {
		// The skills of one name share their record of runs.
		if usage[s.ID].Loads > 0 && len(top) < n && !slices.ContainsFunc(top, func(other skill.Skill) bool { return strings.EqualFold(other.Name, s.Name) }) {
			top = append(top, s)
		}
	}
	return top, err
}

// PlanEvolutions prepares a run for each skill. Close the plans, also after an error.
func (a *App) PlanEvolutions(ctx context.Context, skills []skill.Skill, options EvolveOptions) (plans []EvolutionPlan, problems []CaseProblem, err error) {
	bench, problems, err := a.bench(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, s := range skills {
		plan, err := a.planEvolution(ctx, bench, s, options)
		if ending, ok := errors.AsType[*evolve.Ending](err); ok {
			plans = append(plans, EvolutionPlan{failed: ending.Report(s.Name)})
			continue
		} else if errors.Is(err, evolve.ErrOptions) {
			return plans, problems, Usagef("", "%v", err)
		} else if err != nil {
			return plans, problems, err
		}
		estimate := plan.Estimate(ctx)
		plans = append(plans, EvolutionPlan{Estimate: &estimate, app: a, plan: plan})
	}
	return plans, problems, nil
}

func (a *App) planEvolution(ctx context.Context, bench *trial.Bench, s skill.Skill, options EvolveOptions) (plan *evolve.Plan, err error) {
	main := Assignment{"model", a.Config.Model}
	reflect := main
	if role := a.Config.Roles.Reflect; role.IsSet() {
		reflect = Assignment{"roles.reflect", a.Config.Role(role)}
	}
	evolver := evolve.Evolver{Stage: bench.Stage}
	if evolver.Reflector, err = a.evolveModel(ctx, reflect); errors.Is(err, ErrNoModel) || llm.KindOf(err) == llm.ErrAuth {
		return nil, evolve.NoReflection(err)
	} else if err != nil {
		return nil, err
	}
	if evolver.Model, err = a.evolveModel(ctx, main); err != nil {
		return nil, err
	}
	if options.Budget.USD > 0 && evolver.Model.Info(ctx).Price == nil && evolver.Reflector.Info(ctx).Price == nil {
		return nil, Usagef("Use --rollouts, or set model.input_price and model.output_price.", "--budget cannot be enforced, because this model's price is unknown")
	}
	matching, err := bench.Matching(ctx, s)
	if err != nil {
		return nil, err
	}
	return evolver.Plan(ctx, s, matching, options)
}

// evolveModel has no fallbacks: scores from two models cannot be compared, nor their prices foreseen.
func (a *App) evolveModel(ctx context.Context, assignment Assignment) (evolve.Model, error) {
	if a.StandIn != nil {
		return evolve.Model{Model: a.StandIn}, nil
	} else if !a.HasModel() {
		return evolve.Model{}, ErrNoModel
	}
	model, err := a.Home.OpenModel(assignment)
	if err == nil && assignment.Model.MaxOutputTokens == 0 && model.Info(ctx).Price != nil {
		assignment.Model.MaxOutputTokens = evolveOutputCap
		model, err = a.Home.OpenModel(assignment)
	}
	return evolve.Model{Model: model, MaxOutput: assignment.Model.MaxOutputTokens}, err
}

// Evolutions lists every run, the latest first.
func (a *App) Evolutions() ([]EvolutionSummary, error) {
	entries, err := a.Store.Evolutions()
	all := []EvolutionSummary{}
	for _, run := range slices.Backward(evolve.Runs(entries)) {
		all = append(all, run.Summary())
	}
	return all, err
}

// Evolution returns the report of a run, or of a skill's latest one.
func (a *App) Evolution(name string) (EvolutionReport, error) {
	entries, err := a.Store.Evolutions()
	if err != nil {
		return EvolutionReport{}, err
	}
	for _, run := range slices.Backward(evolve.Runs(entries)) {
		if run.Run == name || run.Skill.ID == name || strings.EqualFold(run.Name, name) {
			return run.Report(a.Library), nil
		}
	}
	return EvolutionReport{}, Usagef("`assay skills evolutions` lists the runs.", "%q is neither a run nor a skill that has had one", name)
}
