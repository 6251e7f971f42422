package trial

import (
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/trust"
)

// Report is all that a trial has shown, in this sitting and in earlier ones.
type Report struct {
	Kind    Kind   `json:"kind"`
	Version string `json:"version"`
	Against string `json:"against"` // empty for no skill

	trust.Comparison
	Verdict string `json:"verdict"`
	With    Side   `json:"with"`
	Without Side   `json:"without"`

	Untried int             `json:"untried"`
	Sources int             `json:"learned_from"` // matching cases that are left out for that reason
	Cases   []*journal.Pair `json:"cases"`
	Voids   []journal.Void  `json:"void"` // in this sitting
}

// Side sums up one side's rollouts. Steps and tokens are means.
type Side struct {
	Passes int     `json:"passes"`
	Rate   float64 `json:"pass_rate"`
	Steps  float64 `json:"steps"`
	Tokens float64 `json:"tokens"`
}

// Report sums up the trial.
func (t Trial) Report(voids []journal.Void) Report {
	return Report{
		Kind: t.Kind, Version: t.With.Version, Against: t.against(), Comparison: t.Comparison, Verdict: t.Comparison.String(),
		With:    sum(t.Pairs, func(p *journal.Pair) journal.Rollout { return p.With }),
		Without: sum(t.Pairs, func(p *journal.Pair) journal.Rollout { return p.Without }),
		Untried: len(t.Untried), Sources: t.Sources, Cases: append([]*journal.Pair{}, t.Pairs...), Voids: append([]journal.Void{}, voids...),
	}
}

func sum(pairs []*journal.Pair, of func(*journal.Pair) journal.Rollout) Side {
	var passes, steps, tokens int
	for _, pair := range pairs {
		rollout := of(pair)
		if steps, tokens = steps+rollout.Steps, tokens+rollout.Tokens; rollout.Pass {
			passes++
		}
	}
	n := float64(max(len(pairs), 1))
	return Side{Passes: passes, Rate: float64(passes) / n, Steps: float64(steps) / n, Tokens: float64(tokens) / n}
}
