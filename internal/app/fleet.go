package app

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/secret"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/work/fleet"
)

// DatabasePassword names the variable or secret that holds the password for work.database_url.
const DatabasePassword = "ASSAY_DATABASE_PASSWORD"

const (
	maxLanes = 64

	// musterTime lets workers that were started just now report.
	musterTime = 3 * time.Second
)

// RemoteWorker is a process that takes jobs.
type RemoteWorker = fleet.Worker

func (a *App) hasFleet() bool { return a.Config.Work.DatabaseURL != "" }

// openFleet connects to the database. Close it after use.
func (a *App) openFleet(ctx context.Context) (*fleet.Database, error) {
	if !a.hasFleet() {
		return nil, Usagef("Run `assay config set work.database_url postgres://USER@HOST/NAME` here and on the machine that sends the jobs, and `assay secrets set "+DatabasePassword+"`.",
			"no database is set up for work on several machines")
	}
	secrets, address := a.Home.secrets, a.Config.Work.DatabaseURL
	err := a.Home.unlock()
	if name := a.Config.Work.DatabaseSecret(); name != "" && err == nil {
		if address, err = secrets.Lookup(ctx, name); errors.Is(err, secret.ErrNotFound) {
			err = Usagef("Export it, or run `assay secrets set "+name+"`.", "work.database_url names %s, which is neither a variable nor a secret", name)
		}
	}
	if err != nil {
		return nil, err
	}
	password, err := secrets.Lookup(ctx, DatabasePassword)
	if err != nil && !errors.Is(err, secret.ErrNotFound) {
		return nil, err
	}
	if parsed, err := url.Parse(address); err == nil {
		inUser, _ := parsed.User.Password()
		for _, written := range []string{inUser, parsed.Query().Get("password")} {
			if !redact.Ordinary(written) {
				secrets.Remember(DatabasePassword, written)
			}
		}
	}
	return fleet.Open(ctx, address, password)
}

// Workers lists the workers that are alive.
func (a *App) Workers(ctx context.Context) ([]RemoteWorker, error) {
	database, err := a.openFleet(ctx)
	if err != nil {
		return nil, err
	}
	defer database.Close()
	return database.Workers(ctx, "")
}

// sender says each thing once, and from one goroutine at a time.
func (a *App) sender(database *fleet.Database, tell func(string)) fleet.Sender {
	var mu sync.Mutex
	told := map[string]bool{}
	return fleet.Sender{Database: database, Store: a.Store, Tell: func(news string) {
		mu.Lock()
		defer mu.Unlock()
		if !told[news] {
			told[news] = true
			tell(a.Home.secrets.Text(news))
		}
	}}
}

// muster finds the workers that have a model, or with "" any. With none it says why, and the crew is nil. Dismiss it after use.
func (a *App) muster(ctx context.Context, model string, terms replay.Terms, tell func(string)) (crew *replay.Crew, dismiss func()) {
	if !a.hasFleet() {
		return nil, func() {}
	}
	database, err := a.openFleet(ctx)
	if err == nil {
		if crew, err = a.crewOf(ctx, a.sender(database, tell), model, terms); err == nil {
			return crew, database.Close
		}
		database.Close()
	}
	if cause, _, _ := strings.Cut(err.Error(), "\n"); ctx.Err() == nil {
		tell(a.Home.secrets.Text("This runs on this machine alone, because " + cause + "."))
	}
	return nil, func() {}
}

// awaitWorkers returns the workers that have a model, or with "" any. None is an error.
func awaitWorkers(ctx context.Context, database *fleet.Database, model string) ([]RemoteWorker, error) {
	workers, err := database.Workers(ctx, model)
	for began := time.Now(); err == nil && len(workers) == 0 && time.Since(began) < musterTime; {
		time.Sleep(musterTime / 15)
		workers, err = database.Workers(ctx, model)
	}
	switch {
	case err != nil || len(workers) > 0:
		return workers, err
	case model != "":
		return nil, fmt.Errorf("no worker with the model %s is alive at %s, and scores from two models cannot be compared", model, database.Name)
	}
	return nil, fmt.Errorf("no worker is alive at %s; `assay worker` starts one", database.Name)
}

func (a *App) crewOf(ctx context.Context, sender fleet.Sender, model string, terms replay.Terms) (*replay.Crew, error) {
	workers, err := awaitWorkers(ctx, sender.Database, model)
	if err != nil {
		return nil, err
	}
	crew := &replay.Crew{Courier: sender, Model: model, Terms: terms, Tell: sender.Tell}
	crew.Terms.Steps, crew.Terms.CommandSeconds = a.Config.Agent.MaxSteps, a.Config.Terminal.Timeout
	if crew.Terms.Deny, err = a.denyRules(ctx); err != nil {
		return nil, err
	}
	var models []string
	for _, worker := range workers {
		crew.Lanes, models = min(crew.Lanes+max(worker.Slots, 1), maxLanes), append(models, text.Printable(text.Line(worker.Model, 80)))
	}
	slices.Sort(models)
	sender.Tell(fmt.Sprintf("This goes to %s, with %s.", text.Count(len(workers), "worker"), strings.Join(slices.Compact(models), " and ")))
	return crew, sender.Sweep(ctx)
}

// inTurn lets several goroutines report to a surface that expects one.
func inTurn[T any](mu *sync.Mutex, report func(T)) func(T) {
	return func(item T) {
		mu.Lock()
		defer mu.Unlock()
		report(item)
	}
}
