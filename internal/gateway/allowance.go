package gateway

import (
	"time"

	"github.com/assay-agent/assay/internal/gateway/post"
	"github.com/assay-agent/assay/internal/llm"
)

// guestSpending is what all guests together have used on one day.
type guestSpending struct {
	Day    string  `json:"day"`
	USD    float64 `json:"usd"`
	Tokens int     `json:"tokens"` // of models with no price
}

func (g *gateway) guestSpending() post.Slot[guestSpending] {
	return post.SlotOf[guestSpending](g.store, "guest spending")
}

func today() string { return time.Now().Format(time.DateOnly) }

func (x *exchange) checkAllowance() error {
	if x.isOwner() {
		return nil
	}
	spent, err := x.g.guestSpending().Get()
	if spent.Day != today() {
		spent = guestSpending{}
	}
	if limits := x.app.Config.Gateway; err == nil && (spent.USD >= limits.GuestDailyUSD || spent.Tokens >= limits.GuestDailyTokens) {
		return refusal("Guests have used up today's allowance, which is gateway.guest_daily_usd or gateway.guest_daily_tokens. Please come back tomorrow.")
	}
	return err
}

func (x *exchange) spend(usage llm.Usage) error {
	return x.g.guestSpending().Change(func(spent *guestSpending) {
		if spent.Day != today() {
			*spent = guestSpending{Day: today()}
		}
		if spent.USD += usage.CostUSD; usage.CostUSD == 0 {
			spent.Tokens += usage.Input + usage.Output
		}
	})
}
