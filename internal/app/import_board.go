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
	"time"

	"github.com/assay-agent/assay/internal/hermes"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/work/board"
)

func (m *migration) importBoard(ctx context.Context) error {
	mode := board.Hold
	if m.dryRun {
		mode = board.Preview
	}
	done, err := m.adoptBoards(ctx, mode)
	if done.Added+done.Updated+done.Present > 0 {
		m.count("board task", done.Added)
		m.present("board task", done.Present+done.Updated)
	}
	if done.Updated > 0 {
		m.note(fmt.Sprintf("Hermes has changed %s since the last import, and the copies here follow.", text.Count(done.Updated, "board task")))
	}
	if done.Held > 0 && !m.options.Cutover {
		m.note(fmt.Sprintf("Assay holds %s until --cutover, so that nothing runs twice.", text.Count(done.Held, "open board task")))
	}
	return err
}

func (m *migration) releaseBoard(ctx context.Context) error {
	done, err := m.adoptBoards(ctx, board.Release)
	if done.Released > 0 {
		m.note(fmt.Sprintf("Released %s. The gateway, or `assay kanban dispatch`, works on those that are assigned.", text.Count(done.Released, "open board task")))
	}
	return err
}

func (m *migration) adoptBoards(ctx context.Context, mode board.AdoptMode) (sum board.Adoption, err error) {
	if m.source != m.root {
		return sum, nil // the profiles share the root's
	}
	boards, problems := m.root.Boards(ctx)
	if m.leaveUnread(problems); len(boards) == 0 || ctx.Err() != nil {
		return sum, ctx.Err()
	}
	path := m.Home.board()
	if _, err := os.Stat(path); err != nil && m.dryRun {
		scratch, err := os.MkdirTemp("", "assay-board-")
		if err != nil {
			return sum, err
		}
		defer os.RemoveAll(scratch)
		path = filepath.Join(scratch, "board.db")
	}
	store, err := board.Open(path)
	if err != nil {
		return sum, err
	}
	defer store.Close()
	store.Mask = m.Home.secrets.MaskRecord

	for _, theirs := range boards {
		done, err := store.Adopt(strings.ToLower(theirs.Name), m.foreignTasks(theirs), mode)
		if errors.Is(err, board.ErrMistake) {
			m.leave("the board "+theirs.Name, err.Error())
		} else if err != nil {
			return sum, err
		}
		for _, why := range done.Unlinked {
			m.leave("a dependency on the board "+theirs.Name, why)
		}
		sum = board.Adoption{Added: sum.Added + done.Added, Updated: sum.Updated + done.Updated, Present: sum.Present + done.Present,
			Held: sum.Held + done.Held, Released: sum.Released + done.Released}
	}
	return sum, nil
}

func (m *migration) foreignTasks(theirs hermes.Board) (tasks []board.Foreign) {
	if n := theirs.Attachments; n > 0 {
		m.leave(text.Count(n, "attachment")+" on the board "+theirs.Name, "Assay's tasks have none; the files are still in the Hermes home")
	}
	if n := theirs.Subscriptions; n > 0 {
		m.leave(text.Count(n, "chat subscription")+" on the board "+theirs.Name, "only a task that was asked for in a chat reports there")
	}
	for _, t := range theirs.Tasks {
		foreign := board.Foreign{Task: board.Task{
			ID: t.ID, Parents: t.Parents, Key: t.IdempotencyKey, Result: t.Result, CreatedBy: t.CreatedBy,
			CreatedAt: unixOrZero(t.Created), StartedAt: unixOrZero(t.Started), CompletedAt: unixOrZero(t.Completed),
			Spec: board.Spec{
				Title: cmp.Or(text.Line(m.Home.secrets.Text(t.Title), board.MaxLine/4), "(no title)"), Body: t.Body, Assignee: strings.ToLower(t.Assignee),
				Priority: t.Priority, Tenant: t.Tenant, Skills: t.Skills, MaxSeconds: max(t.MaxSeconds, 0), MaxRetries: max(t.MaxRetries, 0),
			},
		}}
		if len(t.Title) > board.MaxLine/4 {
			foreign.Body = strings.TrimSpace(t.Title + "\n\n" + t.Body)
		}
		placeTask(&foreign.Task, t)
		for _, comment := range t.Comments {
			foreign.Comments = append(foreign.Comments, board.Event{Time: unixOrZero(comment.Time), Author: comment.Author, Text: comment.Body})
		}
		if tasks = append(tasks, foreign); foreign.Closed() {
			continue
		}
		if t.Model != "" {
			m.leave("the model of the board task "+t.ID, "a task runs on its assignee's model, not on "+t.Model)
		}
		if files, _ := os.ReadDir(t.WorkspacePath); len(files) > 0 && foreign.Workspace == board.Scratch {
			m.leave("the scratch files of the board task "+t.ID, "it starts in an empty folder; they are still in "+t.WorkspacePath)
		}
	}
	return tasks
}

// placeTask sets a task's column and workspace. What is in doubt is blocked, so that the user looks before it runs.
func placeTask(task *board.Task, theirs hermes.Task) {
	doubt := ""
	switch task.Status = board.Status(strings.ToLower(strings.TrimSpace(theirs.Status))); {
	case task.Status == board.Running:
		doubt = "Hermes was running it, so part of the work may be done."
	case task.Status == board.Blocked || task.Status == board.Scheduled:
		task.Reason = theirs.Reason
	case !slices.Contains(board.Statuses(), task.Status):
		doubt = fmt.Sprintf("Its status in Hermes was %q, which Assay does not know.", theirs.Status)
	}

	task.Workspace = board.Scratch
	switch kind, path := board.WorkspaceKind(cmp.Or(theirs.WorkspaceKind, "scratch")), theirs.WorkspacePath; {
	case kind == board.Scratch:
	case kind != board.Dir && kind != board.Worktree || !filepath.IsAbs(path):
		doubt = cmp.Or(doubt, fmt.Sprintf("Its workspace in Hermes, %q, names no folder. Give it one.", strings.TrimSuffix(string(kind)+":"+path, ":")))
	default:
		task.Workspace, task.Path = board.Dir, path
		// Once a task has started, Hermes keeps the path of the work tree, which holds the work so far.
		if info, err := os.Stat(filepath.Join(path, ".git")); kind == board.Worktree && (err != nil || info.IsDir()) {
			task.Workspace, task.Path, task.Branch = kind, strings.TrimSuffix(path, "/.worktrees/"+theirs.ID), strings.TrimLeft(theirs.Branch, "-")
		}
	}
	if doubt != "" && !task.Closed() {
		task.Status, task.Reason = board.Blocked, doubt
	}
}

func unixOrZero(t time.Time) int64 { return max(t.Unix(), 0) }
