package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/learn/eval"
	"github.com/assay-agent/assay/internal/learn/eval/suite"
	"github.com/assay-agent/assay/internal/llm"
)

// Suite chooses among the built-in cases.
type Suite struct {
	Seed     uint64   `json:"seed"`
	Families []string `json:"families"` // none means all
	Variants int      `json:"variants"` // of each
}

// SuiteVariants is the size of a whole family.
const SuiteVariants = suite.Variants

// EvalOptions say what an eval runs.
type EvalOptions struct {
	Dir   string // a folder of cases, in place of the suite
	Suite Suite
	Arms  []string // none means all

	Steps    int // for a task
	Parallel int
	Budget   Cost   // a zero is not set
	Keep     string // a new folder for the arms' homes
}

// EvalPlan is an eval before it is run.
type EvalPlan struct {
	Model    string     `json:"model"`
	Suite    *Suite     `json:"suite"` // null for a folder
	Arms     []eval.Arm `json:"arms"`
	Cases    int        `json:"planned_cases"`
	Steps    int        `json:"max_steps"`
	Estimate Cost       `json:"estimate"`
	Budget   Cost       `json:"budget"` // a zero is no limit

	Skipped []CaseProblem `json:"skipped"`

	app           *App
	opts          EvalOptions
	cases         []Case
	main, reflect llm.Model
}

// PlanEval gathers the cases and estimates the cost. It asks no model.
func (a *App) PlanEval(ctx context.Context, opts EvalOptions) (p EvalPlan, err error) {
	p = EvalPlan{app: a, opts: opts, Steps: opts.Steps, Budget: opts.Budget, Skipped: []CaseProblem{}}
	if p.Arms, err = choose("arm", eval.Arms(), opts.Arms); err != nil {
		return p, err
	}
	if _, err := os.Lstat(opts.Keep); err == nil {
		return p, Usagef("Give --keep a folder that does not exist yet.", "%s is there already", opts.Keep)
	}
	if opts.Dir == "" {
		p.Suite = &opts.Suite
		p.cases, err = p.Suite.generate()
	} else {
		err = p.readFolder(ctx)
	}
	if err != nil {
		return p, err
	}
	if p.main, err = a.evalModel("model", config.Model{}); err != nil {
		return p, err
	}
	if p.reflect = p.main; a.Config.Roles.Reflect.IsSet() && !slices.Equal(p.Arms, []eval.Arm{eval.Off}) {
		if p.reflect, err = a.evalModel("roles.reflect", a.Config.Roles.Reflect); err != nil {
			return p, err
		}
	}
	main, reflect := p.main.Info(ctx), p.reflect.Info(ctx)
	if p.Budget.USD > 0 && (main.Price == nil || reflect.Price == nil) {
		return p, Usagef("Use --budget-tokens, or set the model's input_price and output_price.", "--budget cannot be enforced, because a model's price is unknown")
	}
	p.Model, p.Cases = main.Provider+"/"+main.Name, len(p.cases)
	p.Estimate = eval.Estimate(p.Cases, p.Arms, p.Steps, main.Price, reflect.Price)
	p.Budget = cmp.Or(p.Budget, p.Estimate.Times(budgetOverEstimate))
	return p, nil
}

// evalModel has no fallbacks, which would let the arms differ in their model.
func (a *App) evalModel(key string, role config.Model) (llm.Model, error) {
	if a.StandIn != nil || !a.HasModel() {
		return a.model(key, role)
	}
	return a.Home.OpenModel(Assignment{key, a.Config.Role(role)})
}

// choose returns the wanted names in their known order, or all of them.
func choose[S ~string](kind string, known []S, wanted []string) ([]S, error) {
	for _, name := range wanted {
		if !slices.Contains(known, S(name)) {
			return nil, Usagef("Choose from: "+strings.Trim(fmt.Sprint(known), "[]")+".", "there is no %s %q", kind, name)
		}
	}
	return slices.DeleteFunc(known, func(name S) bool { return len(wanted) > 0 && !slices.Contains(wanted, string(name)) }), nil
}

func (s *Suite) generate() (all []Case, err error) {
	if s.Variants < 1 || s.Variants > suite.Variants {
		return nil, Usagef("", "--variants must be from 1 to %d, not %d", suite.Variants, s.Variants)
	}
	if s.Families, err = choose("family", suite.Families(), s.Families); err != nil {
		return nil, err
	}
	for _, variant := range suite.Generate(s.Seed, s.Families, s.Variants) {
		all = append(all, variant.Case)
	}
	return all, nil
}

// readFolder takes the cases in the order of their names, less those whose check could show nothing.
func (p *EvalPlan) readFolder(ctx context.Context) error {
	dir := p.opts.Dir
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Usagef("Give a folder of cases, or none for the built-in suite.", "%s is not a folder", dir)
	}
	if _, err := os.Stat(filepath.Join(dir, cases.FileName)); err == nil {
		return Usagef("Give the folder that holds the cases.", "%s is one case, and learning shows only over several", dir)
	}
	if err := p.app.Home.unlock(); err != nil {
		return err
	}
	stage := p.app.stage()
	all, problems, err := cases.ReadAll(ctx, stage.Maker, dir)
	if err != nil {
		return err
	}
	p.Skipped = append(p.Skipped, problems...)
	for _, c := range all {
		if unfit, err := stage.Vet(ctx, c); err != nil {
			return fmt.Errorf("%s: %w", c.Path, err)
		} else if unfit != "" {
			p.Skipped = append(p.Skipped, CaseProblem{Path: c.Path, Reason: unfit})
		} else {
			p.cases = append(p.cases, c)
		}
	}
	if len(p.cases) == 0 {
		return Usagef(caseAdvice, "%s holds no case that can be run", dir)
	}
	return nil
}

// ExportSuite writes built-in cases to a new folder, named so that they run in the same order, and returns their paths.
func (a *App) ExportSuite(ctx context.Context, s Suite, dir string) (paths []string, err error) {
	all, err := s.generate()
	if err != nil {
		return nil, err
	}
	if entries, err := os.ReadDir(dir); dir == "" || len(entries) > 0 || err != nil && !os.IsNotExist(err) {
		return nil, Usagef("Name a folder that is empty or does not exist yet.", "cannot export to %q", dir)
	}
	for i, c := range all {
		path := filepath.Join(dir, fmt.Sprintf("%03d-%s", i+1, c.Skills[0]))
		if omitted, err := cases.Write(ctx, a.scratchMaker(), c, path); err != nil {
			return paths, fmt.Errorf("cannot export the suite: %w", err)
		} else if len(omitted) > 0 {
			return paths, fmt.Errorf("%s lacks %s, which holds the value of one of your secrets; try another --seed", path, omitted[0])
		}
		paths = append(paths, path)
	}
	return paths, nil
}
