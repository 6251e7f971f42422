package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/guard/policy"
	"github.com/assay-agent/assay/internal/learn/evolve"
	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/learn/scratch"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/work/fleet"
	"github.com/assay-agent/assay/internal/work/parcel"
)

const maxVetted = 10_000

// WorkerOptions shape a worker.
type WorkerOptions struct {
	Name  string
	Slots int
}

// hand does the jobs of other homes with this one's model and sandbox.
type hand struct {
	*App
	plain  llm.Model
	capped evolve.Model

	mu     sync.Mutex
	vetted map[[sha256.Size]byte]bool // the cases that are fit here
}

// ServeJobs takes jobs from the database until ctx ends. It first makes sure that it can do one.
func (a *App) ServeJobs(ctx context.Context, options WorkerOptions, tell func(string)) error {
	if options.Slots < 1 || options.Slots > maxLanes {
		return Usagef("", "--slots must be from 1 to %d, not %d", maxLanes, options.Slots)
	}
	database, err := a.openFleet(ctx)
	if err != nil {
		return err
	}
	defer database.Close()
	h := &hand{App: a, vetted: map[[sha256.Size]byte]bool{}}
	if h.plain, err = a.soleModel(); err != nil {
		return err
	}
	if h.capped, err = a.evolveModel(ctx, Assignment{"model", a.Config.Model}); err != nil {
		return err
	}
	space, err := h.emptyCopy(ctx)
	if err == nil {
		_, err = space.Helper(ctx)
		space.Close()
	}
	if err != nil {
		return &Problem{Cause: "this machine cannot be a worker: " + err.Error(), Advice: "`assay doctor` shows what its sandbox lacks."}
	}
	host, _ := os.Hostname()
	server := fleet.Server{
		Worker:   RemoteWorker{Name: cmp.Or(text.Printable(text.Line(options.Name, 80)), fmt.Sprintf("%s:%d", host, os.Getpid())), Model: a.Ledger().Model, Slots: options.Slots},
		Database: database, Mask: a.Home.secrets.Text, Tell: inTurn(&sync.Mutex{}, tell),
		Handlers: map[string]fleet.Handler{replay.JobKind: h.playRound, taskJobKind: h.doTask},
	}
	return server.Serve(ctx)
}

// emptyCopy is a folder that a later run removes if this one is killed.
func (a *App) emptyCopy(ctx context.Context) (*scratch.Copy, error) {
	return a.scratchMaker().New(ctx, parcel.Tree{}.Walk, "")
}

// meter holds a job to its budget.
func (h *hand) meter(ctx context.Context, terms replay.Terms, budget parcel.Cost, spend func(parcel.Cost)) (*replay.Meter, error) {
	meter := &replay.Meter{Model: h.plain, Budget: Cost(budget), Paid: func(total Cost) { spend(parcel.Cost(total)) }}
	if terms.Strict {
		meter.Model, meter.ReplyCap = h.capped.Model, h.capped.MaxOutput
	}
	if terms.Priced && meter.Info(ctx).Price == nil {
		return nil, errors.New("its budget is in dollars, and the price of the model is unknown there; set model.input_price and model.output_price")
	}
	return meter, nil
}

// stageFor is this home's stage, with the limits and rules of another's.
func (h *hand) stageFor(job replay.Job) replay.Stage {
	guest := *h.App
	guest.Config.Agent.MaxSteps, guest.Config.Terminal.Timeout = job.Steps, job.CommandSeconds
	stage := guest.stage()
	stage.Maker.Name = job.Folder
	stage.Agent = func(helper *sandbox.Helper) *agent.Agent {
		fresh := guest.replayAgent(helper)
		theirs := policy.Denials{Rules: func(context.Context) ([]policy.Rule, error) { return job.Deny, nil }}
		fresh.Door.Guards = slices.Insert(fresh.Door.Guards, 0, tool.Guard(theirs))
		return fresh
	}
	return stage
}

func (h *hand) playRound(ctx context.Context, packed parcel.Job, spend func(parcel.Cost)) (none parcel.Result, err error) {
	var job replay.Job
	if err := json.Unmarshal(packed.Body, &job); err != nil {
		return none, fmt.Errorf("it is damaged: %w", err)
	}
	meter, err := h.meter(ctx, job.Terms, packed.Budget, spend)
	if err != nil {
		return none, err
	}
	// The skills lie in the home, so that no side and no check can read another's.
	skills, remove, err := h.jobFolder()
	if err != nil {
		return none, err
	}
	defer remove()
	stage, identity := h.stageFor(job), job.Identity()
	round, err := stage.Unpack(ctx, job, skills)
	if err != nil {
		return none, err
	}
	h.mu.Lock()
	round.Vetted = h.vetted[identity]
	h.mu.Unlock()
	score, err := stage.Play(ctx, meter, round)
	if err = cmp.Or(err, h.unfit(score.Fault, score.Failure)); err != nil {
		return none, err
	}
	h.mu.Lock()
	if h.vetted[identity] = score.Unfit == ""; len(h.vetted) > maxVetted {
		clear(h.vetted)
	}
	h.mu.Unlock()
	score.Held = meter.Held()
	result, err := stage.Answer(score)
	result.Body = h.Home.secrets.JSON(result.Body)
	return result, err
}

// unfit stops a worker that would otherwise fail every job, and so take most of them.
func (h *hand) unfit(fault llm.ErrorKind, failure string) error {
	if failure != "" && (fault == llm.ErrAuth || fault == llm.ErrQuota) {
		return fmt.Errorf("%w: %s", fleet.ErrUnfit, failure)
	}
	return nil
}

// jobFolder makes a folder in the home for one job, and removes those of jobs that were killed.
func (h *hand) jobFolder() (dir string, remove func(), err error) {
	parent := h.Home.join("cache", "jobs")
	left, _ := os.ReadDir(parent)
	for _, entry := range left {
		if release, err := h.Store.Claim(entry.Name()); err == nil {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
			release()
		}
	}
	name := "job-" + rand.Text()
	release, err := h.Store.Claim(name)
	if err != nil {
		return "", nil, err
	}
	dir = filepath.Join(parent, name)
	return dir, func() { _ = os.RemoveAll(dir); release() }, nil
}
