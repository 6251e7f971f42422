// Package todo is the tool with which the model keeps a plan.
package todo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// Name is the tool's name.
const Name = "todo"

const (
	maxItems      = 100
	maxItemLength = 300
)

type item struct {
	ID      string `json:"id,omitempty"`
	Content string `json:"content,omitempty"`
	Status  string `json:"status,omitempty" enum:"pending,in_progress,completed,cancelled"`
}

type args struct {
	Todos []item `json:"todos,omitempty"`
	Merge bool   `json:"merge,omitempty" jsonschema:"update items by id instead of replacing the list"`
}

// List is a conversation's plan. It is derived from the tool's recorded
// results, so it survives a restart and a compaction.
type List struct {
	items []item
}

// Tool returns the todo tool.
func (l *List) Tool() *tool.Tool {
	return tool.New(tool.Def[args]{
		Name: Name, Aliases: []string{"todo_list"},
		Description: "Keep a plan for work of several steps. Without todos, it shows the plan.",
		Keywords:    "task list checklist plan track progress",
		Run: func(_ context.Context, a args) tool.Result {
			items, err := l.changed(a)
			if err != nil {
				return tool.Failf(tool.ClassLasting, "The plan is unchanged: %v.", err)
			}
			result := tool.OK(cmp.Or(render(items), "The plan is empty."))
			result.State, _ = json.Marshal(items) // strings always encode
			return result
		},
	})
}

func (l *List) changed(a args) ([]item, error) {
	var items []item
	if a.Merge || a.Todos == nil {
		items = slices.Clone(l.items)
	}
	for _, given := range a.Todos {
		given.Content = text.Line(given.Content, maxItemLength)
		if i := index(items, given.ID); i >= 0 {
			if !a.Merge {
				return nil, fmt.Errorf("two items have the id %q", given.ID)
			}
			items[i] = item{given.ID, cmp.Or(given.Content, items[i].Content), cmp.Or(given.Status, items[i].Status)}
			continue
		}
		if given.Content == "" {
			return nil, fmt.Errorf("item %q is new, so it needs content; to update an item, set merge", given.ID)
		}
		if len(items) == maxItems {
			return nil, fmt.Errorf("a plan holds at most %d items", maxItems)
		}
		for n := len(items) + 1; given.ID == "" || index(items, given.ID) >= 0; n++ {
			given.ID = strconv.Itoa(n)
		}
		items = append(items, item{given.ID, given.Content, cmp.Or(given.Status, "pending")})
	}
	return items, nil
}

func index(items []item, id string) int {
	return slices.IndexFunc(items, func(it item) bool { return it.ID == id })
}

// Apply takes the plan from a result of the tool.
func (l *List) Apply(entry journal.Entry) {
	if result, ok := entry.Body.(*journal.Result); ok && result.Tool == Name && result.Status == tool.StatusOK {
		var items []item
		if json.Unmarshal(result.State, &items) == nil {
			l.items = items
		}
	}
}

// Reset empties the plan.
func (l *List) Reset() { l.items = nil }

// ChangedBy reports whether a result that has yet to be applied adds, rewords
// or drops an item. Ticking one off leaves the plan as it was.
func (l *List) ChangedBy(call tool.Call, result tool.Result) bool {
	var items []item
	if call.Name != Name || json.Unmarshal(result.State, &items) != nil {
		return false
	}
	return !slices.EqualFunc(l.items, items, func(a, b item) bool {
		return a.Content == b.Content && (a.Status == "cancelled") == (b.Status == "cancelled")
	})
}

// Standing is the plan, if any of it is left to do.
func (l *List) Standing() string {
	if !slices.ContainsFunc(l.items, func(it item) bool { return it.Status == "pending" || it.Status == "in_progress" }) {
		return ""
	}
	return "Your plan:\n" + render(l.items)
}

func render(items []item) string {
	lines := make([]string, len(items))
	for i, it := range items {
		lines[i] = fmt.Sprintf("%s. [%s] %s", it.ID, it.Status, it.Content)
	}
	return strings.Join(lines, "\n")
}
