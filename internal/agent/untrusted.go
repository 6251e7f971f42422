package agent

import (
	"context"

	"github.com/assay-agent/assay/internal/tool"
)

// Untrusted names the strangers whose text may have swayed the turn that ctx belongs to:
// what was read in its conversation, summarised since or not, and in those that it serves.
func Untrusted(ctx context.Context) (sources []string) {
	for t := TurnOf(ctx); t != nil; t = t.parent {
		sources = tool.AddSources(t.conversation.untrusted, sources...)
	}
	return sources
}

// handUp tells the turn that this one served what it read, since its answer may repeat that.
func (t *Turn) handUp() {
	if t.parent == nil {
		return
	}
	t.parent.spending.Lock()
	defer t.parent.spending.Unlock()
	t.parent.handedUp = tool.AddSources(t.parent.handedUp, t.conversation.untrusted...)
}

// withHandedUp marks a call's result with what the turns that served the call have read.
func (t *Turn) withHandedUp(result tool.Result) tool.Result {
	t.spending.Lock()
	defer t.spending.Unlock()
	result, t.handedUp = result.From(t.handedUp...), nil
	return result
}
