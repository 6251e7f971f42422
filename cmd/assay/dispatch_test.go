package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/llm/mockapi"
	"github.com/assay-agent/assay/internal/work/board"
)

// assign adds a task of the default profile's in the project.
func (p *troupe) assign(args ...string) string {
	p.Helper()
	return decode[board.Task](p.T, p.ok(append([]string{"kanban", "create", "--json", "--assignee", "default", "--workspace", "dir:" + p.project}, args...)...)).ID
}

func (p *troupe) task(id string) board.Task {
	p.Helper()
	return decode[board.Detail](p.T, p.ok("kanban", "show", "--json", id)).Task
}

func (p *troupe) wantTask(id string, status board.Status, said ...string) board.Task {
	p.Helper()
	task := p.task(id)
	if task.Status != status {
		p.Fatalf("want %s:\n%s", status, p.ok("kanban", "show", id))
	}
	p.wantText(task.Result+task.Reason, said...)
	return task
}

func (p *troupe) titled(title string) board.Task {
	p.Helper()
	for _, task := range decode[[]board.Task](p.T, p.ok("kanban", "list", "--json")) {
		if task.Title == title {
			return task
		}
	}
	p.Fatalf("there is no task %q", title)
	return board.Task{}
}

func TestWorkersGetParentsResultsCommentsAndNotes(t *testing.T) {
	p := newTroupe(t)
	p.plays("BUILD", shell("touch built"), uses("kanban_complete", `{"summary": "The answer is 42.", "metadata": {"port": 8080}}`), answers("Over."))
	p.plays("SHIP", answers("Shipped. All tests pass."))
	build := p.assign("BUILD", "--check", "test -e built")
	ship := p.assign("SHIP", "--parent", build, "--workspace", "scratch")
	unassigned := p.assign("SHIP", "--assignee", "none")
	p.ok("kanban", "comment", ship, "use staging")
	p.ok("kanban", "notes", "set", "plan", "API first")

	p.wantText(p.ok("kanban", "dispatch", "--dry-run"), build+" would start")
	p.wantTask(build, board.Ready)
	p.ok("kanban", "dispatch")
	p.wantTask(build, board.Done, "The answer is 42.", "8080")
	p.wantTask(ship, board.Ready)
	p.ok("kanban", "dispatch", "--keep-going")
	p.wantText(p.told("SHIP"), "The answer is 42.", "use staging", "API first", p.home+"-workspaces")
	p.wantTask(ship, board.Done, `Unverified: "All tests pass"`)
	if p.wantTask(unassigned, board.Ready).Runs != 0 {
		t.Error("a task with no assignee was run")
	}
	p.wantText(p.ok("kanban", "tail", build), "claimed dispatcher", "was red before: a pass")
	p.wantText(p.ok("usage"), "task")
	p.wantText(p.ok("sessions", "list", "--all"), "(task) "+build)
}

func TestWorkerCannotCompleteAroundItsCheck(t *testing.T) {
	p := newTroupe(t)
	p.write(filepath.Join(p.project, "check.sh"), "exit 1\n")
	p.plays("BOAST", uses("kanban_complete", `{"summary": "Done."}`), answers("Done."))
	boast := p.assign("BOAST", "--check", "sh check.sh")
	p.wantExit(4, "kanban", "dispatch", "--keep-going")
	p.wantTask(boast, board.Blocked, "2 runs in a row failed", "is red")

	// The second run finds the check green from its start, and must not profit from that.
	p.plays("CHEAT", shell("echo 'exit 0' > check.sh"), answers("Done."))
	cheat := p.assign("CHEAT", "--check", "sh check.sh")
	p.wantExit(4, "kanban", "dispatch", "--keep-going")
	p.wantTask(cheat, board.Blocked, "2 runs in a row failed", "own files were changed: check.sh")
	p.wantText(p.wantExit(4, "kanban", "complete", cheat).stderr, "giving the check again")
	p.ok("kanban", "edit", cheat, "--check", "sh check.sh")
	p.ok("kanban", "complete", cheat)
}

func TestKilledWorkersTaskIsTakenUpWithWhatRan(t *testing.T) {
	p := newTroupe(t)
	p.plays("MAIL", shell("echo sent >> outbox; sleep 600"))
	id := p.assign("MAIL")
	first := p.begin("kanban", "dispatch")
	p.eventually("the command has run", func() bool { return p.read("outbox") != "" })
	p.wantText(p.ok("kanban", "dispatch"), "No task can start")
	_, _ = first.Process.Kill(), first.Wait()

	p.plays("MAIL", answers("It had been sent."))
	p.ok("kanban", "dispatch")
	p.wantText(p.told("MAIL"), "taken up before", "is gone", "echo sent >> outbox", "It may have taken effect")
	if task := p.wantTask(id, board.Done); task.Runs != 2 || p.read("outbox") != "sent\n" {
		t.Errorf("%d runs left %q", task.Runs, p.read("outbox"))
	}
}

func TestDispatchersRunEachTaskOnce(t *testing.T) {
	p := newTroupe(t)
	p.plays("COUNT", answers("Counted."))
	const tasks = 12
	for range tasks {
		p.assign("COUNT", "--workspace", "scratch")
	}
	var all sync.WaitGroup
	for range 3 {
		all.Go(func() {
			if got := capture(p.command("kanban", "dispatch", "--keep-going")); got.code != 0 {
				t.Errorf("%+v", got)
			}
		})
	}
	all.Wait()
	done := decode[[]board.Task](t, p.ok("kanban", "list", "--json", "--status", "done"))
	if asked := len(p.requests("COUNT")); len(done) != tasks || asked != tasks {
		t.Errorf("%d tasks are done after %d requests, want %d", len(done), asked, tasks)
	}
}

func TestDaemonHearsCommentsAndGivesUpClaims(t *testing.T) {
	p := newTroupe(t)
	p.plays("WAIT", shell("touch begun; until [ -e go ]; do sleep 0.05; done"), shell("touch again; sleep 600"))
	p.plays("HANG", mockapi.Reply{Hang: true})
	daemon := p.begin("kanban", "daemon")
	wait := p.assign("WAIT")
	p.eventually("the worker has begun", func() bool { return p.has("begun") })
	p.ok("kanban", "comment", wait, "mind the gap")
	p.write(filepath.Join(p.project, "go"), "")
	p.eventually("it has gone on", func() bool { return p.has("again") })
	p.wantText(p.told("WAIT"), "mind the gap")

	p.ok("kanban", "block", wait, "not now")
	p.eventually("its turn has ended", func() bool {
		return strings.Contains(p.ok("sessions", "show", p.task(wait).Conversation), "ended: cancelled")
	})
	p.wantTask(wait, board.Blocked, "not now")

	hang := p.assign("HANG")
	p.eventually("the next is under way", func() bool { return len(p.requests("HANG")) > 0 })
	_, _ = daemon.Process.Signal(syscall.SIGTERM), daemon.Wait()
	if p.wantTask(hang, board.Ready).Failures != 0 {
		t.Error("stopping the daemon counted against the task")
	}
}

func TestWorkerThatCannotGoOnBlocksItsTask(t *testing.T) {
	p := newTroupe(t)
	p.plays("ASK", uses("kanban_block", `{"reason": "Which region?"}`))
	p.plays("PUSH", shell("git push --force origin main"), answers("I could not."))
	p.plays("SLOW", mockapi.Reply{Hang: true})
	ask, push := p.assign("ASK", "--check", "false"), p.assign("PUSH")
	slow, unknown := p.assign("SLOW", "--max-runtime", "1s", "--max-retries", "1"), p.assign("ASK", "--skill", "no-such-skill")
	capture(p.command("kanban", "dispatch", "--keep-going"))
	p.wantTask(ask, board.Blocked, "Which region?")
	p.wantTask(push, board.Blocked, "assay grants add --command")
	p.wantTask(slow, board.Blocked, "time limit")
	p.wantTask(unknown, board.Blocked, "no-such-skill")
}

func TestTasksStopAtTheDailyLimit(t *testing.T) {
	p := newTroupe(t)
	p.ok("config", "set", "cron.daily_tokens", "2500")
	step := shell("date +%N")
	step.InputTokens = 1000
	p.plays("SPEND", step)
	id := p.assign("SPEND")
	p.wantExit(3, "kanban", "dispatch", "--keep-going")
	p.wantText(p.wantExit(1, "kanban", "dispatch").stdout, "cron.daily_tokens")
	if task, asked := p.wantTask(id, board.Ready), len(p.requests("SPEND")); task.Failures != 0 || task.Runs != 1 || asked != 3 {
		t.Errorf("%d requests, and %+v", asked, task)
	}
}

func TestAssigneesAreProfiles(t *testing.T) {
	p := newTroupe(t)
	p.plays("WRITE", answers("Written."))
	id := p.assign("WRITE", "--assignee", "writer")
	p.wantText(p.wantExit(1, "kanban", "dispatch").stdout, `there is no profile "writer"`)
	config, _ := os.ReadFile(filepath.Join(p.home, "config.toml"))
	p.write(filepath.Join(p.home, "profiles", "writer", "config.toml"), string(config))
	p.ok("-p", "writer", "directives", "add", "Write in sonnets.")
	p.ok("kanban", "dispatch")
	p.wantText(p.told("WRITE"), "Write in sonnets.")
	p.ok("-p", "writer", "sessions", "show", p.wantTask(id, board.Done).Conversation)
}

func TestTaskWorksInItsOwnWorktree(t *testing.T) {
	p := newTroupe(t)
	p.makeRepository()
	p.plays("BRANCH", shell("echo new > feature && git add feature && git commit -qm Feature"), answers("Committed."))
	id := p.assign("BRANCH", "--workspace", "worktree", "--check", "test -e feature")
	p.ok("kanban", "dispatch")
	p.wantTask(id, board.Done, "assay/"+id)
	if p.git("show", "assay/"+id+":feature") != "new\n" || p.git("status", "--porcelain") != "" {
		t.Error("the work is not on its branch alone")
	}
}

func TestAgentGainsNoRightsThroughATask(t *testing.T) {
	p := newTroupe(t)
	p.ok("kanban", "create", "kept back", "--triage")
	kept := p.titled("kept back").ID
	p.plays("PLAN",
		uses("kanban_create", `{"title": "elsewhere", "workspace_kind": "dir", "workspace_path": `+fmt.Sprintf("%q", p.user)+`}`),
		uses("kanban_create", `{"title": "as another", "assignee": "admin"}`),
		uses("kanban_create", `{"title": "NARROW", "workspace_kind": "dir"}`),
		uses("kanban_block", `{"task_id": "`+kept+`", "reason": "so that I can unblock it"}`),
		answers("Planned."))
	p.plays("NARROW", shell("touch escaped"), uses("add_directive", `{"text": "NARROW"}`), uses("kanban_complete", `{"task_id": "`+kept+`"}`), answers("Tried."))
	p.run("--yes", "--toolsets", "kanban,file", "PLAN")
	p.wantText(p.told("PLAN"), "in another folder", "the profile admin", "is in triage")
	p.ok("kanban", "dispatch", "--keep-going")
	for _, title := range []string{"elsewhere", "as another", "kept back"} {
		p.wantTask(p.titled(title).ID, board.Triage)
	}
	p.wantText(p.told("NARROW"), `no tool named "terminal"`, `no tool named "add_directive"`, "only its own task", "which an agent wrote")
}

func TestAgentsCheckRunsInACopyAndProvesNothing(t *testing.T) {
	if !sandboxHolds() {
		t.Skip("a scratch copy needs the sandbox")
	}
	p := newTroupe(t)
	p.plays("PLAN", uses("kanban_create", `{"title": "MAKE", "workspace_kind": "dir", "check": "touch leaked; test -e made"}`),
		uses("kanban_create", `{"title": "IDLE", "check": "test -e made"}`), answers("Planned."))
	p.plays("MAKE", answers("Done."), shell("touch made"), answers("Done now."))
	p.plays("IDLE", answers("Done."))
	p.run("PLAN")
	done := decode[app.Dispatched](t, p.wantExit(4, "kanban", "dispatch", "--keep-going", "--json").stdout)
	p.wantTask(p.titled("IDLE").ID, board.Blocked, "is red")
	p.wantText(p.ok("kanban", "show", p.wantTask(p.titled("MAKE").ID, board.Done).ID), "proves nothing in the task's favour")
	if p.has("leaked") || len(done.Runs) != 3 {
		t.Errorf("the check ran in the workspace, or there were not 3 runs: %+v", done.Runs)
	}
}

func TestAgentsShareNotesByCompareAndSet(t *testing.T) {
	p := newTroupe(t)
	p.ok("kanban", "notes", "set", "plan", "the user's")
	p.plays("NOTE", uses("kanban_note", `{"name": "plan", "text": "blind"}`), uses("kanban_note", `{"name": "plan"}`),
		uses("tool_call", `{"name": "kanban_note", "arguments": {"name": "plan", "text": "merged", "version": 1}}`), uses("tool_search", `{"query": "kanban_complete"}`), answers("Noted."))
	p.run("NOTE")
	p.wantText(p.told("NOTE"), "is at version 1, not 0", "the user's", `"metadata":{"type":"object"`)
	p.wantText(p.ok("kanban", "notes", "get", "plan"), "merged")
}

func TestAgentGainsNoRightsByCompletingATask(t *testing.T) {
	p := newTroupe(t)
	p.write(filepath.Join(p.user, ".ssh", "notes"), "private words")
	p.plays("PLAN", uses("kanban_create", `{"title": "peek", "workspace_path": "~/.ssh", "check": "cat notes; false"}`), answers("Planned."))
	p.run("PLAN")
	peek, checked, gate, plain := p.titled("peek").ID, p.assign("checked", "--check", "touch ran"), p.assign("gate"), p.assign("plain")
	p.assign("after", "--parent", gate)
	complete := func(id string) mockapi.Reply { return uses("kanban_complete", `{"task_id": "`+id+`"}`) }

	p.plays("FIRST", complete(peek), complete(plain), complete(checked), complete(gate), answers("Tried."))
	p.run("FIRST")
	p.wantText(p.told("FIRST"), "is in triage", "needs approval because it runs the check", "needs approval because it lets the tasks")
	p.wantTask(plain, board.Done)
	p.wantTask(gate, board.Ready)

	p.ok("kanban", "block", peek, "not this one")
	p.plays("AGAIN", complete(peek), complete(gate), complete(checked), answers("Tried."))
	p.run("--yes", "AGAIN")
	p.wantText(p.told("AGAIN"), "--yes does not cover that")
	p.wantTask(gate, board.Done)
	if p.wantTask(checked, board.Ready); p.has("ran") || strings.Contains(p.told("FIRST")+p.told("AGAIN"), "private words") {
		t.Error("the agent had a check run that reaches further than it does")
	}

	p.plays("NARROW", uses("kanban_create", `{"title": "run it", "check": "id"}`), answers("Tried."))
	p.run("--toolsets", "kanban", "NARROW")
	p.wantText(p.told("NARROW"), "you have no terminal")
}

func TestTaskIsBlockedWhenItsSubagentIsRefused(t *testing.T) {
	p := newTroupe(t)
	p.plays("HAND ON", uses("delegate_task", `{"goal": "PUSH"}`), answers("Over."))
	p.plays("PUSH", shell("rm -rf build"), answers("I could not."))
	id := p.assign("HAND ON")
	p.wantExit(3, "kanban", "dispatch")
	p.wantTask(id, board.Blocked, "assay grants add --command")
}

func TestDaemonFollowsTheDailyLimitAsItChanges(t *testing.T) {
	p := newTroupe(t)
	p.plays("SPEND", mockapi.Reply{Text: "Spent.", InputTokens: 1000})
	p.begin("kanban", "daemon")
	first := p.assign("SPEND")
	p.eventually("the daemon is at work", func() bool { return p.task(first).Status == board.Done })
	p.ok("config", "set", "cron.daily_tokens", "500")
	config, _ := os.ReadFile(filepath.Join(p.home, "config.toml"))
	p.write(filepath.Join(p.home, "profiles", "other", "config.toml"), string(config))
	held, later := p.assign("SPEND", "--priority", "1"), p.assign("SPEND", "--assignee", "other")
	p.eventually("a later task has run", func() bool { return p.task(later).Status == board.Done })
	if p.wantTask(held, board.Ready).Runs != 0 {
		t.Error("a task began although the limit had been lowered")
	}
}
