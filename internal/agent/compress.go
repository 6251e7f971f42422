package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/assay-agent/assay/internal/llm"
)

// ErrNothingToCompress is for a conversation with no message since its last summary.
var ErrNothingToCompress = errors.New("there is nothing to compress")

// Compressed is the outcome of Compress. Its sizes are estimates.
type Compressed struct {
	Before  int       `json:"tokens_before"`
	After   int       `json:"tokens_after"`
	Summary string    `json:"summary"`
	Usage   llm.Usage `json:"usage"`
}

// Compress summarises all but the last answer, between turns and however much
// room there is. Focus, if any, is what to keep most of. If it fails, nothing changes.
func (a *Agent) Compress(ctx context.Context, c *Conversation, focus string, emit func(Event)) (Compressed, error) {
	const unknownWindow = 8192 // the smallest in use
	release, err := c.claim(ctx, emit)
	if err != nil {
		return Compressed{}, err
	}
	defer release()
	t := &Turn{agent: a, conversation: c, emit: emit, begun: true}
	if err := t.closeUnfinished(); err != nil {
		return Compressed{}, err
	}
	if h := &c.history; len(h.messages) == 0 || h.requestSeq < c.summary.before && len(h.messages) <= 2 {
		return Compressed{}, ErrNothingToCompress
	}
	ctx = context.WithValue(ctx, turnKey{}, t)
	before, window := c.Tokens(), t.Window(ctx)
	if window == 0 {
		window = max(before, unknownWindow) // the model has taken this much
	}
	if _, err := t.compact(ctx, squeeze{window: window, byHand: true, focus: focus}); err != nil {
		return Compressed{}, fmt.Errorf("nothing was compressed: %w", err)
	}
	return Compressed{Before: before, After: c.Tokens(), Summary: c.summary.text, Usage: t.End.Usage}, nil
}
