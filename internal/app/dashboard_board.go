package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/work/board"
)

const cardsPerColumn = 100

// BoardView is one board, column by column.
type BoardView struct {
	Board    string        `json:"board"`
	Boards   []string      `json:"boards"`
	Columns  []BoardColumn `json:"columns"`
	Profiles []string      `json:"profiles"`
	Gateway  bool          `json:"gateway"` // is running, and so works on the tasks
}

// BoardColumn holds the first of the tasks of a status.
type BoardColumn struct {
	Status board.Status `json:"status"`
	Total  int          `json:"total"`
	Cards  []Card       `json:"cards"`
}

// Card is a task with the columns that the user may move it to.
type Card struct {
	board.Task
	Moves []board.Status `json:"moves"`
}

func cardOf(task board.Task) Card {
	moves := []board.Status{board.Ready, board.Scheduled, board.Blocked, board.Done, board.Archived}
	return Card{task, slices.DeleteFunc(moves, func(to board.Status) bool {
		return to == task.Status || task.Closed() && to != board.Archived ||
			task.Status == board.Todo && to == board.Ready || task.Status == board.Review && to == board.Scheduled
	})}
}

// withBoard opens the board once, and gives the board's refusals as the user's mistakes.
func withBoard[T any](d *Dashboard, do func(*Board) (T, error)) (result T, err error) {
	d.boardMu.Lock()
	if d.board == nil {
		d.board, err = d.app.OpenBoard()
	}
	b := d.board
	d.boardMu.Unlock()
	if err == nil {
		result, err = do(b)
	}
	if _, refused := errors.AsType[*board.Error](err); refused {
		err = Usagef("", "%v", err)
	}
	return result, err
}

// Board returns the board of a name, or the current one. Looking makes no board.
func (d *Dashboard) Board(name string) (BoardView, error) {
	profiles, err := d.app.Home.ProfileNames()
	if err != nil {
		return BoardView{}, err
	}
	view := BoardView{Board: cmp.Or(name, board.Default), Boards: []string{}, Profiles: profiles, Gateway: d.app.GatewayRunning()}
	var tasks []board.Task
	if _, missing := os.Stat(d.app.Home.board()); !errors.Is(missing, fs.ErrNotExist) {
		tasks, err = withBoard(d, func(b *Board) ([]board.Task, error) {
			boards, err := b.Boards()
			if err != nil {
				return nil, err
			}
			for _, one := range boards {
				if view.Boards = append(view.Boards, one.Name); one.Current && name == "" {
					view.Board = one.Name
				}
			}
			return b.List(board.Filter{Board: view.Board})
		})
	}
	slices.SortStableFunc(tasks, func(a, b board.Task) int { return cmp.Compare(b.CompletedAt, a.CompletedAt) })
	for _, status := range board.Statuses() {
		column := BoardColumn{Status: status, Cards: []Card{}}
		for _, task := range tasks {
			if task.Status != status {
				continue
			}
			if column.Total++; column.Total <= cardsPerColumn {
				task.Body, task.Result, task.Before = "", "", nil
				column.Cards = append(column.Cards, cardOf(task))
			}
		}
		view.Columns = append(view.Columns, column)
	}
	return view, err
}

// TaskStory is a card with all that surrounds it.
type TaskStory struct {
	Task     Card          `json:"task"`
	Parents  []board.Task  `json:"parents"`
	Children []board.Task  `json:"children"`
	Events   []board.Event `json:"events"`
	Profiles []string      `json:"profiles"`
}

// Task tells of one task.
func (d *Dashboard) Task(id string) (TaskStory, error) {
	detail, err := withBoard(d, func(b *Board) (board.Detail, error) { return b.Detail(id) })
	profiles, listing := d.app.Home.ProfileNames()
	return TaskStory{cardOf(detail.Task), listed(detail.Parents), listed(detail.Children), listed(detail.Events), profiles}, cmp.Or(err, listing)
}

// TaskDraft is a new task or, with an ID, a change to one. A change leaves what is nil as it is.
type TaskDraft struct {
	ID       string  `json:"id"`
	Board    string  `json:"board"`
	Triage   bool    `json:"triage"`
	Title    *string `json:"title"`
	Body     *string `json:"body"`
	Assignee *string `json:"assignee"`
	Check    *string `json:"check"`
	Folder   *string `json:"folder"` // "" for a scratch folder
}

func (t TaskDraft) apply(spec *board.Spec) {
	for field, given := range map[*string]*string{&spec.Title: t.Title, &spec.Body: t.Body, &spec.Assignee: t.Assignee, &spec.Check: t.Check, &spec.Path: t.Folder} {
		if given != nil {
			*field = *given
		}
	}
	spec.AgentsCheck = spec.AgentsCheck && t.Check == nil
	if t.Folder != nil && *t.Folder == "" {
		spec.Workspace, spec.Branch = board.Scratch, ""
	} else if t.Folder != nil && spec.Workspace != board.Worktree {
		spec.Workspace = board.Dir
	}
}

// SaveTask adds or edits a task.
func (d *Dashboard) SaveTask(_ context.Context, draft TaskDraft) (Done, error) {
	return withBoard(d, func(b *Board) (Done, error) {
		task := board.Task{Board: draft.Board, CreatedBy: BoardUser, Spec: board.Spec{Workspace: board.Scratch}}
		var err error
		if draft.ID == "" {
			if draft.apply(&task.Spec); draft.Triage {
				task.Status = board.Triage
			}
			task, err = b.Create(task)
		} else if task, err = b.Edit(draft.ID, draft.apply); err == nil && draft.Check != nil {
			err = b.AcceptFiles(task.ID)
		}
		return standingOf(task, b.Doubts(task)), err
	})
}

func standingOf(task board.Task, news []string) Done {
	return Done{Said: fmt.Sprintf("%s is %s: %s", task.ID, task.Status, task.Title), News: news}
}

// TaskAction moves a task to a column, or comments on it.
type TaskAction struct {
	ID   string       `json:"id"`
	To   board.Status `json:"to"`
	Text string       `json:"text"` // the reason, the result or the comment
}

// MoveTask moves a task. The way to Done leads through its check.
func (d *Dashboard) MoveTask(ctx context.Context, act TaskAction) (Done, error) {
	return withBoard(d, func(b *Board) (Done, error) {
		task, err := b.Get(act.ID)
		if err != nil {
			return Done{}, err
		}
		moves := map[board.Status]board.Move{board.Ready: board.Promote, board.Scheduled: board.Schedule, board.Blocked: board.Block, board.Archived: board.Archive}
		switch task.Status {
		case board.Running:
			moves[board.Ready] = board.Reclaim
		case board.Blocked, board.Scheduled:
			moves[board.Ready] = board.Unblock
		}
		if move, known := moves[act.To]; known {
			task, err = b.Move(task.ID, move, BoardUser, act.Text)
		} else if act.To == board.Done {
			task, err = b.Complete(ctx, task.ID, board.Completion{Author: BoardUser, Result: act.Text, Overrule: true})
		} else {
			err = Usagef("Move it to ready, scheduled, blocked, done or archived.", "a task cannot be moved to %q by hand", text.Line(string(act.To), 40))
		}
		return standingOf(task, nil), err
	})
}

// Comment adds to a task's thread.
func (d *Dashboard) Comment(_ context.Context, act TaskAction) (Done, error) {
	return withBoard(d, func(b *Board) (Done, error) {
		_, err := b.Comment(act.ID, BoardUser, act.Text)
		return Done{Said: "Added your comment."}, err
	})
}
