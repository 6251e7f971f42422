package kanban

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/work/board"
)

const maxCreated = 50 // by one worker, or in one sitting

type createArgs struct {
	Title      string   `json:"title"`
	Assignee   string   `json:"assignee,omitempty" jsonschema:"the profile that does it; default: yours; none: nobody yet"`
	Body       string   `json:"body,omitempty" jsonschema:"the task in full"`
	Parents    []string `json:"parents,omitempty" jsonschema:"ids of the tasks that it waits for"`
	Check      string   `json:"check,omitempty" jsonschema:"a command that must exit 0 before it is done; it runs in a copy, with no network"`
	Workspace  string   `json:"workspace_kind,omitempty" enum:"scratch,dir,worktree" jsonschema:"default: scratch, an empty folder"`
	Path       string   `json:"workspace_path,omitempty" jsonschema:"for dir and worktree; default: your working folder"`
	Skills     []string `json:"skills,omitempty"`
	Priority   int      `json:"priority,omitempty"`
	Tenant     string   `json:"tenant,omitempty"`
	Triage     bool     `json:"triage,omitempty" jsonschema:"keep it back until the user promotes it"`
	Key        string   `json:"idempotency_key,omitempty"`
	MaxSeconds int      `json:"max_runtime_seconds,omitempty"`
	Board      string   `json:"board,omitempty"`

	Initial  string `json:"initial_status,omitempty" hidden:"true"`
	Project  string `json:"project,omitempty" hidden:"true"`
	GoalMode bool   `json:"goal_mode,omitempty" hidden:"true"`
}

func (d *Desk) create(b Board, args createArgs) (string, error) {
	switch {
	case args.Project != "":
		return "", mistake("Assay has no projects; give workspace_kind and workspace_path")
	case args.GoalMode:
		return "", mistake("Assay has no goal_mode; give the task a check")
	case args.Check != "" && !d.hasTerminal():
		return "", mistake("a check is a command, and you have no terminal; leave it out")
	case d.created >= maxCreated:
		return "", mistake("you have created %d tasks, which is the limit", maxCreated)
	}
	draft := d.draft(args)
	beyond := d.beyondRights(draft.Spec)
	if args.Triage || beyond != "" {
		draft.Status = board.Triage
	} else if args.Initial == string(board.Blocked) {
		draft.Status = board.Blocked
	}
	task, err := b.Create(draft)
	said, err := changed(task, err)
	if err != nil {
		return "", err
	}
	switch d.created++; {
	case task.Status == board.Triage && beyond != "":
		said += fmt.Sprintf("\nIt would run %s, so it waits until the user runs: assay kanban promote %s", beyond, task.ID)
	case task.Status == board.Ready && task.Assignee != "" && d.Shift == nil:
		said += "\nThe gateway takes it up, or else `assay kanban dispatch`."
	}
	return said, nil
}

func (d *Desk) draft(args createArgs) board.Task {
	spec := board.Spec{
		Title: args.Title, Body: args.Body, Assignee: cmp.Or(strings.ToLower(strings.TrimSpace(args.Assignee)), d.Profile),
		Priority: args.Priority, Tenant: cmp.Or(args.Tenant, d.own().Tenant), Skills: args.Skills, MaxSeconds: args.MaxSeconds,
		Workspace: board.WorkspaceKind(args.Workspace), Path: filepath.Clean(args.Path),
		Toolsets: d.Toolsets, Check: args.Check, AgentsCheck: args.Check != "",
	}
	if !filepath.IsAbs(spec.Path) && !strings.HasPrefix(spec.Path, "~") {
		spec.Path = filepath.Join(d.Folder, spec.Path)
	}
	if args.Path != "" {
		spec.Workspace = cmp.Or(spec.Workspace, board.Dir)
	}
	return board.Task{Board: d.boardOr(args.Board), Spec: spec, Parents: args.Parents, Key: args.Key, CreatedBy: d.author(), ByAgent: true, Chat: d.Chat}
}

// beyondRights says how a task would have rights that its maker lacks, or is "".
// A subfolder counts too: it may have grants of its own, or later become a link.
func (d *Desk) beyondRights(spec board.Spec) string {
	switch {
	case spec.Assignee != d.Profile && spec.Assignee != "none":
		return "with the keys and grants of the profile " + text.Line(spec.Assignee, 64)
	case spec.Workspace != "" && spec.Workspace != board.Scratch && spec.Path != d.Folder:
		return "in another folder than yours"
	}
	return ""
}

func (d *Desk) hasTerminal() bool {
	return d.Toolsets == nil || slices.ContainsFunc(d.Toolsets, func(set string) bool { return slices.Contains(tool.InToolset(set), "terminal") })
}

type commentArgs struct {
	TaskID string `json:"task_id,omitempty" jsonschema:"default: your own task"`
	Body   string `json:"body"`
}

func (d *Desk) comment(b Board, args commentArgs) (string, error) {
	task, err := b.Comment(cmp.Or(args.TaskID, d.own().ID), d.author(), args.Body)
	return "Added to the thread of " + task.ID + ".", err
}

type linkArgs struct {
	Parent string `json:"parent_id"`
	Child  string `json:"child_id" jsonschema:"the one that waits"`
}

func (d *Desk) link(b Board, args linkArgs) (string, error) {
	return changed(b.Link(args.Parent, args.Child, d.author()))
}

func (d *Desk) unblock(b Board, args taskArgs) (string, error) {
	if err := d.keepToOwn(); err != nil {
		return "", err
	}
	return changed(b.Move(args.TaskID, board.Unblock, d.author(), ""))
}

type noteArgs struct {
	Name    string  `json:"name,omitempty" jsonschema:"leave out to list the notes"`
	Text    *string `json:"text,omitempty" jsonschema:"all of its new text; leave out to read it"`
	Version int     `json:"version,omitempty" jsonschema:"the one that you read; 0 for a new note"`
	Board   string  `json:"board,omitempty"`
}

func (d *Desk) note(b Board, args noteArgs) (string, error) {
	name := d.boardOr(args.Board)
	switch {
	case args.Text != nil:
		note, err := b.SetNote(name, board.Note{Name: args.Name, Text: *args.Text, Version: args.Version, Author: d.author()})
		return fmt.Sprintf("The note is now at version %d.", note.Version), err
	case args.Name != "":
		note, err := b.Note(name, args.Name)
		return fmt.Sprintf("Version %d:\n%s", note.Version, note.Text), err
	}
	notes, err := b.Notes(name)
	lines := []string{text.Count(len(notes), "note") + "."}
	for _, note := range notes {
		lines = append(lines, fmt.Sprintf("%s (version %d): %s", note.Name, note.Version, text.Line(note.Text, 100)))
	}
	return strings.Join(lines, "\n"), err
}
