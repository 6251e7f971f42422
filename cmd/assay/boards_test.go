package main

import (
	"testing"

	"github.com/assay-agent/assay/internal/work/board"
)

func TestBoardsAreListedWithTheirCounts(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	n.ok("kanban", "init")
	n.ok("kanban", "boards", "create", "website")
	parent := decode[board.Task](t, n.ok("kanban", "create", "first", "--json"))
	if child := decode[board.Task](t, n.ok("kanban", "create", "second", "--parent", parent.ID, "--json")); len(child.Parents) != 1 {
		t.Errorf("the child waits for %v", child.Parents)
	}
	n.wantText(n.ok("kanban", "stats"), "1 todo, 1 ready", "no tasks")
}
