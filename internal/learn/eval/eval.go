// Package eval puts the same cases, in the same order, to agents that learn in
// different ways, and compares how they do over time.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/text"
)

// Arm is a way of learning.
type Arm string

// The arms.
const (
	Off     Arm = "off"
	Ungated Arm = "ungated"
	Gated   Arm = "gated"
)

// Arms lists them in the order that they are reported.
func Arms() []Arm { return []Arm{Off, Ungated, Gated} }

// maxErrorsRunning is how many cases in a row may meet a provider's error before the run gives up.
const maxErrorsRunning = 3

// Learner is the agent of one arm. It keeps what it learns from case to case.
type Learner interface {
	Work(ctx context.Context, c cases.Case, model llm.Model) (replay.Result, error)
	Reflect(ctx context.Context, model llm.Model) error
}

// Outcome is how one arm did on one case.
type Outcome struct {
	Pass             bool `json:"pass"`
	Steps            int  `json:"steps"`
	Tokens           int  `json:"tokens"` // with reflection's
	ReflectionTokens int  `json:"reflection_tokens"`

	Failure         string `json:"failure,omitempty"`          // why the model's own replies ended the task
	Void            string `json:"void,omitempty"`             // the passing fault that got in the work's way
	Error           string `json:"error,omitempty"`            // the provider's, during the task
	ReflectionError string `json:"reflection_error,omitempty"` // the provider's, after it
}

// Row is one case in every arm.
type Row struct {
	Title  string          `json:"title"`
	Counts bool            `json:"counts"` // a case that any arm could not try counts for none
	Arms   map[Arm]Outcome `json:"arms"`
}

// Run is one eval.
type Run struct {
	Learners      map[Arm]Learner
	Main, Reflect llm.Model
	Meter         *replay.Meter // holds the budget for both
	Parallel      int           // arms at once
	Begin         func(cases.Case)
}

// Play takes each case through all arms before the next, so that a run which is cut short is still paired.
// With an error it returns the rows that were finished.
func (r Run) Play(ctx context.Context, all []cases.Case) (rows []Row, err error) {
	running := 0
	for _, c := range all {
		r.Begin(c)
		row, err := r.row(ctx, c)
		if err != nil {
			return rows, err
		}
		rows = append(rows, row)
		if running++; row.ProviderError() == "" {
			running = 0
		} else if running == maxErrorsRunning {
			return rows, fmt.Errorf("the provider failed in %d cases running: %s", running, row.ProviderError())
		}
	}
	if len(rows) > 0 && !slices.ContainsFunc(rows, func(row Row) bool { return row.Counts }) {
		return rows, fmt.Errorf("no case could be tried: %s", rows[0].Trouble())
	}
	return rows, nil
}

// ProviderError is the first that an arm met, or "".
func (r Row) ProviderError() (first string) {
	for _, arm := range Arms() {
		first = cmp.Or(first, r.Arms[arm].Error, r.Arms[arm].ReflectionError)
	}
	return first
}

// Trouble is a provider's error or else a passing fault, or "".
func (r Row) Trouble() string {
	first := r.ProviderError()
	for _, arm := range Arms() {
		first = cmp.Or(first, r.Arms[arm].Void)
	}
	return first
}

func (r Run) row(ctx context.Context, c cases.Case) (Row, error) {
	var (
		row      = Row{Title: c.Title, Arms: map[Arm]Outcome{}}
		firstErr error
		mu       sync.Mutex
		working  sync.WaitGroup
		places   = make(chan struct{}, max(r.Parallel, 1))
	)
	for _, arm := range Arms() {
		learner, chosen := r.Learners[arm]
		if !chosen {
			continue
		}
		places <- struct{}{}
		working.Go(func() {
			defer func() { <-places }()
			outcome, err := r.attempt(ctx, learner, c)
			mu.Lock()
			defer mu.Unlock()
			row.Arms[arm], firstErr = outcome, cmp.Or(firstErr, err)
		})
	}
	working.Wait()
	row.Counts = row.counts()
	return row, cmp.Or(ctx.Err(), firstErr)
}

// counts holds a passing fault against its arm if another passed. No arm has a network,
// so otherwise one that has learned to reach for it would shed its losses.
func (r Row) counts() bool {
	passed, void := false, false
	for _, outcome := range r.Arms {
		if outcome.Error != "" {
			return false
		}
		passed, void = passed || outcome.Pass, void || outcome.Void != ""
	}
	return passed || !void
}

// attempt returns an error only if the run cannot go on.
func (r Run) attempt(ctx context.Context, learner Learner, c cases.Case) (Outcome, error) {
	work, reflection := &tap{Model: r.Main, meter: r.Meter}, &tap{Model: r.Reflect, meter: r.Meter}
	result, err := learner.Work(ctx, c, work)
	outcome := Outcome{Pass: result.Pass, Steps: result.Steps, Tokens: work.tokens, Void: result.Void}
	switch _, fromModel := errors.AsType[*llm.Error](err); {
	case errors.Is(work.failure, replay.ErrBudget):
		return outcome, replay.ErrBudget
	case err != nil && work.failure != nil:
		outcome.Error = describe(work.failure)
		return outcome, nil //nolint:nilerr // it is in the outcome, and the run goes on
	case fromModel: // the provider answered, and the answers were of no use
		outcome.Failure = describe(err)
	case err != nil:
		return outcome, fmt.Errorf("%s: %w", c.Title, err)
	}

	err = learner.Reflect(ctx, reflection)
	outcome.Tokens, outcome.ReflectionTokens = outcome.Tokens+reflection.tokens, reflection.tokens
	if errors.Is(reflection.failure, replay.ErrBudget) {
		return outcome, replay.ErrBudget
	} else if reflection.failure != nil {
		outcome.ReflectionError = describe(reflection.failure)
	}
	return outcome, err
}

func describe(err error) string { return text.Line(err.Error(), 300) }

// tap is a model on the run's budget. It counts one piece of work's tokens, and tells a provider's failure from a task's.
type tap struct {
	llm.Model
	meter *replay.Meter

	tokens  int
	failure error // of the latest request
}

// Stream implements llm.Model.
func (t *tap) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	reply, err := t.meter.Send(ctx, t.Model, request, emit)
	t.tokens, t.failure = t.tokens+reply.Usage.Input+reply.Usage.Output, err
	return reply, err
}
