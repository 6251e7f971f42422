package kanban

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/work/board"
)

// The limits of a list, and of what is told of a task's surroundings.
const (
	defaultRows, maxRows = 50, 200

	maxItems     = 20
	maxItemBytes = 4_000
	sectionBytes = 12_000
)

type taskArgs struct {
	TaskID string `json:"task_id,omitempty" jsonschema:"default: your own task"`
}

func (d *Desk) show(b Board, args taskArgs) (string, error) {
	detail, err := b.Detail(cmp.Or(args.TaskID, d.own().ID))
	task := detail.Task
	parts := []string{row(task), fmt.Sprintf("Workspace: %s %s", task.Workspace, task.Path)}
	for _, part := range [][2]string{{"Check", task.Check}, {"Reason", task.Reason}, {"Body", task.Body}, {"Result", task.Result}} {
		if part[1] != "" {
			parts = append(parts, item(part[0], part[1]))
		}
	}
	return strings.TrimSpace(strings.Join(parts, "\n") + "\n\n" + Surroundings(detail, nil)), err
}

type listArgs struct {
	Assignee string `json:"assignee,omitempty"`
	Status   string `json:"status,omitempty" enum:"triage,todo,scheduled,ready,running,blocked,review,done,archived"`
	Tenant   string `json:"tenant,omitempty"`
	Archived bool   `json:"include_archived,omitempty"`
	Limit    int    `json:"limit,omitempty" jsonschema:"default 50, at most 200"`
	Board    string `json:"board,omitempty"`
}

func (d *Desk) list(b Board, args listArgs) (string, error) {
	tasks, err := b.List(board.Filter{
		Board: d.boardOr(args.Board), Assignee: strings.ToLower(args.Assignee), Tenant: args.Tenant, Status: board.Status(args.Status), Archived: args.Archived,
	})
	shown := min(len(tasks), cmp.Or(max(args.Limit, 0), defaultRows), maxRows)
	lines := []string{fmt.Sprintf("%d of %s.", shown, text.Count(len(tasks), "task"))}
	for _, task := range tasks[:shown] {
		lines = append(lines, row(task))
	}
	return strings.Join(lines, "\n"), err
}

func row(task board.Task) string {
	return fmt.Sprintf("%s (%s, %s) %s", task.ID, task.Status, cmp.Or(task.Assignee, "unassigned"), text.Line(task.Title, 200))
}

// Surroundings tells a model what has gone before a task, and what waits for it.
func Surroundings(detail board.Detail, notes []board.Note) string {
	var parents, children, events, shared []string
	for _, parent := range detail.Parents {
		parents = append(parents, item(row(parent), parent.Result))
	}
	for _, child := range detail.Children {
		children = append(children, row(child))
	}
	for _, event := range detail.Events {
		if event.Text != "" && event.Kind != "linked" && event.Kind != "unlinked" {
			events = append(events, item(strings.TrimSpace(event.Kind+" "+text.Line(event.Author, 80)), event.Text))
		}
	}
	for _, note := range notes {
		shared = append(shared, item(fmt.Sprintf("%s (version %d, by %s)", note.Name, note.Version, note.Author), note.Text))
	}
	return strings.TrimSpace(section("The tasks that it waited for, with their results", parents) + section("The tasks that wait for it", children) +
		section("Its comments and earlier runs, the oldest first", events) + section("The board's shared notes", shared))
}

// item indents what somebody wrote, so that it cannot pass for another item.
func item(heading, said string) string {
	if said == "" {
		return heading
	}
	return heading + ":\n" + text.Indent(text.Clip(said, maxItemBytes), "  ")
}

// section keeps the last items, and gives each a share of its room.
func section(heading string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	if over := len(items) - maxItems; over > 0 {
		heading, items = fmt.Sprintf("%s (the first %d are left out)", heading, over), items[over:]
	}
	all := strings.Join(items, "\n")
	if len(all) > sectionBytes {
		for i := range items {
			items[i] = text.Clip(items[i], sectionBytes/len(items))
		}
		all = strings.Join(items, "\n")
	}
	return "## " + heading + "\n" + all + "\n\n"
}
