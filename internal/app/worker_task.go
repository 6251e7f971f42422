package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/secret/keeper"
	"github.com/assay-agent/assay/internal/snapshot"
	"github.com/assay-agent/assay/internal/work/board"
	"github.com/assay-agent/assay/internal/work/parcel"
)

// watchedModel remembers why its last request failed.
type watchedModel struct {
	llm.Model
	failure error
}

func (m *watchedModel) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (reply llm.Reply, err error) {
	reply, m.failure = m.Model.Stream(ctx, request, emit)
	return reply, m.failure
}

func (h *hand) doTask(ctx context.Context, packed parcel.Job, spend func(parcel.Cost)) (none parcel.Result, err error) {
	var job taskJob
	if err := json.Unmarshal(packed.Body, &job); err != nil {
		return none, fmt.Errorf("it is damaged: %w", err)
	}
	if h.plain.Info(ctx).Price != nil {
		packed.Budget.Tokens = math.MaxInt
	} else if packed.Budget.USD == 0 {
		packed.Budget.USD = math.MaxFloat64
	}
	meter, err := h.meter(ctx, job.Terms, packed.Budget, spend)
	if err != nil {
		return none, err
	}
	dir, remove, err := h.jobFolder()
	if err != nil {
		return none, err
	}
	defer remove()
	model := &watchedModel{Model: meter}
	guest, err := h.openGuest(dir, job, model)
	if err != nil {
		return none, err
	}
	defer guest.Close()
	if err := h.furnish(ctx, guest, &job); err != nil {
		return none, err
	}
	answer, err := h.runGuest(ctx, guest, job)
	switch failure := model.failure; {
	case err != nil || ctx.Err() != nil:
		return none, errors.Join(err, ctx.Err())
	case errors.Is(failure, replay.ErrBudget):
		answer.Outcome.Text = "It used up its share of today's limit for jobs and tasks. Raise cron.daily_usd or cron.daily_tokens."
	case failure != nil:
		if err := h.unfit(llm.KindOf(failure), h.Home.secrets.Text(failure.Error())); err != nil {
			return none, err
		}
	}
	outcome, err := json.Marshal(answer.Outcome)
	if err == nil {
		err = json.Unmarshal(h.Home.secrets.JSON(outcome), &answer.Outcome)
	}
	result := parcel.Result{Transcripts: make([]parcel.Transcript, 1)}
	if err == nil {
		result.Transcripts[0].Entries, err = guest.Store.Parcel(answer.Outcome.Report.Conversation)
	}
	if err == nil {
		result.Body, err = json.Marshal(answer)
	}
	return result, err
}

// openGuest makes a home for one task. It has the worker's model and sandbox, and none of its secrets, grants, memory or history.
func (h *hand) openGuest(dir string, job taskJob, model llm.Model) (*App, error) {
	home := ScratchHome(dir)
	home.root, home.presence = h.Home.Root(), nil // so that commands see nothing of the worker's home either
	home.secrets = keeper.New(home.Vault(), h.Home.secrets.Environment())
	if err := home.ChangeConfig(config.Change{Key: "skills.starter", Value: "false"}); err != nil {
		return nil, err
	}
	guest, err := Open(home)
	if err != nil {
		return nil, err
	}
	guest.StandIn = model
	guest.Store.Mask = func(entry []byte) []byte { return home.secrets.MaskRecord(h.Home.secrets.MaskRecord(entry)) }
	settings := &guest.Config
	settings.Hooks = config.Hooks{All: h.Config.Hooks.All, Scripts: h.Home.scripts()}
	settings.Sandbox.Network, settings.Undo.MaxMB, settings.Memory = h.Config.Sandbox.Network, 0, config.Memory{}
	settings.Agent.MaxSteps, settings.Agent.MaxUSD, settings.Terminal.Timeout = job.Steps, job.MaxUSD, job.CommandSeconds
	settings.Cron.DailyUSD, settings.Cron.DailyTokens = math.MaxFloat64, math.MaxInt // the job's budget rules
	return guest, nil
}

// furnish gives a guest the job's skills, and the directives of both homes.
func (h *hand) furnish(ctx context.Context, guest *App, job *taskJob) error {
	own, err := h.Directives().List()
	for _, rule := range own {
		job.Directives = append(job.Directives, journal.Directive{Text: rule.Text, Deny: rule.Deny})
	}
	for i := 0; i < len(job.Directives) && err == nil; i++ {
		err = guest.Store.AppendToHome(&journal.Directive{Text: job.Directives[i].Text, Deny: job.Directives[i].Deny})
	}
	task := &job.Order.Task
	task.Skills = nil
	for i := 0; i < len(job.Skills) && err == nil; i++ {
		id := fmt.Sprint("given-", i+1)
		_, err = job.Skills[i].UnpackSkill(ctx, h.scratchMaker(), filepath.Join(guest.Home.Skills(), id))
		task.Skills = append(task.Skills, id)
	}
	allowed := []string{"kanban", "terminal", "file", "skills", "todo"}
	if asked := task.Toolsets; asked != nil {
		allowed = slices.DeleteFunc(allowed, func(set string) bool {
			return set != "kanban" && !slices.Contains(asked, set) && (!slices.Contains(asked, "debugging") || set != "terminal" && set != "file")
		})
	}
	task.Toolsets = allowed
	return err
}

func (h *hand) runGuest(ctx context.Context, guest *App, job taskJob) (answer taskAnswer, err error) {
	task := job.Order.Task
	if task.Git != "" {
		if job.Files, answer.Commit, err = parcel.Checkout(ctx, task.Git); err != nil {
			return answer, fmt.Errorf("its repository cannot be had: %w", err)
		}
	}
	maker := h.scratchMaker()
	maker.Name = job.Folder
	space, err := maker.New(ctx, job.Files.Walk, "")
	if err != nil {
		return answer, err
	}
	defer space.Close()
	snapshots := guest.snapshots()
	before, err := snapshots.Take(ctx, space.Dir)
	if err != nil {
		return answer, err
	}
	job.Order.Context = strings.TrimSpace(job.Order.Context + "\n\nThis folder is a fresh copy on another machine, with no git history, secrets or earlier run's changes. What you change in it is sent back.")
	answer.Outcome = guest.RunTask(ctx, job.Order, space.Dir)

	// The work is paid for, so its outcome goes back even if its files cannot.
	packer := &parcel.Packer{Maker: maker, Origin: space.Dir, Spare: true}
	var after snapshot.Snapshot
	if after, err = snapshots.Take(ctx, space.Dir); err == nil {
		start, work := cases.Recorded(snapshots, before.ID, after.ID)
		answer.Changes, _, err = packer.Changed(ctx, start, work)
	}
	if answer.Omitted = slices.Concat(packer.Omitted, after.Skipped); err != nil {
		answer.Changes, answer.Outcome.Ending = parcel.Changes{}, board.Stuck
		answer.Outcome.Text += "\nIts changes could not be sent back: " + err.Error()
	}
	for i, name := range answer.Omitted {
		answer.Omitted[i] = h.Home.secrets.Text(name)
	}
	return answer, nil
}
