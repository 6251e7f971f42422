package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/work/board"
)

const (
	dispatcherName = "dispatcher " // and its process id, in a claim
	taskLease      = 15 * time.Minute
)

// start claims a task and sets a worker on it. A task that cannot be had just now is no error.
func (d *dispatcher) start(ctx context.Context, due board.Task) error {
	running, err := d.Running()
	if err != nil || slices.ContainsFunc(running, func(other board.Task) bool { return sharesFolder(due, other) }) {
		return err
	}
	worker, closeProfile := d.assignee(ctx, due)
	if worker == nil {
		return nil
	}
	if due.Remote && !d.canSend(ctx, worker, due) {
		closeProfile()
		return nil
	}
	task, unlock, err := d.claim(due)
	if unlock == nil {
		closeProfile()
		return err
	}
	delete(d.skipped, task.ID)
	d.news(fmt.Sprintf("%s starts, as run %d of %s: %s", task.ID, task.Runs, task.Assignee, text.Line(task.Title, 100)))
	d.busy++
	go func() {
		run := d.work(ctx, &Board{d.Store, worker}, task)
		unlock()
		if d.learnAll || worker.Home.Dir != d.app.Home.Dir {
			d.learning.Lock()
			worker.AfterAnswer(ctx, d.news, d.news)
			d.learning.Unlock()
		}
		closeProfile()
		d.ended <- run
	}()
	return nil
}

// sharesFolder is true of tasks whose changes and checks would get mixed up if they ran at once.
func sharesFolder(a, b board.Task) bool {
	return a.Workspace == board.Dir && b.Workspace == board.Dir && a.Path == b.Path
}

// claim returns no unlock if somebody else has taken or changed the task since it was due.
func (d *dispatcher) claim(due board.Task) (task board.Task, unlock func(), err error) {
	if unlock, err = d.lockTask(due); err == nil {
		if task, err = d.ClaimDue(due, fmt.Sprint(dispatcherName, os.Getpid()), taskLease); err == nil {
			return task, unlock, nil
		}
		unlock()
	}
	if _, refused := errors.AsType[*board.Error](err); refused || errors.Is(err, journal.ErrClaimed) {
		err = nil
	}
	return task, nil, err
}

// work runs a claimed task and records how that ended.
func (d *dispatcher) work(ctx context.Context, b *Board, task board.Task) TaskRun {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go b.keepClaim(ctx, task, stop)
	var outcome TaskOutcome
	if task.Remote {
		outcome = b.attemptElsewhere(ctx, task, d.news)
	} else {
		outcome = b.attempt(ctx, task)
	}
	ended, err := b.Record(context.WithoutCancel(ctx), task, outcome)
	if err != nil {
		outcome.Ending, outcome.Text = board.Stopped, "Its outcome was not recorded: "+err.Error()
		if ended, err = b.Get(task.ID); err != nil {
			ended = task
		}
	}
	d.news(fmt.Sprintf("%s is %s: %s", task.ID, ended.Status, text.Line(cmp.Or(ended.Reason, outcome.Text), 300)))
	return TaskRun{ended, outcome}
}

// keepClaim renews a lease, and stops the run once the user has taken the task away.
func (b *Board) keepClaim(ctx context.Context, task board.Task, stop func(error)) {
	beat := time.NewTicker(boardPoll)
	defer beat.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-beat.C:
		}
		if lost, ok := errors.AsType[*board.Error](b.Renew(task.ID, task.Runs, taskLease)); ok {
			stop(lost)
		}
	}
}

func (b *Board) attempt(ctx context.Context, task board.Task) TaskOutcome {
	heard, err := b.LastEvent()
	if err != nil {
		return b.app.unstarted(ctx, err)
	}
	order, err := b.Order(task)
	if err != nil {
		return b.app.unstarted(ctx, err)
	}
	folder, err := b.Workspace(ctx, task)
	if err != nil {
		return b.app.unstarted(ctx, err)
	}
	outcome := b.app.runTask(ctx, order, folder, foreman{
		begun: func(conversation string, before *journal.Check) error {
			return b.Begin(task.ID, task.Runs, conversation, before)
		},
		steering: func() (said []string) {
			events, _ := b.EventsAfter(heard) // they are asked for again at the next step
			for _, event := range events {
				if heard = event.Seq; event.Task == task.ID && event.Kind == board.KindComment && event.Author == BoardUser {
					said = append(said, event.Text)
				}
			}
			return said
		},
	})
	if files, _ := os.ReadDir(folder); outcome.Ending == board.Finished && task.Workspace != board.Dir && len(files) > 0 {
		outcome.Text += "\nIts files are in " + folder
		if task.Workspace == board.Worktree {
			outcome.Text += ", on the branch " + branchOf(task)
		}
	}
	return outcome
}

// tellChat reports a task's end to the chat in which it was asked for.
func (b *Board) tellChat(task board.Task) error {
	asker, release, err := b.app.openProfile(task.Chat.Profile)
	if err != nil {
		return err
	}
	defer release()
	delivery := Delivery{
		Key: fmt.Sprintf("task/%s/%d", task.ID, task.Runs), Targets: []string{task.Chat.Place}, Source: "the board task " + task.ID,
		Text:   fmt.Sprintf("The task %s is %s: %s\n\n%s", task.ID, task.Status, task.Title, cmp.Or(task.Reason, task.Result)),
		Folder: b.placeOf(task),
	}
	if task.Assignee == task.Chat.Profile {
		delivery.Conversation = task.Conversation
	}
	if err := asker.Deliver(delivery); err != nil {
		return err
	}
	return b.Told(task.ID, task.Runs)
}
