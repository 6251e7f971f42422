package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/learn/scratch"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/work/board"
	"github.com/assay-agent/assay/internal/work/fleet"
	"github.com/assay-agent/assay/internal/work/parcel"
)

const taskJobKind = "task"

// taskJob is a board task with all that another machine needs. Its budget is dollars for a model with a price, and tokens for another.
type taskJob struct {
	replay.Terms
	Order      TaskOrder           `json:"order"`
	MaxUSD     float64             `json:"max_usd,omitempty"`
	Directives []journal.Directive `json:"directives,omitempty"`
	Skills     []parcel.Tree       `json:"skills,omitempty"`
	Folder     string              `json:"folder,omitempty"` // its name alone
	Files      parcel.Tree         `json:"files,omitempty"`  // unless the task has a git URL
}

// taskAnswer is what a worker made of a taskJob.
type taskAnswer struct {
	Outcome TaskOutcome    `json:"outcome"`
	Changes parcel.Changes `json:"changes"`
	Omitted []string       `json:"omitted,omitempty"` // changed files that cannot travel
	Commit  string         `json:"commit,omitempty"`
}

// vetRemote checks a task's wish to run elsewhere.
func (b *Board) vetRemote(spec *board.Spec) error {
	if spec.Remote = spec.Remote || spec.Git != ""; spec.Git == "" {
		return nil
	}
	if spec.Workspace != "" && spec.Workspace != board.Scratch {
		return Usagef("Leave out one of --git and --workspace.", "a task with a git URL has no folder on this machine")
	}
	if _, err := parcel.Repository(spec.Git); err != nil {
		return Usagef("", "--git: %v", err)
	}
	return b.app.Home.refuseFoundKeys("the git URL", spec.Git)
}

// canSend reports whether a task that is to run elsewhere can now. If not it says why, and the task stays ready.
func (d *dispatcher) canSend(ctx context.Context, profile *App, task board.Task) bool {
	_, arrived, err := (&Board{d.Store, profile}).unrecorded(task)
	if arrived {
		return true
	}
	out, unread := profile.errandsOf(task.ID)
	// An obstacle is met once in a round. A job that is out may have finished, and then it needs no worker.
	need := fmt.Sprintf("%s, to send: %t", task.Assignee, len(out) == 0)
	if err = cmp.Or(err, unread, d.unable[need]); err == nil {
		var database *fleet.Database
		if database, err = profile.openFleet(ctx); err == nil {
			defer database.Close()
			if len(out) == 0 {
				_, err = awaitWorkers(ctx, database, "")
			}
		}
		d.unable[need] = err
	}
	if err != nil {
		d.skip(task, err.Error())
	}
	return err == nil
}

// digestOf is the same for as long as a task asks for the same.
func digestOf(task board.Task) string {
	task.Priority, task.Tenant, task.MaxRetries = 0, "", 0
	encoded, _ := json.Marshal(task.Spec) // it was decoded from JSON
	return fmt.Sprintf("%.12x", sha256.Sum256(encoded))
}

func (a *App) errandsOf(task string) ([]*journal.RemoteResult, error) {
	marks, err := a.Store.Awaited()
	return slices.DeleteFunc(marks, func(mark *journal.RemoteResult) bool { return mark.Awaited.Task != task }), err
}

// attemptElsewhere has a worker do a claimed task, or takes up the job of a dispatcher that has gone. What cannot travel runs here.
func (b *Board) attemptElsewhere(ctx context.Context, task board.Task, news func(string)) TaskOutcome {
	outcome, err := b.send(ctx, task, news)
	switch {
	case errors.Is(err, parcel.ErrStays) && task.Git == "":
		why := b.app.Home.secrets.Text(fmt.Sprintf("runs on this machine, because %v.", err))
		news(task.ID + " " + why)
		outcome = b.attempt(ctx, task)
		outcome.Text += "\nIt " + why
		return outcome
	case err == nil && outcome.Report.Conversation != "":
		err = b.Begin(task.ID, task.Runs, outcome.Report.Conversation, nil)
	}
	if err != nil {
		if outcome = b.app.unstarted(ctx, err); errors.Is(err, fleet.ErrAway) {
			outcome.Ending = board.Stopped
		}
	}
	return outcome
}

func (b *Board) send(ctx context.Context, task board.Task, news func(string)) (outcome TaskOutcome, err error) {
	if outcome, arrived, err := b.unrecorded(task); arrived || err != nil {
		return outcome, err
	}
	database, err := b.app.openFleet(ctx)
	if err != nil {
		return outcome, fmt.Errorf("%w\n%w", err, fleet.ErrAway)
	}
	defer database.Close()
	sender := b.app.sender(database, news)
	record := func(errand journal.Errand, result *parcel.Result) (_ []journal.Body, err error) {
		outcome = b.receive(ctx, task, errand, result, true)
		result.Note, err = b.note(outcome)
		return nil, err
	}
	out, err := b.app.errandsOf(task.ID)
	at := slices.IndexFunc(out, func(mark *journal.RemoteResult) bool { return mark.Awaited.Digest == digestOf(task) })
	var result parcel.Result
	if at >= 0 {
		result, err = sender.Resume(ctx, out[at], record)
	} else if err == nil {
		var order parcel.Order
		if order, err = b.pack(ctx, task, news); err == nil {
			result, err = sender.Send(ctx, order, record)
		}
	}
	if _, takenAway := errors.AsType[*board.Error](context.Cause(ctx)); takenAway {
		out, _ = b.app.errandsOf(task.ID) // what is not recalled now is recalled later
		_ = b.recall(context.WithoutCancel(ctx), sender, out)
	}
	if err == nil && outcome.Ending == "" { // it was never sent
		outcome = refusedTask(result.Refusal)
	}
	return outcome, err
}

func (b *Board) pack(ctx context.Context, task board.Task, news func(string)) (order parcel.Order, err error) {
	a := b.app
	room, err := a.unattendedRoom()
	if err != nil {
		return order, err
	}
	job := taskJob{Terms: replay.Terms{Steps: a.Config.Agent.MaxSteps, CommandSeconds: a.Config.Terminal.Timeout}, MaxUSD: a.Config.Agent.MaxUSD}
	if job.Order, err = b.Order(task); err != nil {
		return order, err
	}
	job.Order.Task.Path, job.Order.Task.Chat, job.Order.Task.Claim = "", board.Chat{}, nil
	if task.MaxSeconds == 0 {
		job.Order.Task.MaxSeconds = int(a.Config.Agent.MaxMinutes * 60)
	}
	rules, err := a.Directives().List()
	for _, rule := range rules {
		job.Directives = append(job.Directives, journal.Directive{Text: rule.Text, Deny: rule.Deny})
	}
	packer := &parcel.Packer{Maker: a.scratchMaker()}
	if err == nil && task.Git == "" {
		job.Files, err = b.packFolder(ctx, packer, task)
		job.Folder = filepath.Base(packer.Origin)
	}
	for i := 0; i < len(task.Skills) && err == nil; i++ {
		s, err := a.Skill(ctx, task.Skills[i])
		if err != nil {
			return order, err
		}
		job.Skills = append(job.Skills, nil)
		if job.Skills[i], err = packer.Skill(ctx, s); err != nil {
			return order, err
		}
	}
	if err != nil {
		return order, err
	}
	words := job
	words.Files, words.Skills = nil, nil
	encoded, err := json.Marshal(words)
	if err == nil && string(a.Home.secrets.JSON(encoded)) != string(encoded) {
		err = parcel.Staysf("its text, a comment or a directive holds a secret")
	}
	if err == nil && len(packer.Omitted) > 0 {
		news(task.ID + " goes without the files that hold secrets: " + text.Line(strings.Join(packer.Omitted, ", "), 300))
	}
	// The tasks that are out together must not each spend all that is left.
	share := room.Times(1 / float64(max(a.Config.Agents.BoardWorkers, 1)))
	errand := journal.Errand{Purpose: journal.PurposeTask, Task: task.ID, Run: task.Runs, Digest: digestOf(task)}
	return parcel.Order{Kind: taskJobKind, Body: job, Budget: parcel.Cost(share), Errand: errand}, err
}

func (b *Board) packFolder(ctx context.Context, packer *parcel.Packer, task board.Task) (tree parcel.Tree, err error) {
	if packer.Origin, err = b.Workspace(ctx, task); err != nil {
		return nil, err
	}
	if !sharesFiles(b.app.Config.Terminal) {
		return nil, parcel.Staysf("its folder is on another back end")
	}
	// No sandbox stands between these and a job, or its result.
	guarded := sandbox.DefaultPolicy(os.Getenv)
	for _, path := range slices.Concat(guarded.Unreadable, guarded.ReadOnly, b.app.Home.homes()) {
		if strings.HasPrefix(path, packer.Origin+"/") || isWithin(path, packer.Origin) || isWithin(filepath.Dir(path), packer.Origin) { // it need not exist
			return nil, parcel.Staysf("its folder holds %s, which commands may not touch", path)
		}
	}
	studyAround(ctx, b.app.Home.secrets, packer.Origin)
	snapshots := b.app.snapshots()
	taken, err := snapshots.Take(ctx, packer.Origin)
	if err != nil {
		return nil, parcel.Staysf("%v", err)
	} else if len(taken.Skipped) > 0 {
		return nil, parcel.Staysf("%s is too large, or cannot be read", text.Line(strings.Join(taken.Skipped, ", "), 200))
	}
	return packer.Tree(ctx, scratch.Snapshot(snapshots, taken.ID), nil)
}
