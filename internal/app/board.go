package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/work/board"
)

// BoardUser is the author of what is typed at the command line.
const BoardUser = "user"

// Board is the kanban board, which all profiles share, as one of them uses it.
type Board struct {
	*board.Store
	app *App
}

func (h Home) board() string { return filepath.Join(h.Root(), "board.db") }

// OpenBoard opens the board. Close it after use.
func (a *App) OpenBoard() (*Board, error) {
	if err := a.Home.unlock(); err != nil { // so that the vault's keys are masked too
		return nil, err
	}
	store, err := board.Open(a.Home.board())
	if err != nil {
		return nil, a.Home.explain(err)
	}
	store.Mask = a.Home.secrets.MaskRecord
	return &Board{store, a}, nil
}

// Create adds a task, once its workspace and its check are known to be usable.
func (b *Board) Create(draft board.Task) (board.Task, error) {
	if err := b.vet(&draft.Spec, board.Spec{}); err != nil {
		return draft, err
	}
	return b.Store.Create(draft)
}

// Edit changes a task for the user.
func (b *Board) Edit(id string, edit func(*board.Spec)) (board.Task, error) {
	return b.Store.Edit(id, BoardUser, func(spec *board.Spec) error {
		old := *spec
		edit(spec)
		return b.vet(spec, old)
	})
}

// vet checks what differs from old, and puts it in its usual form.
func (b *Board) vet(spec *board.Spec, old board.Spec) error {
	if spec.Assignee = strings.ToLower(strings.TrimSpace(spec.Assignee)); spec.Assignee == "none" {
		spec.Assignee = ""
	}
	if spec.Check != old.Check && spec.Check != "" {
		if err := cmp.Or(ValidateGoal(journal.Goal{Checks: []string{spec.Check}}), b.app.Home.refuseFoundKeys("the check", spec.Check)); err != nil {
			return err
		}
	}
	if err := b.vetRemote(spec); err != nil {
		return err
	}
	switch {
	case spec.Workspace != board.Dir && spec.Workspace != board.Worktree:
		spec.Path = ""
	case spec.Path != old.Path || spec.Workspace != old.Workspace:
		var err error
		spec.Path, err = b.folderAt(cmp.Or(spec.Path, "."))
		return err
	}
	return nil
}

func (b *Board) folderAt(path string) (string, error) {
	folder, err := expandPath(path)
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err == nil {
		_, err = os.ReadDir(folder)
	}
	if root, _ := filepath.EvalSymlinks(b.app.Home.Root()); err == nil && root != "" && isWithin(folder, root) {
		err = errors.New("it lies in Assay's own home")
	}
	if err != nil {
		return "", Usagef("Name a folder that exists, as in --workspace dir:~/project.", "%s cannot be a task's workspace: %v", text.Line(path, 200), err)
	}
	return folder, nil
}

// Doubts says what is odd about a task that was accepted.
func (b *Board) Doubts(task board.Task) (doubts []string) {
	if names, err := b.app.Home.ProfileNames(); err == nil && task.Assignee != "" && !slices.Contains(names, task.Assignee) {
		doubts = append(doubts, fmt.Sprintf("There is no profile %q. The profiles are: %s.", task.Assignee, strings.Join(names, ", ")))
	}
	return doubts
}

// Workspace returns the folder in which a task is worked on, making it if it is the task's own.
func (b *Board) Workspace(ctx context.Context, task board.Task) (string, error) {
	if task.Workspace == board.Scratch {
		folder := b.placeOf(task)
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return "", &Problem{Cause: "cannot make a scratch workspace: " + err.Error(), Advice: "Give the task a folder with `assay kanban edit " + task.ID + " --workspace dir:PATH`."}
		}
		return filepath.EvalSymlinks(folder)
	}
	folder, err := b.folderAt(task.Path)
	if err == nil && task.ByAgent && folder != task.Path {
		err = &Problem{Cause: task.Path + " has become a link to " + folder, Advice: "Name the folder that you mean with `assay kanban edit " + task.ID + " --workspace`."}
	}
	if err != nil || task.Workspace == board.Dir {
		return folder, err
	}
	helper := b.app.helperFor(&journal.Conversation{Folder: folder})
	defer helper.Close()
	tree, err := b.app.addWorktree(ctx, helper, task.ID, branchOf(task))
	return tree.folder, err
}

// placeOf is the folder that holds a task's work, whether or not it has been made.
func (b *Board) placeOf(task board.Task) string {
	switch task.Workspace {
	case board.Scratch: // beside the home, since commands can reach nothing inside it
		return filepath.Join(b.app.Home.Root()+"-workspaces", task.ID)
	case board.Worktree:
		return filepath.Join(task.Path, ".worktrees", task.ID)
	}
	return task.Path
}

func branchOf(task board.Task) string { return cmp.Or(task.Branch, "assay/"+task.ID) }

// Complete calls a task done, if it has no check or its check is green now.
func (b *Board) Complete(ctx context.Context, id string, completion board.Completion) (board.Task, error) {
	return b.Store.Complete(ctx, id, completion, b.check)
}
