package provider

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/wire"
)

// stickFor is how long a fallback stays first: every switch costs the whole
// prompt cache, and a failing model costs its retries.
const stickFor = 10 * time.Minute

type chain struct {
	models []llm.Model

	mu      sync.Mutex
	current int
	until   time.Time
}

// Chain returns a model that turns to each fallback in order when the one
// before fails, and says so. Failures that the caller can mend, such as an
// overflow, are returned instead.
func Chain(primary llm.Model, fallbacks ...llm.Model) llm.Model {
	if len(fallbacks) == 0 {
		return primary
	}
	return &chain{models: append([]llm.Model{primary}, fallbacks...)}
}

func (c *chain) Stream(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	out := &wire.Output{Emit: emit}
	first, returned := c.first()
	if returned {
		out.Notice("Going back to " + c.label(ctx, first) + ".")
	}
	var spent float64
	for tried := 0; ; tried++ {
		i := (first + tried) % len(c.models)
		reply, err := c.models[i].Stream(ctx, req, out.Send)
		reply.Usage.CostUSD += spent
		failure, ok := errors.AsType[*llm.Error](err)
		if !ok || callerMends(failure.Kind) {
			if i != first && ctx.Err() == nil {
				c.stick(i)
			}
			return reply, err
		}
		if tried == len(c.models)-1 {
			return reply, err
		}
		spent = reply.Usage.CostUSD
		out.Restart()
		out.Notice(fmt.Sprintf("Switching to %s, because %s failed: %s", c.label(ctx, (i+1)%len(c.models)), c.label(ctx, i), failure.Message))
	}
}

func callerMends(kind llm.ErrorKind) bool {
	return kind == llm.ErrOverflow || kind == llm.ErrStaleNative || kind == llm.ErrBadToolCall
}

// Info describes the model in use.
func (c *chain) Info(ctx context.Context) llm.Info {
	c.mu.Lock()
	current := c.models[c.current]
	c.mu.Unlock()
	return current.Info(ctx)
}

// first returns the model to try first, and whether a fallback's time just ended.
func (c *chain) first() (i int, returned bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != 0 && time.Now().After(c.until) {
		c.current, returned = 0, true
	}
	return c.current, returned
}

func (c *chain) stick(i int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current, c.until = i, time.Now().Add(stickFor)
}

func (c *chain) label(ctx context.Context, i int) string {
	if m, ok := c.models[i].(*model); ok { // Info might ask a server that has just failed
		return m.preset.ID + "/" + m.settings.Name
	}
	info := c.models[i].Info(ctx)
	return info.Provider + "/" + info.Name
}
