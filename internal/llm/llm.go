// Package llm defines what Assay asks of a language model, in terms that no
// provider owns. Each wire format has a folder below it.
package llm

import "context"

// Model answers requests. Implementations are safe for concurrent use.
type Model interface {
	// Stream sends req and reports the reply's pieces to emit as they arrive.
	// A failure is an *Error, or ctx's error. With a failure the Reply holds
	// whatever had arrived, and its calls must not be run.
	Stream(ctx context.Context, req Request, emit func(Delta)) (Reply, error)

	// Info may read the catalogue or ask the server, so keep it off the path
	// to the first request. It never fails: what is unknown is zero.
	Info(ctx context.Context) Info
}

// Info describes a model.
type Info struct {
	Provider      string
	Name          string
	ContextWindow int    // tokens, prompt and output together
	Price         *Price // nil for local and unpriced models
}

// Price is in US dollars per million tokens.
type Price struct {
	Input, Output, CacheRead, CacheWrite float64
}

// Request is one call to a model. Equal requests are encoded to equal bytes,
// and a request whose messages extend another's extends its encoding too.
type Request struct {
	System   string
	Tools    []ToolSpec
	Messages []*Message
	CacheKey string // the same for all requests of one conversation
}

// Reply is a finished answer.
type Reply struct {
	Message *Message
	Finish  Finish
	Usage   Usage
	Model   string // "provider/name" of the model that answered
}

// Finish says why the model stopped.
type Finish string

// The reasons for stopping. Calls are run whatever the reason says.
const (
	FinishStop      Finish = "stop"
	FinishLength    Finish = "length"    // cut off by the output cap or the window
	FinishFiltered  Finish = "filtered"  // refused or blocked by the provider
	FinishMalformed Finish = "malformed" // the provider discarded a broken tool call
)

// Usage counts tokens the same way for every provider.
type Usage struct {
	Input      int     `json:"input_tokens"`  // the whole prompt, cached parts included
	Output     int     `json:"output_tokens"` // reasoning included
	CacheRead  int     `json:"cache_read_tokens"`
	CacheWrite int     `json:"cache_write_tokens"`
	Reasoning  int     `json:"reasoning_tokens"`
	CostUSD    float64 `json:"cost_usd"` // as billed if the provider says, else from Price
}

// Add adds other to u.
func (u *Usage) Add(other Usage) {
	u.Input += other.Input
	u.Output += other.Output
	u.CacheRead += other.CacheRead
	u.CacheWrite += other.CacheWrite
	u.Reasoning += other.Reasoning
	u.CostUSD += other.CostUSD
}

// Delta is a piece of a reply, or news about getting one. It is shown, never stored.
type Delta struct {
	Kind DeltaKind
	Text string
}

// DeltaKind tells deltas apart.
type DeltaKind int

// The kinds of delta.
const (
	DeltaText      DeltaKind = iota
	DeltaReasoning           // visible reasoning
	DeltaNotice              // a sentence for the user: a long wait, a fallback, a hint
	DeltaRestart             // the text so far is void, and another attempt follows
	DeltaProgress            // a line on what a subagent is doing, which a surface may drop
)
