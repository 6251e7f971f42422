package main

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/assay-agent/assay/internal/work/board"
)

func TestTaskIsDoneOnlyWhenItsCheckIsGreen(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "chat", sayHello)
	m.ok("config", "set", "sandbox.enabled", fmt.Sprint(sandboxHolds()))
	create := func(args ...string) string {
		return decode[board.Task](t, m.ok(append([]string{"kanban", "create", "--json"}, args...)...)).ID
	}
	wantExit := func(code int, args ...string) {
		t.Helper()
		if got := capture(m.command(append([]string{"kanban"}, args...)...)); got.code != code {
			t.Errorf("%v gave %+v, want exit %d", args, got, code)
		}
	}
	build := create("build", "--workspace", "dir:"+m.project, "--check", "test -e built")
	ship := create("ship", "--parent", build)
	wantExit(2, "link", ship, build)
	wantExit(0, "claim", build)
	wantExit(1, "claim", build)
	wantExit(4, "complete", build)
	m.wantText(m.ok("kanban", "list", "--status", "todo"), ship)
	m.write(filepath.Join(m.project, "built"), "")
	wantExit(0, "complete", build)
	m.wantText(m.ok("kanban", "list", "--status", "ready"), ship)
}
