package agent

import (
	"cmp"
	"context"
	"fmt"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

const (
	// alwaysFits is a request size, in tokens, that suits the smallest window in
	// use. Below it the window is not looked up, which keeps start-up quick.
	alwaysFits = 3000

	minOutputLimit = 2000
)

// Window is the model's context size in tokens, or 0 if nobody knows.
func (t *Turn) Window(ctx context.Context) int {
	stated, learnt := t.agent.Model.Info(ctx).ContextWindow, t.conversation.gauge.window
	if stated == 0 || learnt > 0 && learnt < stated {
		return learnt
	}
	return stated
}

// outputLimit shares a third of the room among a step's calls.
func (t *Turn) outputLimit(ctx context.Context, calls int) int {
	window := t.Window(ctx)
	if window == 0 {
		return tool.DefaultOutputLimit
	}
	return min(max(t.conversation.gauge.room(window)/3/calls, minOutputLimit), tool.DefaultOutputLimit)
}

// makeRoom compacts the history if the next request would not fit.
func (t *Turn) makeRoom(ctx context.Context) error {
	c := t.conversation
	if c.Tokens() < alwaysFits {
		return nil
	}
	window := t.Window(ctx)
	if window == 0 || c.history.bytes <= c.gauge.room(window) || t.summaryFailed && c.gauge.bears(c.history.bytes, window) {
		return nil
	}
	if _, err := t.compact(ctx, squeeze{window: window}); err != nil {
		return err
	}
	// Some servers would trim the prompt without a word.
	if c.Tokens() > window {
		return tooLarge(fmt.Sprintf("the request takes about %d tokens, and the model's window holds %d", c.Tokens(), window), window)
	}
	return nil
}

// overflowed compacts after the provider has refused a request as too long.
func (t *Turn) overflowed(ctx context.Context, refusal *llm.Error) error {
	c := t.conversation
	c.gauge.window = refusal.Window
	if c.gauge.window == 0 || c.gauge.window > c.Tokens() {
		c.gauge.window = c.Tokens() // by our own measure, this much is too much
	}
	if shrunk, err := t.compact(ctx, squeeze{window: c.gauge.window, refused: true}); shrunk || err != nil {
		return err
	}
	c.gauge.window = 0
	return tooLarge(refusal.Message, refusal.Window)
}

func tooLarge(problem string, window int) error {
	return &llm.Error{
		Kind:    llm.ErrOverflow,
		Window:  window,
		Message: problem,
		Advice:  "Put long text in a file and name the file instead, or give the model a larger window.",
	}
}

// squeeze is an order to compact.
type squeeze struct {
	window  int
	refused bool // the provider will not take the history as it is
	byHand  bool
	focus   string
}

// compact aims at half the room, so that the cache is not lost on every step.
// It tries the cheapest means first: references for old tool output, then a
// summary of old messages, then cutting the newest output.
func (t *Turn) compact(ctx context.Context, order squeeze) (shrunk bool, err error) {
	c := t.conversation
	// A new prefix comes first, as it too is cut to fit the window.
	prefix, err := t.agent.Prefix(ctx)
	if err != nil {
		return false, err
	}
	gauge := c.gauge
	gauge.prefixBytes = prefixSize(prefix)
	h, room := &c.history, gauge.room(order.window)
	plan := &journal.Compaction{Reason: "the window is nearly full", MaskBefore: h.seqs[h.lastStep()]}

	masked := h.compacted(plan)
	switch cut := masked.tailStart(room / 4); {
	case order.byHand:
		plan.Reason, plan.ByHand = "the user asked", true
		err = t.condense(ctx, plan, h.seqAt(h.answerStart(room/4)), order, &gauge)
	case masked.bytes > room/2 && masked.worthSummarising(cut, room/8):
		err = t.condense(ctx, plan, masked.seqAt(cut), order, &gauge)
	}
	if err != nil {
		return false, err
	}
	if results := len(h.messages) - 1 - h.lastStep(); results > 0 && h.compacted(plan).bytes > room {
		plan.ClipTo = max(room/3/results, shortOutput)
	}
	next := h.compacted(plan)
	if plan.KeepFrom == 0 && gauge.prefixBytes+next.bytes > c.gauge.prefixBytes+h.bytes-shortOutput {
		return false, nil
	}
	notice := &journal.Notice{Text: fmt.Sprintf("Compacted the context from about %d to %d tokens. The journal keeps everything.",
		c.Tokens(), gauge.tokens(next.bytes))}
	return true, t.Record(plan, prefix, notice)
}

// condense adds to plan a summary of the entries before keepFrom. Without one
// they stay, for as long as they fit. After that they are set aside, and the
// next summary takes them in.
func (t *Turn) condense(ctx context.Context, plan *journal.Compaction, keepFrom int64, order squeeze, gauge *gauge) error {
	c, limit := t.conversation, max(gauge.room(order.window)/6, shortOutput)
	entries, err := c.unsummarised(keepFrom)
	if err != nil {
		return err
	}
	var spent journal.Expense
	said, failure := t.summarise(ctx, entries, order, limit, &spent)
	if t.summaryFailed = failure != nil; failure == nil {
		plan.KeepFrom, plan.Summary, plan.Standing, plan.Expense = keepFrom, said, c.standing(), spent
		return nil
	}
	cause := text.Line(failure.Error(), 200)
	switch err := t.Record(&journal.FailedSummary{Error: cause, Expense: spent}); {
	case err != nil, ctx.Err() != nil:
		return cmp.Or(ctx.Err(), err)
	case order.byHand:
		return fmt.Errorf("the summary failed: %w", failure)
	case !order.refused && gauge.bears(c.history.compacted(plan).bytes, order.window):
		t.NotifyOnce(fmt.Sprintf("Could not summarise the earlier messages (%s), so they all stay for now.", cause))
		return nil
	}
	t.NotifyOnce(fmt.Sprintf("Could not summarise the earlier messages (%s), and they no longer fit. The model gets excerpts, and the next summary will take in the whole.", cause))
	plan.KeepFrom, plan.Summary, plan.Standing, plan.Excerpts = keepFrom, c.summary.text, c.standing(), excerpts(entries, min(limit, maxSummaryBytes))
	return nil
}
