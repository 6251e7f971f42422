package app

import (
	"context"
	"math"
	"os"
	"slices"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/guard/claims"
	"github.com/assay-agent/assay/internal/guard/goal"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn"
	"github.com/assay-agent/assay/internal/learn/eval"
	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/learn/witness"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/skills"
)

// evalArm is a trial's agent with a library and a journal of its own. Two switches
// are all that set the arms apart: whether it reflects, and App.ungated.
type evalArm struct {
	own   *App
	stage replay.Stage
	steps int
}

// openArm makes a home in dir. That must be new, so no home that is in use can become ungated.
func openArm(arm eval.Arm, dir string, stage replay.Stage, steps int) (*evalArm, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	home := ScratchHome(dir)
	if err := os.Mkdir(home.Skills(), 0o700); err != nil {
		return nil, err
	}
	if err := home.ChangeConfig(config.Change{Key: "skills.starter", Value: "false"}); err != nil {
		return nil, err
	}
	own, err := Open(home)
	if err != nil {
		return nil, err
	}
	own.Config.Memory.SkillGeneration, own.ungated = arm != eval.Off, arm == eval.Ungated
	own.Config.Budget.BackgroundDailyUSD, own.Config.Budget.BackgroundDailyTokens = math.MaxFloat64, math.MaxInt // the eval's budget rules
	stage.Ledger, stage.Maker.Shown = own.Ledger(), []string{home.Skills()}
	return &evalArm{own, stage, steps}, nil
}

// Work implements eval.Learner. The case's check is the goal, as with `assay run --check`.
func (e *evalArm) Work(ctx context.Context, c Case, model llm.Model) (replay.Result, error) {
	open := func(ctx context.Context, place replay.Workplace) (*agent.Conversation, error) {
		conversation := agent.Open(e.own.Store, place.Conversation, e.equip(place)...)
		return conversation, conversation.Note(ctx, func() (journal.Body, error) { return &journal.Goal{Checks: []string{c.Check}}, nil })
	}
	return e.stage.Replay(ctx, c, replay.Attempt{Model: model, Purpose: journal.PurposeChat, Open: open})
}

// equip adds what a conversation has for goals and skills, except that only reflection writes skills.
func (e *evalArm) equip(place replay.Workplace) []agent.View {
	tracker := &goal.Tracker{Runner: place.Helper, Timeout: e.stage.Timeout, PlanChanged: func(tool.Call, tool.Result) bool { return false }}
	watch, trigger := &witness.Witness{Ledger: e.own.Ledger(), Checker: tracker, Corrects: learn.Corrects}, &learn.Trigger{}
	reading := slices.DeleteFunc(e.own.skillTools(skills.Options{Conversation: place.Conversation.ID}), func(t *tool.Tool) bool { return t.Name == "skill_manage" })

	worker := place.Agent
	worker.Limits.Steps = e.steps
	worker.Door.Tools = tool.NewSet(slices.Concat(place.Tools, reading), nil)
	worker.Door.Inspectors = append(worker.Door.Inspectors, tracker, watch)
	worker.Briefers = append(worker.Briefers, tracker, watch)
	worker.Reviewers = []agent.Reviewer{tracker, claims.Reviewer{GreenChecks: tracker.GreenChecks}}
	if worker.Finishers = append(worker.Finishers, watch); e.own.reflects() {
		worker.Finishers = append(worker.Finishers, trigger)
	}
	return []agent.View{tracker, watch, trigger}
}

// Reflect implements eval.Learner.
func (e *evalArm) Reflect(ctx context.Context, model llm.Model) error {
	e.own.StandIn = model
	return e.own.Reflect(ctx, func(string) {})
}

// EvalSkill is a skill that an arm ended with.
type EvalSkill struct {
	Arm  eval.Arm `json:"arm"`
	Name string   `json:"name"`
	Tier string   `json:"tier"`
}

func (e *evalArm) learned(ctx context.Context, arm eval.Arm) (learned []EvalSkill, err error) {
	all, err := e.own.Library.List(ctx)
	if err != nil {
		return nil, err
	}
	records, err := e.own.Ledger().Judge(all...)
	for _, record := range records {
		learned = append(learned, EvalSkill{arm, record.Name, string(record.Tier)})
	}
	return learned, err
}
