package app

import (
	"context"

	"github.com/assay-agent/assay/internal/guard/policy"
	"github.com/assay-agent/assay/internal/learn"
	"github.com/assay-agent/assay/internal/learn/witness"
	"github.com/assay-agent/assay/internal/tool"
)

// AfterAnswer does the work that follows a turn, and so never changes how one
// ended. It tells news what it did and trouble what it could not.
func (a *App) AfterAnswer(ctx context.Context, news, trouble func(string)) {
	for _, chore := range []struct {
		name string
		do   func(context.Context, func(string)) error
	}{
		{"probe the stale skills", a.probeLoaded},
		{"run the checks that turns have left", func(ctx context.Context, news func(string)) error { return a.RunFoundChecks(ctx, news, trouble) }},
		{"reflect", a.Reflect},
		{"update the user model", a.modelUserIfDue},
		{"tend the project brains", a.tendBrains},
		{"embed the facts", a.embedFacts},
		{"have the auditor review a skill", a.reviewPromoted},
		{"run the curator", a.CurateIfDue},
		{"make vectors", a.embedRecent},
		{"record the use of the embedding model", func(context.Context, func(string)) error { return a.recordEmbedding() }},
		{"send to the memory service", func(ctx context.Context, _ func(string)) error { return a.sendOutside(ctx, trouble) }},
		{"drop old snapshots", func(context.Context, func(string)) error { return a.PruneSnapshots() }},
	} {
		if err := chore.do(ctx, news); ctx.Err() != nil {
			return
		} else if err != nil {
			trouble("Could not " + chore.name + ": " + err.Error())
		}
	}
}

func (a *App) reflects() bool { return a.Config.Memory.Enabled && a.Config.Memory.SkillGeneration }

// Reflect runs the reflective phase on the turns that wait for it.
func (a *App) Reflect(ctx context.Context, notify func(string)) error {
	if !a.reflects() {
		return nil
	}
	model, err := a.model("roles.reflect", a.Config.Roles.Reflect)
	if err != nil {
		return err
	}
	if err := a.Home.unlock(); err != nil {
		return err
	}
	reflector := learn.Reflector{
		Store:      a.Store,
		Model:      model,
		SkillTools: a.skillTools,
		Memory:     &learn.Memory{Facts: a.Facts, Rules: a.memoryRules},
		Guards:     []tool.Guard{policy.Approvals{Home: a.Home.Root()}},
		Related: func(ctx context.Context, request string) (string, error) {
			matches, err := a.Ledger().Search(ctx, request, 5)
			if len(matches) == 0 {
				return "No existing skill is related.", err
			}
			return "The existing skills that are most related:\n" + witness.List(matches), err
		},
		Ungated:   a.ungated,
		Since:     a.opened,
		Allowance: learn.Allowance{USD: a.Config.Budget.BackgroundDailyUSD, Tokens: a.Config.Budget.BackgroundDailyTokens},
	}
	return reflector.CatchUp(ctx, notify)
}
