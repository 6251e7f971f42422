package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm/mockapi"
)

func delegates(args string) mockapi.Reply { return uses("delegate_task", args) }

func (p *troupe) subagents() (ids []string) {
	for _, conversation := range decode[[]journal.Conversation](p.T, p.ok("sessions", "list", "--all", "--json")) {
		if conversation.Purpose == journal.PurposeSubagent {
			ids = append(ids, conversation.ID)
		}
	}
	return ids
}

func TestSubagentsWorkAtOnceAndArePartOfTheTurn(t *testing.T) {
	p := newTroupe(t)
	p.ok("directives", "add", "Never use tabs.")
	meet := func(own, other string) mockapi.Reply {
		return shell(fmt.Sprintf("echo hi > %s; until [ -e %s ]; do sleep 0.02; done", own, other))
	}
	p.plays("LEAD", delegates(`{"context": "be brief", "tasks": [{"goal": "LEFT"}, {"goal": "RIGHT"}]}`), answers("I created left.txt and right.txt."))
	p.plays("LEFT", meet("left.txt", "right.txt"), answers("Left is there."))
	p.plays("RIGHT", meet("right.txt", "left.txt"), answers("Right is there."))
	got := p.wantExit(0, "run", "--json", "--goal", "both sides", "--check", "test -e left.txt", "LEAD, with a private remark")
	report := decode[app.Report](t, got.stdout)
	p.wantText(got.stderr, "[1] → terminal", "[2] done")
	p.wantText(p.told("LEAD"), "Left is there.", "Right is there.")
	p.wantText(p.told("LEFT"), "Never use tabs.", "Goal: both sides", "test -e left.txt", "be brief", "You have 29 steps")
	if strings.Contains(p.told("LEFT"), "private remark") {
		t.Error("the subagent's context is not fresh")
	}
	usage := decode[app.UsageReport](t, p.ok("usage", "--json"))
	if report.Steps != 6 || usage.Total.Calls != 6 || usage.Total.Input != report.Usage.Input || len(report.Unverified) > 0 {
		t.Errorf("the report is %+v, and the usage %+v", report, usage.Total)
	}
	for _, id := range p.subagents() {
		p.wantText(p.ok("sessions", "show"), id)
		p.wantText(p.ok("sessions", "show", id[len(id)-8:]), "echo hi")
	}
	p.ok("undo")
	if left, _ := os.ReadDir(p.project); len(left) > 0 {
		t.Errorf("the undo left %v", left)
	}
}

func TestSubagentsReportIsAClaim(t *testing.T) {
	const boast = "All tests pass. See https://example.org/made-up."
	for name, test := range map[string]struct {
		child, after []mockapi.Reply
		unverified   int
	}{
		"repeated":             {nil, []mockapi.Reply{answers(boast)}, 4},
		"passed over":          {nil, []mockapi.Reply{answers("Done.")}, 2},
		"verified later":       {nil, []mockapi.Reply{shell("sh test.sh"), answers("All tests pass.")}, 1},
		"really run":           {[]mockapi.Reply{shell("sh test.sh")}, []mockapi.Reply{answers("All tests pass.")}, 1},
		"overtaken by an edit": {[]mockapi.Reply{shell("sh test.sh")}, []mockapi.Reply{shell("echo x > main.go"), answers("All tests pass.")}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			p := newTroupe(t)
			p.write(filepath.Join(p.project, "test.sh"), "echo ok\n")
			p.plays("LEAD", append([]mockapi.Reply{delegates(`{"goal": "CHILD"}`)}, test.after...)...)
			p.plays("CHILD", append(test.child, answers(boast))...)
			if report := p.run("LEAD"); len(report.Unverified) != test.unverified {
				t.Errorf("got %q, want %d", report.Unverified, test.unverified)
			}
			p.wantText(p.told("LEAD"), "Unverified, from subagent 1")
		})
	}
}

func TestSubagentHasNoMoreRightsThanItsParent(t *testing.T) {
	p := newTroupe(t)
	p.ok("directives", "add", "--deny", "touch *", "No touching.")
	withheld := []string{"write_file", "memory", "add_directive", "clarify", "delegate_task", "kanban_create", "cronjob", "skill_manage", "brain"}
	var tries mockapi.Reply
	for _, name := range withheld {
		tries.Calls = append(tries.Calls, mockapi.Call{Name: name})
	}
	p.plays("LEAD", delegates(`{"tasks": [{"goal": "WIDE", "toolsets": ["terminal", "file", "memory", "delegation", "kanban", "cronjob", "skills"]}, {"goal": "DEEP", "role": "orchestrator"}]}`), answers("Over."))
	p.plays("WIDE", shell("touch x"), shell("git push --force"), tries, answers("Tried."))
	p.plays("DEEP", delegates(`{"goal": "LOWER", "role": "orchestrator"}`), answers("Passed on."))
	p.plays("LOWER", delegates(`{"goal": "LOWEST"}`), answers("At the bottom."))
	p.run("--toolsets", "terminal,delegation,memory,kanban,cronjob,skills,clarify", "LEAD")
	shown := ""
	for _, id := range p.subagents() {
		shown += p.ok("sessions", "show", id)
	}
	p.wantText(shown, "No touching.", "there is nobody to ask")
	if offered := p.requests("WIDE")[0].Tools; slices.ContainsFunc(withheld, func(name string) bool { return slices.Contains(offered, name) }) {
		t.Errorf("it was offered %v", offered)
	}
	for _, name := range withheld {
		p.wantText(shown, fmt.Sprintf("no tool named %q", name))
	}
	p.wantText(p.told("LOWER"), `no tool named "delegate_task"`)
	p.wantText(p.told("DEEP"), "2 deep at most")
}

func TestSubagentsShareTheParentsSteps(t *testing.T) {
	p := newTroupe(t)
	p.plays("LEAD", delegates(`{"tasks": [{"goal": "BUSY"}, {"goal": "BUSY"}]}`))
	p.plays("BUSY", shell("date +%N"))
	report := decode[app.Report](t, p.wantExit(3, "run", "--json", "--max-turns", "10", "LEAD").stdout)
	if asked := len(p.requests("LEAD")) + len(p.requests("BUSY")); asked > 10 || report.Steps != asked || len(p.requests("BUSY")) != 6 {
		t.Errorf("%d requests, and %+v", asked, report)
	}
	p.wantText(p.told("LEAD"), "2 of 2 subagents did not finish", "limit of 3 steps", "date +%N", "too few steps left")
}

func TestDelegationAnswersBadArgumentsAndHoldsToASchema(t *testing.T) {
	p := newTroupe(t)
	const shape = `"output_schema": {"type": "object", "required": ["n"]}`
	p.plays("LEAD", delegates(`{}`), delegates(`{"goal": "x", "model": "other"}`), delegates(`{"goal": "GOOD", "background": true, `+shape+`}`),
		delegates(`{"goal": "x", "toolsets": ["shell"]}`), delegates(`{"goal": "x", "output_schema": {"type": 3}}`), delegates(`{"goal": "BAD", `+shape+`}`),
		delegates(`{"goal": "x", "worktree": true}`), uses("tool_search", `{"query": "delegate_task"}`), answers("Over."))
	p.plays("GOOD", answers("one"), answers(`{"n": 1}`))
	p.plays("BAD", answers("never JSON"))
	p.run("LEAD")
	p.wantText(p.told("LEAD"), `has no "goal"`, "your own model", `{"n": 1}`, "no background subagents", `the toolset "shell"`,
		"output_schema that cannot be used", "does not fit the schema", "cannot make a git work tree", `"tasks":{"type":"array"`)
}

func TestSubagentsInWorktrees(t *testing.T) {
	p := newTroupe(t)
	p.makeRepository()
	p.plays("LEAD", shell("echo mine > own"), delegates(`{"worktree": true, "tasks": [{"goal": "EDIT"}, {"goal": "LOOK"}]}`), answers("Over."))
	p.plays("EDIT", shell("echo new > feature && git add feature && git commit -qm Feature && echo x > draft"), answers("Committed."))
	p.plays("LOOK", shell("cat README"), answers("It says hello."))
	p.run("LEAD")
	branches := strings.Fields(p.git("branch", "--list", "--format=%(refname:short)", "assay/*"))
	if len(branches) != 1 || p.read("feature") != "" {
		t.Fatalf("the branches are %v", branches)
	}
	p.wantText(p.told("LEAD"), branches[0], "Feature", "?? draft", "its work tree was removed")
	p.ok("undo")
	if draft := p.read(filepath.Join(".worktrees", filepath.Base(branches[0]), "draft")); draft == "" || p.read("own") != "" {
		t.Error("the undo did not take back the turn's own folder alone")
	}
}

func TestStoppingTheParentStopsItsSubagents(t *testing.T) {
	p := newTroupe(t)
	p.ok("config", "set", "delegation.max_parallel", "2")
	p.plays("LEAD", delegates(`{"tasks": [{"goal": "SLEEP"}, {"goal": "HANG"}, {"goal": "LATE"}]}`))
	p.plays("SLEEP", shell("echo > begun; sleep 600"))
	p.plays("HANG", mockapi.Reply{Hang: true})
	p.plays("LATE", answers("Too late."))
	run := p.begin("run", "LEAD")
	p.eventually("both are at work", func() bool { return p.read("begun") != "" && len(p.requests("HANG")) > 0 })
	_, _ = run.Process.Signal(os.Interrupt), run.Wait()
	p.wantText(p.ok("sessions", "show"), "result cancelled", "It did not start")
	ids := p.subagents()
	for _, id := range ids {
		p.wantText(p.ok("sessions", "show", id), "ended: cancelled")
	}
	if len(ids) != 2 {
		t.Errorf("there were %d subagents", len(ids))
	}
}

func TestSkillThatASubagentUsedEarnsEvidence(t *testing.T) {
	const skill = "---\nname: stamp\ndescription: Stamp the release\n---\n\n```sh\ncp VERSION stamped\n```\n"
	for author, want := range map[string]int{"user": 1, "parent": 0} {
		t.Run(author, func(t *testing.T) {
			p := newTroupe(t)
			p.write(filepath.Join(p.project, "VERSION"), "1\n")
			lead := []mockapi.Reply{delegates(`{"goal": "CHILD"}`), answers("Over.")}
			if author == "user" {
				p.write(filepath.Join(p.home, "skills", "stamp", "SKILL.md"), skill)
			} else {
				lead = slices.Insert(lead, 0, call("skill_manage", map[string]string{"action": "create", "name": "stamp", "content": skill}))
			}
			p.plays("LEAD", lead...)
			p.plays("CHILD", uses("skill_view", `{"name": "stamp"}`), shell("cp VERSION stamped"), answers("Stamped."))
			p.run("--check", "test -e stamped", "LEAD")
			p.ok("run", "--continue", "/good")
			p.wantText(p.ok("skills", "why", "stamp"), "test -e stamped", "you said /good")
			all := decode[[]app.SkillInfo](t, p.ok("skills", "list", "--json"))
			if got := all[slices.IndexFunc(all, func(s app.SkillInfo) bool { return s.Name == "stamp" })].ExecutionCount; got != want {
				t.Errorf("%d outcomes count, want %d", got, want)
			}
		})
	}
}
