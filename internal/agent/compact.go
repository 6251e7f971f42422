package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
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
	if window == 0 || c.history.bytes <= c.gauge.room(window) {
		return nil
	}
	if _, err := t.compact(ctx, window); err != nil {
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
	if shrunk, err := t.compact(ctx, c.gauge.window); shrunk || err != nil {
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

// compact aims at half the room, so that the cache is not lost on every step.
// It tries the cheapest means first: references for old tool output, then a
// summary of old messages, then cutting the newest output.
func (t *Turn) compact(ctx context.Context, window int) (shrunk bool, err error) {
	c := t.conversation
	// A new prefix comes first, as it too is cut to fit the window.
	prefix, err := t.agent.Prefix(ctx)
	if err != nil {
		return false, err
	}
	gauge := c.gauge
	gauge.prefixBytes = prefixSize(prefix)
	h, room := &c.history, gauge.room(window)
	plan := &journal.Compaction{Reason: "the window is nearly full", MaskBefore: h.seqs[h.lastStep()]}

	if masked := h.compacted(plan); masked.bytes > room/2 {
		if cut := masked.tailStart(room / 4); masked.worthSummarising(cut, room/8) {
			plan.KeepFrom, plan.Standing = masked.seqAt(cut), c.standing()
			if plan.Summary, plan.Usage, err = t.summarise(ctx, h.messages[:cut], max(room/6, shortOutput)); err != nil {
				return false, err
			}
		}
	}
	if results := len(h.messages) - 1 - h.lastStep(); results > 0 && h.compacted(plan).bytes > room {
		plan.ClipTo = max(room/3/results, shortOutput)
	}
	next := h.compacted(plan)
	if gauge.prefixBytes+next.bytes > c.gauge.prefixBytes+h.bytes-shortOutput {
		return false, nil
	}
	notice := &journal.Notice{Text: fmt.Sprintf("Compacted the context from about %d to %d tokens. The journal keeps everything.",
		c.Tokens(), gauge.tokens(next.bytes))}
	return true, t.Record(plan, prefix, notice)
}

// tailStart is the index from which messages are kept: as many as fit in
// bytes, and never a result without its call. The newest step is kept if it is
// a request or the model's own words in it fit, since its results can be cut.
func (h *history) tailStart(bytes int) int {
	start := h.lastStep()
	if h.seqs[start] != h.requestSeq && messageSize(h.messages[start]) > 2*bytes {
		return len(h.messages)
	}
	for i, message := range slices.Backward(h.messages) {
		if bytes -= messageSize(message); bytes < 0 {
			break
		}
		if message.Role != llm.RoleTool {
			start = i
		}
	}
	return start
}

// worthSummarising reports whether the messages before cut hold more than
// bytes, leaving aside the request, which stays in any case.
func (h *history) worthSummarising(cut, bytes int) bool {
	for _, message := range h.messages[:cut] {
		bytes -= messageSize(message)
	}
	if h.requestSeq < h.seqAt(cut) {
		bytes += messageSize(h.request)
	}
	return cut > 0 && bytes < 0
}

func (h *history) seqAt(i int) int64 {
	if i == len(h.seqs) {
		return h.seqs[i-1] + 1
	}
	return h.seqs[i]
}
