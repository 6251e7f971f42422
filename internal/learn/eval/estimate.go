package eval

import (
	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/llm"
)

// Guesses, since nothing has run yet.
const (
	guessSteps            = 8
	guessStepTokens       = 2_500
	guessReflectionTokens = 4_000 // for each task, of which about half are reflected on
	outputShare           = 20    // each step sends the whole history again, so nearly all is input
)

// Estimate is what some cases are likely to cost, with at most so many steps for each.
func Estimate(cases int, arms []Arm, steps int, main, reflect *llm.Price) (cost replay.Cost) {
	add := func(tokens int, price *llm.Price) {
		cost = cost.Plus(replay.CostOf(tokens-tokens/outputShare, tokens/outputShare, price))
	}
	for _, arm := range arms {
		if add(cases*min(steps, guessSteps)*guessStepTokens, main); arm != Off {
			add(cases*guessReflectionTokens, reflect)
		}
	}
	return cost
}
