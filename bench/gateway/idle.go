package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/assay-agent/assay/bench/stage"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/learn/replay"
)

const fewJobs = 3

// idleResult is one gateway at rest, before any message and after one that ran a command.
type idleResult struct {
	name          string
	before, after usage
}

// measureIdle watches both gateways at once. Assay's result is the first.
func (b bench) measureIdle(ctx context.Context) ([]idleResult, error) {
	fmt.Fprintln(os.Stderr, "watching the idle gateways")
	all := make([]idleResult, 2)
	installs := []func() (*gateway, error){b.installAssay, b.installHermes}
	return all, replay.InParallel(2, 2, func(i int) error {
		g, err := installs[i]()
		if err == nil {
			all[i], err = b.watch(ctx, g)
		}
		return err
	})
}

func (b bench) watch(ctx context.Context, g *gateway) (r idleResult, err error) {
	ask := g.command(ctx, "version")
	ask.Env = append(ask.Env, "HTTPS_PROXY="+b.model) // which refuses Hermes's look for an update
	version, err := stage.Version(ask)
	if r.name = strings.TrimSpace(g.name + " " + version); err != nil {
		return r, err
	}
	for i := range fewJobs {
		if out, err := g.command(ctx, "cron", "create", "--name", fmt.Sprint("job-", i), "every 24h", "Summarise the day.").CombinedOutput(); err != nil {
			return r, fmt.Errorf("%s cannot make a job: %w\n%s", g.name, err, out)
		}
	}
	room, err := g.telegram.NewRoom(chattest.Private)
	if err != nil {
		return r, err
	}
	g.variables = append(g.variables, "TELEGRAM_ALLOWED_USERS="+room.User)
	defer func() { g.stop() }()
	if err := g.start(ctx); err != nil {
		return r, err
	}
	if r.before, err = g.rest(ctx, b.window); err != nil {
		return r, err
	}
	if err := g.ask(ctx, room, command(1)); err != nil {
		return r, err
	}
	r.after, err = g.rest(ctx, b.window)
	return r, err
}
