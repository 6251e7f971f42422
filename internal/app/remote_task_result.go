package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/fsutil"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/work/board"
	"github.com/assay-agent/assay/internal/work/fleet"
	"github.com/assay-agent/assay/internal/work/parcel"
)

// taskNote keeps an outcome in the journal. The board is another file, and a kill may come between the two.
type taskNote struct {
	Outcome TaskOutcome `json:"outcome"`
	Heard   int64       `json:"heard"` // the board's last event at the time
}

func (b *Board) note(outcome TaskOutcome) (json.RawMessage, error) {
	heard, err := b.LastEvent()
	if err != nil {
		return nil, err
	}
	return json.Marshal(taskNote{outcome, heard})
}

// unrecorded returns the outcome that reached the journal and never the board, if there is one.
func (b *Board) unrecorded(task board.Task) (outcome TaskOutcome, arrived bool, err error) {
	if task.Runs == 0 {
		return outcome, false, nil
	}
	mark, err := b.app.Store.LastOfTask(task.ID)
	var note taskNote
	if err != nil || mark == nil || mark.Digest != digestOf(task) || json.Unmarshal(mark.Note, &note) != nil {
		return outcome, false, err
	}
	detail, err := b.Detail(task.ID)
	return note.Outcome, err == nil && !slices.ContainsFunc(detail.Events, func(e board.Event) bool {
		return e.Seq > note.Heard && slices.Contains([]board.Ending{"completed", board.Failed, board.Stopped, board.Stuck}, board.Ending(e.Kind))
	}), err
}

func refusedTask(why string) TaskOutcome {
	outcome := TaskOutcome{Ending: board.Failed, Text: "It was not done: " + why + ".", Report: FailureReport(errors.New(why))}
	if why == fleet.NoWorker {
		outcome.Ending = board.Stopped
	}
	return outcome
}

// receive keeps a worker's changes as a patch. If the task is finished and they are wanted, it makes them in its folder too. It is safe to repeat.
func (b *Board) receive(ctx context.Context, task board.Task, errand journal.Errand, result *parcel.Result, wanted bool) TaskOutcome {
	var answer taskAnswer
	if result.Refusal != "" {
		return refusedTask(result.Refusal)
	} else if err := json.Unmarshal(result.Body, &answer); err != nil {
		return refusedTask("the result from " + result.Worker + " is damaged")
	}
	outcome := answer.Outcome
	if outcome.Ending != board.Finished && outcome.Ending != board.Stuck {
		outcome.Ending = board.Failed
	}
	if outcome.Report.Conversation = ""; len(result.Transcripts) > 0 {
		outcome.Report.Conversation = result.Transcripts[0].ID
	}
	lines := []string{text.Clip(outcome.Text, board.MaxText/4), fmt.Sprintf("It ran on %s, with %s.", result.Worker, result.Model)}
	if outcome.Ending == board.Stuck && task.Git == "" { // the worker may have advised a grant
		lines = append(lines, "Your grants and secrets do not reach a worker. To run it here: assay kanban edit "+task.ID+" --remote=false")
	}
	stuck := func(why string) {
		if lines = append(lines, why); outcome.Ending == board.Finished {
			outcome.Ending = board.Stuck
		}
	}
	if len(answer.Omitted) > 0 {
		stuck("These files did not come back, since they hold secrets or are too large: " + text.Line(strings.Join(answer.Omitted, ", "), 500))
	}
	switch patch, err := b.keepPatch(task, errand.Run, answer.Changes); {
	case err != nil:
		stuck("Its changes could not be kept: " + err.Error())
	case patch != "" && task.Git != "":
		lines = append(lines, "Its changes to the commit "+text.Line(answer.Commit, 64)+" are in "+patch+", for `git apply`.")
	case patch != "":
		lines = append(lines, "Its changes are in "+patch+".")
	}
	if green := task.Check == "" || outcome.Check != nil && outcome.Check.Green; wanted && green && outcome.Ending == board.Finished && task.Git == "" {
		folder, err := b.Workspace(context.WithoutCancel(ctx), task)
		if err == nil {
			err = answer.Changes.Apply(folder)
		}
		if err != nil {
			stuck("They could not be made in the task's folder: " + text.Line(err.Error(), 500) + ". Apply the patch, then run `assay kanban complete " + task.ID + "`.")
		} else {
			lines = append(lines, "Its files are in "+folder)
		}
	}
	outcome.Text = b.app.Home.secrets.Text(strings.Join(lines, "\n"))
	return outcome
}

// keepPatch returns the patch's path, or "" if no file changed.
func (b *Board) keepPatch(task board.Task, run int, changes parcel.Changes) (string, error) {
	patch, err := changes.Patch()
	if err != nil || len(patch) == 0 {
		return "", err
	}
	task.Workspace = board.Scratch // so that it lies beside the tasks' own folders
	path := fmt.Sprintf("%s-%d.patch", b.placeOf(task), run)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, fsutil.WriteFile(path, patch, 0o600)
}

// unwanted keeps the errands whose task has been ended, changed or handed to another profile since it was sent.
func (b *Board) unwanted(marks []*journal.RemoteResult) []*journal.RemoteResult {
	return slices.DeleteFunc(marks, func(mark *journal.RemoteResult) bool {
		task, err := b.Get(mark.Awaited.Task)
		if err != nil {
			return !errors.Is(err, board.ErrMistake)
		}
		return (task.Status == board.Ready || task.Status == board.Running) && digestOf(task) == mark.Awaited.Digest
	})
}

// recall stops the jobs of tasks that no longer want them. One that has finished leaves its patch, and a comment.
func (b *Board) recall(ctx context.Context, sender fleet.Sender, marks []*journal.RemoteResult) (err error) {
	for _, mark := range marks {
		task, gone := b.Get(mark.Awaited.Task)
		var late TaskOutcome
		result, failure := sender.Recall(ctx, mark, func(errand journal.Errand, result *parcel.Result) ([]journal.Body, error) {
			if gone == nil {
				late = b.receive(ctx, task, errand, result, false)
			}
			return nil, nil
		})
		if failure == nil && gone == nil && result.Refusal == "" {
			_, failure = b.Comment(task.ID, "assay", "A worker's result came after the task had moved on, and was not used.\n"+late.Text)
		}
		err = errors.Join(err, ownFault(failure))
	}
	return err
}
