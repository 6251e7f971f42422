package evolve

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/llm"
)

// purse keeps a run within its money. Each request first sets aside the most that it
// could cost, so neither a long reply nor many requests at once can pass the limit.
type purse struct {
	charge func(usd, held float64) error

	mu       sync.Mutex
	settled  sync.Cond
	limit    float64
	spent    float64
	held     float64
	inFlight int
}

func newPurse(spent float64, charge func(usd, held float64) error) *purse {
	p := &purse{spent: spent, charge: charge}
	p.settled.L = &p.mu
	return p
}

func (p *purse) allow(usd float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.limit = usd
}

func (p *purse) left() replay.Cost {
	p.mu.Lock()
	defer p.mu.Unlock()
	return replay.Cost{Tokens: math.MaxInt, USD: p.limit - p.spent}
}

// deduct counts what a worker has spent.
func (p *purse) deduct(usd float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spent += usd
}

// hold waits while other requests may still give back enough.
func (p *purse) hold(usd float64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.spent+p.held+usd > p.limit {
		if p.inFlight == 0 {
			return false
		}
		p.settled.Wait()
	}
	p.held, p.inFlight = p.held+usd, p.inFlight+1
	return true
}

func (p *purse) settle(usd, held float64) error {
	p.mu.Lock()
	p.spent, p.held, p.inFlight = p.spent+usd, p.held-held, p.inFlight-1
	p.mu.Unlock()
	p.settled.Broadcast()
	if usd == 0 {
		return nil
	}
	return p.charge(usd, held)
}

// Model is a model with the cap on its replies, which a priced one must have.
type Model struct {
	llm.Model
	MaxOutput int
}

// paying is a model whose requests come out of a purse.
type paying struct {
	Model
	purse *purse
}

func (m paying) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	most := replay.Dearest(request, m.Info(ctx).Price, m.MaxOutput)
	if !m.purse.hold(most) {
		return llm.Reply{}, replay.ErrBudget
	}
	reply, err := m.Model.Stream(ctx, request, emit)
	if usage := &reply.Usage; err == nil && usage.Input+usage.Output == 0 { // a server that counts nothing is not free
		usage.CostUSD = max(usage.CostUSD, most)
	}
	if unrecorded := m.purse.settle(reply.Usage.CostUSD, most); unrecorded != nil {
		err = errors.Join(err, unrecorded)
	}
	return reply, err
}
