package window

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
)

const (
	// A context is left in peace while it is under ampleBytes and under a quarter of the window.
	ampleBytes = 28_000
	leastBytes = 8_000

	quietGrowth = 4 // which allows three warnings in a window of 200,000 tokens

	thoughtsCompared = 3   // at each end
	leastThought     = 200 // bytes; a model that never reasoned more cannot shrink
)

// Watch warns the user when the context is diluted, and tells the model again
// what it must not forget. It then keeps quiet until the context has grown
// fourfold, or the user has compressed it.
type Watch struct {
	// Essentials returns the directives and the goal, word for word.
	Essentials func() (string, error)

	tally    Tally
	warnedAt int
	model    string
	replies  int // in a row from that model
}

// Apply implements agent.View.
func (w *Watch) Apply(entry journal.Entry) {
	switch body := entry.Body.(type) {
	case *journal.Dilution:
		w.warnedAt = body.Bytes
	case *journal.Compaction:
		if body.ByHand {
			w.warnedAt = 0
		}
	case *journal.Reply:
		if w.replies++; body.Model != w.model {
			w.model, w.replies = body.Model, 1
		}
	}
}

// Reset implements agent.View.
func (w *Watch) Reset() { *w = Watch{Essentials: w.Essentials} }

// Standing implements agent.View.
func (*Watch) Standing() string { return "" }

// Brief looks at the context as a request joins it.
func (w *Watch) Brief(ctx context.Context, turn *agent.Turn) (string, error) {
	return w.look(ctx, turn, "", turn.Request.Whole())
}

// Inspect looks at the context as a result joins it.
func (w *Watch) Inspect(ctx context.Context, _ []tool.Step, call tool.Call, result *tool.Result) {
	// A store that fails here ends the turn when this result is written.
	if reminder, _ := w.look(ctx, agent.TurnOf(ctx), fileRead(call.Args), result.Text); reminder != "" {
		result.Notes = append(result.Notes, tool.Note{Kind: "restated", Text: reminder})
	}
}

func (w *Watch) look(ctx context.Context, turn *agent.Turn, file, adding string) (reminder string, err error) {
	c := turn.Conversation()
	w.tally.Update(c.Request().Messages)
	bytes, low := c.PrefixBytes()+w.tally.Bytes+len(adding), w.tally.LowSignalBytes
	if bytes < max(leastBytes, quietGrowth*w.warnedAt) || c.PrefixBytes() == 0 && len(adding) < ampleBytes {
		return "", nil
	}
	if w.tally.lowSignal(file, adding) != "" {
		low += len(adding)
	}
	var cause, warning string
	switch early, late, shrunk := w.reasoning(); {
	case 2*low > bytes && (bytes >= ampleBytes || isCrowded(bytes, turn.Window(ctx))):
		cause, warning = "low_signal", fmt.Sprintf("%d%% of the context is low-signal content.", 100*low/bytes)
	case shrunk:
		cause, warning = "reasoning", fmt.Sprintf("As the context grew, the model's reasoning shrank from about %d to %d tokens a step.", agent.EstimateTokens(early), agent.EstimateTokens(late))
	default:
		return "", nil
	}
	essentials, err := w.Essentials()
	if err != nil {
		return "", err
	}
	if essentials != "" {
		warning += " Your directives and goal were restated."
	}
	warning += " /compress compacts it; /context shows what fills it."
	reminder = strings.TrimSpace("The context has grown long. Keep to the user's latest request, think it through, and read only what it needs.\n" + essentials)
	return reminder, turn.Record(&journal.Dilution{Cause: cause, Bytes: bytes}, &journal.Notice{Text: warning})
}

func isCrowded(bytes, window int) bool { return window > 0 && agent.EstimateTokens(bytes) > window/4 }

// reasoning compares one model's first replies with its latest. It has shrunk
// if even the longest of these is a third of the usual first, in a history twice as long.
func (w *Watch) reasoning() (early, late int, shrunk bool) {
	thoughts := w.tally.thoughts[max(len(w.tally.thoughts)-w.replies, 0):]
	if len(thoughts) < 2*thoughtsCompared {
		return 0, 0, false
	}
	sorted := func(some []thought) []thought {
		return slices.SortedFunc(slices.Values(some), func(a, b thought) int { return a.bytes - b.bytes })
	}
	first, last := sorted(thoughts[:thoughtsCompared]), sorted(thoughts[len(thoughts)-thoughtsCompared:])
	early, late = first[thoughtsCompared/2].bytes, last[thoughtsCompared-1].bytes
	then, now := thoughts[thoughtsCompared/2].after, thoughts[len(thoughts)-1].after
	return early, late, early >= leastThought && 3*late <= early && now >= max(2*then, then+ampleBytes/2)
}
