package replay

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/assay-agent/assay/internal/llm"
)

const bytesPerToken = 4

// ErrBudget is a Meter's refusal.
var ErrBudget = errors.New("the budget is used up")

// Cost is an amount of model use. USD stays 0 for a model with no price.
type Cost struct {
	Tokens int     `json:"tokens"`
	USD    float64 `json:"usd"`
}

// Plus adds two costs.
func (c Cost) Plus(other Cost) Cost { return Cost{c.Tokens + other.Tokens, c.USD + other.USD} }

// Less takes one cost from another.
func (c Cost) Less(other Cost) Cost { return Cost{c.Tokens - other.Tokens, c.USD - other.USD} }

// Times scales a cost.
func (c Cost) Times(factor float64) Cost {
	return Cost{int(float64(c.Tokens) * factor), c.USD * factor}
}

// Within reports whether neither part of a cost is over a limit.
func (c Cost) Within(limit Cost) bool { return c.Tokens <= limit.Tokens && c.USD <= limit.USD }

// CostOf prices tokens, taking none of them to be cached.
func CostOf(input, output int, price *llm.Price) Cost {
	cost := Cost{Tokens: input + output}
	if price != nil {
		cost.USD = (float64(input)*price.Input + float64(output)*price.Output) / 1e6
	}
	return cost
}

// Dearest is the most dollars that a request can cost, if its reply has a cap.
func Dearest(request llm.Request, price *llm.Price, replyCap int) float64 {
	const framing = 1000 // tokens that a provider adds
	if price == nil {
		return 0
	}
	encoded, _ := json.Marshal(request) // if it cannot be encoded, it cannot be sent
	// No token is shorter than a byte.
	return (float64(len(encoded)+framing)*max(price.Input, price.CacheWrite) + float64(replyCap)*price.Output) / 1e6
}

// Meter is a model that sends no request which would take it over a budget.
// A reply's length is not known in advance, so without a ReplyCap the last one may.
type Meter struct {
	llm.Model
	Budget   Cost
	ReplyCap int // in tokens

	// Wait, if set, may hold each request back.
	Wait func(context.Context) error

	// Paid, if set, is told the total after each request.
	Paid func(Cost)

	mu    sync.Mutex
	spent Cost
	held  float64
}

// Left is what may still be spent.
func (m *Meter) Left() Cost { return m.Budget.Less(m.Spent()) }

// Charge counts what was spent elsewhere.
func (m *Meter) Charge(cost Cost) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spent = m.spent.Plus(cost)
}

// Held is the most dollars that were set aside for one request.
func (m *Meter) Held() float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.held
}

// Spent is what the requests so far have cost.
func (m *Meter) Spent() Cost {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.spent
}

// Stream implements llm.Model.
func (m *Meter) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	return m.Send(ctx, m.Model, request, emit)
}

// Send is Stream for any model, so that several can share the budget.
func (m *Meter) Send(ctx context.Context, model llm.Model, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	if m.Wait != nil {
		if err := m.Wait(ctx); err != nil {
			return llm.Reply{}, err
		}
	}
	expected := CostOf(size(request)/bytesPerToken+1, 0, model.Info(ctx).Price)
	if m.ReplyCap > 0 {
		expected.USD = Dearest(request, model.Info(ctx).Price, m.ReplyCap)
	}
	if !m.reserve(expected) {
		return llm.Reply{}, ErrBudget
	}
	reply, err := model.Stream(ctx, request, emit)
	if usage := &reply.Usage; err == nil && usage.Input+usage.Output == 0 { // a server that counts nothing is not free
		usage.Input, usage.CostUSD = expected.Tokens, max(usage.CostUSD, expected.USD)
	}
	if m.Charge(Cost{reply.Usage.Input + reply.Usage.Output, reply.Usage.CostUSD}.Less(expected)); m.Paid != nil {
		m.Paid(m.Spent())
	}
	return reply, err
}

func (m *Meter) reserve(cost Cost) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	fits := m.spent.Plus(cost).Within(m.Budget)
	if fits {
		m.spent, m.held = m.spent.Plus(cost), max(m.held, cost.USD)
	}
	return fits
}

// size is about the bytes of a request.
func size(request llm.Request) int {
	const framing = 64 // around each message, call and tool
	bytes := len(request.System)
	for _, spec := range request.Tools {
		bytes += framing + len(spec.Name) + len(spec.Description) + len(spec.Schema)
	}
	for _, message := range request.Messages {
		bytes += framing + len(message.Text)
		for _, call := range message.Calls {
			bytes += framing + len(call.Name) + len(call.Args)
		}
	}
	return bytes
}
