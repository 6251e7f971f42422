package hermes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"
)

const defaultBoard = "default"

// Board is one kanban board.
type Board struct {
	Name  string
	Path  string // of its database
	Tasks []Task // the oldest first

	Attachments, Subscriptions int // which are counted and not read
}

// Task is a card, with its fields as they were found.
type Task struct {
	ID, Title, Body, Assignee, Status, Tenant string
	CreatedBy, IdempotencyKey                 string
	WorkspaceKind, WorkspacePath, Branch      string
	Result, Model                             string
	Reason                                    string // why it was last blocked or scheduled
	Skills                                    []string
	Priority, MaxSeconds, MaxRetries          int
	Created, Started, Completed               time.Time
	Parents                                   []string
	Comments                                  []Comment
}

// Comment is a remark on a task.
type Comment struct {
	Author, Body string
	Time         time.Time
}

// Boards reads every board. Call it on the root home, since profiles share its boards.
func (h Home) Boards(ctx context.Context) (boards []Board, problems []Problem) {
	found := []Board{{Name: defaultBoard, Path: h.Path("kanban.db")}}
	entries, err := os.ReadDir(h.Path("kanban", "boards"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		problems = append(problems, ProblemOf(h.Path("kanban", "boards"), err))
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == "_archived":
			problems = append(problems, Problem{h.Path("kanban", "boards", name), "these boards were removed in Hermes"})
		case name != defaultBoard && name[0] != '.' && !entry.Type().IsRegular():
			found = append(found, Board{Name: name, Path: h.Path("kanban", "boards", name, "kanban.db")})
		}
	}
	for _, board := range found {
		db, err := OpenDB(ctx, board.Path)
		if err == nil {
			err = board.read(ctx, db)
			problems = append(problems, db.Problems()...)
			_ = db.Close() // it was only read
		}
		if err == nil {
			boards = append(boards, board)
		} else if !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, ProblemOf(board.Path, err))
		}
	}
	return boards, problems
}

func (b *Board) read(ctx context.Context, db *DB) error {
	index := map[string]int{}
	columns := strings.Fields(`id title body assignee status tenant created_by idempotency_key workspace_kind workspace_path branch_name
		result model_override last_failure_error skills priority max_runtime_seconds max_retries created_at started_at completed_at`)
	err := db.Each(ctx, "tasks", columns, func(row Row) error {
		task := taskOf(row.Cells)
		if _, twice := index[task.ID]; twice || task.ID == "" {
			db.report("row %d of its tasks has no id of its own", row.ID)
			return nil
		}
		index[task.ID], b.Tasks = len(b.Tasks), append(b.Tasks, task)
		return nil
	})
	if err != nil {
		return err
	}
	// each reads a table whose first column names a task.
	each := func(table, columns string, essential bool, add func(*Task, []Value)) error {
		err := db.Each(ctx, table, strings.Fields(columns), func(row Row) error {
			if i, ok := index[row.Cells[0].String()]; ok {
				add(&b.Tasks[i], row.Cells[1:])
			}
			return nil
		})
		if !errors.Is(err, ErrNoTable) {
			return err
		}
		if essential {
			db.report("%v", err)
		}
		return nil
	}
	summaries := map[string]string{}
	err = cmp.Or(
		each("task_links", "child_id parent_id", true, func(t *Task, c []Value) { t.Parents = append(t.Parents, c[0].String()) }),
		each("task_comments", "task_id author body created_at", true, func(t *Task, c []Value) {
			t.Comments = append(t.Comments, Comment{c[0].String(), c[1].String(), c[2].Time()})
		}),
		each("task_runs", "task_id outcome summary", false, func(t *Task, c []Value) {
			if c[0].String() == "completed" {
				summaries[t.ID] = c[1].String()
			}
		}),
		each("task_events", "task_id kind payload", false, func(t *Task, c []Value) {
			var payload struct{ Reason string }
			if kind := c[0].String(); (kind == "blocked" || kind == "scheduled") && json.Unmarshal([]byte(c[1].String()), &payload) == nil {
				t.Reason = cmp.Or(payload.Reason, t.Reason)
			}
		}),
		each("task_attachments", "task_id", false, func(*Task, []Value) { b.Attachments++ }),
		each("kanban_notify_subs", "task_id", false, func(*Task, []Value) { b.Subscriptions++ }),
	)
	for i, task := range b.Tasks { // a worker hands over in its run's summary, and often leaves the result empty
		b.Tasks[i].Result = cmp.Or(task.Result, summaries[task.ID])
	}
	return err
}

func taskOf(c []Value) Task {
	var t Task
	for i, field := range []*string{&t.ID, &t.Title, &t.Body, &t.Assignee, &t.Status, &t.Tenant, &t.CreatedBy, &t.IdempotencyKey,
		&t.WorkspaceKind, &t.WorkspacePath, &t.Branch, &t.Result, &t.Model, &t.Reason} {
		*field = c[i].String()
	}
	if skills := c[14].String(); json.Unmarshal([]byte(skills), &t.Skills) != nil {
		t.Skills = strings.FieldsFunc(skills, func(r rune) bool { return strings.ContainsRune(`,[]"' `, r) })
	}
	t.Priority, t.MaxSeconds, t.MaxRetries = int(c[15].Int()), int(c[16].Int()), int(c[17].Int())
	t.Created, t.Started, t.Completed = c[18].Time(), c[19].Time(), c[20].Time()
	return t
}
