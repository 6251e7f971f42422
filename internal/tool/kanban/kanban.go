// Package kanban gives a model the tools to use the board.
package kanban

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/work/board"
)

// Board is an open board.
type Board interface {
	Close() error
	Get(id string) (board.Task, error)
	Detail(id string) (board.Detail, error)
	List(board.Filter) ([]board.Task, error)
	Create(board.Task) (board.Task, error)
	Complete(context.Context, string, board.Completion) (board.Task, error)
	Move(id string, move board.Move, author, reason string) (board.Task, error)
	Comment(id, author, said string) (board.Task, error)
	Link(parent, child, author string) (board.Task, error)
	Notes(board string) ([]board.Note, error)
	Note(board, name string) (board.Note, error)
	SetNote(board string, note board.Note) (board.Note, error)
}

// Desk is the board as one agent reaches it.
type Desk struct {
	Open func() (Board, error)

	// The agent's rights, beyond which no task of its making may go.
	Profile, Folder string
	Toolsets        []string
	Yes             bool // approvals are answered in advance

	Chat  board.Chat // where its tasks report their end
	Shift *Shift     // set if it is a worker

	created int
	asked   string // what the kanban_complete that is about to run needed approval for
}

// Tools returns the kanban_ tools.
func (d *Desk) Tools() []*tool.Tool {
	return []*tool.Tool{
		define(d, "kanban_show", "Read a board task with its comments, runs, parents and children.", d.show),
		define(d, "kanban_list", "List the board's tasks.", d.list),
		define(d, "kanban_create", "Add a task to the board. A worker does it later, in the background, knowing only the task and its parents' results.", d.create),
		define(d, "kanban_comment", "Add to a board task's thread, which its workers read.", d.comment),
		define(d, "kanban_link", "Make a board task wait for another.", d.link),
		define(d, "kanban_note", "List, read or write the notes that all workers of a board share. A write needs the version that you read.", d.note),
		tool.New(tool.Def[completeArgs]{
			Name: "kanban_complete", Keywords: keywords, Run: d.complete,
			Description: "Call a board task done. If it has a check, Assay runs that first.",
			Effects:     d.completeEffects,
		}),
		tool.New(tool.Def[blockArgs]{
			Name: "kanban_block", Keywords: keywords, Run: d.block,
			Description: "Stop a board task until the user unblocks it.",
		}),
		tool.New(tool.Def[taskArgs]{
			Name: "kanban_unblock", Keywords: keywords, Run: onBoard(d, d.unblock),
			Description: "Let a blocked board task run again.",
			Effects: func(args taskArgs) tool.Effects {
				return tool.Effects{Confirm: fmt.Sprintf("lets the blocked task %.40q run", args.TaskID)}
			},
		}),
		tool.New(tool.Def[heartbeatArgs]{
			Name: "kanban_heartbeat", Keywords: keywords, Run: d.heartbeat,
			Description: "Note your progress on the board task that you are working on. Assay keeps the claim alive by itself.",
		}),
	}
}

const keywords = "card queue"

func define[A any](d *Desk, name, description string, do func(Board, A) (string, error)) *tool.Tool {
	return tool.New(tool.Def[A]{Name: name, Description: description, Keywords: keywords, Run: onBoard(d, do)})
}

func onBoard[A any](d *Desk, do func(Board, A) (string, error)) func(context.Context, A) tool.Result {
	return func(_ context.Context, args A) tool.Result {
		return d.with(func(b Board) (string, error) { return do(b, args) })
	}
}

// with opens the board for one call, since most conversations never use it.
func (d *Desk) with(do func(Board) (string, error)) tool.Result {
	b, err := d.Open()
	if err != nil {
		return tool.Failf(tool.ClassEnvironment, "%v", err)
	}
	defer b.Close()
	said, err := do(b)
	switch {
	case err == nil:
		return tool.OK(said)
	case errors.Is(err, board.ErrConflict):
		return tool.Failf(tool.ClassTransient, "%v", err)
	case errors.Is(err, board.ErrMistake):
		return tool.Failf(tool.ClassLasting, "%v", err)
	}
	return tool.Failf(tool.ClassUnknown, "%v", err)
}

func mistake(format string, args ...any) error {
	return &board.Error{Kind: board.ErrMistake, Cause: fmt.Sprintf(format, args...)}
}

// author cannot be taken for the user, whatever the profile is called.
func (d *Desk) author() string { return "agent:" + d.Profile }

// own is the worker's task, or the zero task.
func (d *Desk) own() board.Task {
	if d.Shift == nil {
		return board.Task{}
	}
	return d.Shift.Task
}

func (d *Desk) isOwn(id string) bool { return d.Shift != nil && (id == "" || id == d.Shift.Task.ID) }

func (d *Desk) boardOr(name string) string { return cmp.Or(name, d.own().Board) }

// keepToOwn refuses a worker what is for whoever directs the work.
func (d *Desk) keepToOwn() error {
	if d.Shift != nil {
		return mistake("a worker moves only its own task, %s; use kanban_comment on another", d.Shift.Task.ID)
	}
	return nil
}

func changed(task board.Task, err error) (string, error) {
	return fmt.Sprintf("%s is %s: %s", task.ID, task.Status, task.Title), err
}
