package agent

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// Limits bound one turn. A zero is no limit.
type Limits struct {
	Steps int // model calls
	Time  time.Duration
	USD   float64

	// Allowance, if set, is asked before each step. An error halts the turn.
	Allowance func() error
}

// Share divides what is left of the turn's limits: the steps and dollars by one number, and the time by another.
// A limit stays one, however little is left of it.
func (t *Turn) Share(ctx context.Context, parts, periods int) Limits {
	share := t.agent.Limits
	if share.Steps > 0 {
		share.Steps = max((share.Steps-t.End.Steps)/parts, 1)
	}
	if share.USD > 0 {
		share.USD = max((share.USD-t.End.Usage.CostUSD)/float64(parts), math.SmallestNonzeroFloat32)
	}
	if deadline, ok := ctx.Deadline(); ok {
		share.Time = max((time.Until(deadline) / time.Duration(periods)).Round(time.Millisecond), time.Millisecond)
	}
	return share
}

// halt ends a turn with StatusHalted.
type halt struct {
	tool.Diagnostic
}

func (h *halt) Error() string { return h.Reason }

func limitReached(reason, key string) *halt {
	return &halt{tool.Diagnostic{
		Reason: reason,
		Class:  tool.ClassLimit,
		Advice: fmt.Sprintf("Carry on with `assay run --continue`, or raise the limit with `assay config set agent.%s N`.", key),
	}}
}

func (l Limits) deadline(ctx context.Context) (context.Context, context.CancelFunc) {
	if l.Time <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, l.Time, limitReached(fmt.Sprintf("The turn reached its time limit of %s.", l.Time), "max_minutes"))
}

func (t *Turn) withinLimits(ctx context.Context) error {
	limits, spent := t.agent.Limits, t.End.Usage.CostUSD
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case limits.Steps > 0 && t.End.Steps >= limits.Steps:
		return limitReached(fmt.Sprintf("The turn reached its limit of %s.", text.Count(limits.Steps, "step")), "max_steps")
	case limits.USD > 0 && spent >= limits.USD:
		return limitReached(fmt.Sprintf("The turn has cost $%.4f, and its limit is $%g.", spent, limits.USD), "max_usd")
	case limits.USD > 0 && t.parent == nil && t.End.Steps == 1 && spent == 0 && t.agent.Model.Info(ctx).Price == nil:
		t.Notify("agent.max_usd cannot be enforced, because this model's price is unknown. Set model.input_price and model.output_price.")
	}
	if limits.Allowance == nil {
		return nil
	}
	if err := limits.Allowance(); err != nil {
		reason, advice, _ := strings.Cut(err.Error(), "\n")
		return &halt{tool.Diagnostic{Reason: reason, Class: tool.ClassLimit, Advice: advice}}
	}
	return nil
}
