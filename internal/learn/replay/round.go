package replay

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/skill/ledger"
)

// Round is one case, replayed once for each side by one model on one machine.
type Round struct {
	Case    cases.Case
	Sides   []*ledger.Record // nil for no skill
	Purpose journal.Purpose
	Vetted  bool // the case is known to be fit on this machine
}

// Score is how a round came out. It ends at the first side that says nothing of its skill.
type Score struct {
	Unfit      string   `json:"unfit,omitempty"`   // why no side was played
	Results    []Result `json:"results"`           // the last may be broken off
	Failure    string   `json:"failure,omitempty"` // of the model
	OverBudget bool     `json:"over_budget,omitempty"`
	Held       float64  `json:"held,omitempty"` // the most dollars that a worker set aside for a request

	Model   string        `json:"-"`
	Worker  string        `json:"-"` // empty for this machine
	Spent   Cost          `json:"-"`
	Refusal string        `json:"-"` // why a worker's round counts for nothing but its cost
	Fault   llm.ErrorKind `json:"-"` // the kind of the Failure
}

// Err is ErrBudget, an error that wraps ErrModel, or nil.
func (s Score) Err() error {
	switch {
	case s.OverBudget:
		return ErrBudget
	case s.Failure != "":
		return fmt.Errorf("%w: %s", ErrModel, s.Failure)
	}
	return nil
}

// Last is the result of the last side that was played.
func (s Score) Last() Result {
	if len(s.Results) == 0 {
		return Result{}
	}
	return s.Results[len(s.Results)-1]
}

// Play plays a round here. A worker calls it as a home does, so their scores cannot differ.
func (s Stage) Play(ctx context.Context, model llm.Model, round Round) (score Score, err error) {
	if score.Model = s.Ledger.Model; !round.Vetted {
		if score.Unfit, err = s.Vet(ctx, round.Case); err != nil || score.Unfit != "" {
			return score, err
		}
	}
	for _, side := range round.Sides {
		result, err := s.Replay(ctx, round.Case, Attempt{Model: model, Purpose: round.Purpose, Skill: side})
		score.Results, score.Spent = append(score.Results, result), score.Spent.Plus(Cost{result.Tokens, result.Usage.CostUSD})
		switch {
		case ctx.Err() != nil:
			return score, ctx.Err()
		case errors.Is(err, ErrBudget):
			score.OverBudget = true
		case errors.Is(err, ErrModel):
			score.Failure, score.Fault = s.Maker.Secrets.Text(strings.TrimPrefix(err.Error(), ErrModel.Error()+": ")), llm.KindOf(err)
		case err != nil:
			return score, err
		}
		if score.OverBudget || score.Failure != "" || result.Void != "" {
			break
		}
	}
	return score, nil
}
