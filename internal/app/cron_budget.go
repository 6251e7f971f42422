package app

import (
	"context"
	"fmt"

	"github.com/assay-agent/assay/internal/llm"
)

// unattendedRoom is what jobs and board tasks may still spend today: dollars on
// models with a price, and tokens on the others. With nothing left it is an error.
func (a *App) unattendedRoom() (Cost, error) {
	spent, err := a.Store.SpentUnattendedToday()
	if err != nil {
		return Cost{}, err
	}
	limit := a.Config.Cron
	room := Cost{USD: max(limit.DailyUSD-spent.USD, 0), Tokens: max(limit.DailyTokens-spent.Unpriced, 0)}
	switch {
	case room.USD == 0 && (spent.USD > 0 || room.Tokens == 0 && spent.Unpriced == 0):
		return Cost{}, a.dailyLimit(true)
	case room.Tokens == 0 && spent.Unpriced > 0:
		return Cost{}, a.dailyLimit(false)
	}
	return room, nil
}

// mayAsk is unattendedRoom for one model, so that a limit of 0 lets no request through.
func (a *App) mayAsk(ctx context.Context, model llm.Model) error {
	room, err := a.unattendedRoom()
	if err != nil || room.USD > 0 && room.Tokens > 0 {
		return err
	}
	if priced := model.Info(ctx).Price != nil; priced == (room.USD == 0) {
		return a.dailyLimit(priced)
	}
	return nil
}

func (a *App) dailyLimit(priced bool) error {
	key, amount := "cron.daily_tokens", fmt.Sprintf("%d tokens", a.Config.Cron.DailyTokens)
	if priced {
		key, amount = "cron.daily_usd", fmt.Sprintf("$%.2f", a.Config.Cron.DailyUSD)
	}
	return &Problem{
		Cause:  fmt.Sprintf("jobs and board tasks have reached their daily limit of %s (%s)", amount, key),
		Advice: "They go on tomorrow. To allow more: assay config set " + key + " AMOUNT",
	}
}
