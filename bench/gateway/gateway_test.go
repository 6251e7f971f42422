package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/assay-agent/assay/internal/llm/mockapi"
)

func TestOnlyWorkThatWasDoneGetsItsAnswer(t *testing.T) {
	user := func(r request) mockapi.Message { return mockapi.Message{Role: mockapi.RoleUser, Text: r.words} }
	ask := func(messages ...mockapi.Message) mockapi.Reply {
		return respond(&mockapi.Request{Tools: []string{"terminal"}, Messages: messages})
	}
	var args struct{ Command string }
	if err := json.Unmarshal(ask(user(command(7))).Calls[0].Args, &args); err != nil {
		t.Fatal(err)
	}
	shell := exec.Command("sh", "-c", args.Command)
	shell.Dir = t.TempDir()
	output, err := shell.Output()
	if err != nil {
		t.Fatal(err)
	}
	for result, ran := range map[string]bool{string(output): true, "refused: " + args.Command: false} {
		if got := ask(user(command(7)), mockapi.Message{Role: mockapi.RoleTool, Text: result}).Text; (got == command(7).answer) != ran {
			t.Errorf("%q is answered with %q", result, got)
		}
	}
	if second := greeting(1); ask(user(second)).Text == second.answer || ask(user(greeting(0)), user(second)).Text != second.answer {
		t.Error("the second greeting's answer does not depend on the first")
	}
}

func TestUsageAddsUpTheTree(t *testing.T) {
	proc := fstest.MapFS{}
	for pid, parent := range map[int]int{10: 1, 11: 10, 12: 1} {
		for name, content := range map[string]string{
			"status":       fmt.Sprintf("Name:\tx\nPid:\t%d\nPPid:\t%d\nVmHWM:\t9 kB\n", pid, parent),
			"stat":         fmt.Sprintf("%d (a) b) S %d 0 0 0 0 0 0 0 0 0 900 900 3 4 20 0", pid, parent),
			"smaps_rollup": "[rollup]\nPss: 8192 kB\nPss_Anon: 1024 kB\nShared_Clean: 99 kB\nPrivate_Clean: 2048 kB\nPrivate_Dirty: 1024 kB\n",
		} {
			proc[fmt.Sprint(pid, "/", name)] = &fstest.MapFile{Data: []byte(content)}
		}
	}
	got, err := treeUsage(proc, 10, func(int) (time.Duration, error) { return time.Second, nil })
	if want := (usage{private: 6, anonymous: 2, proportional: 16, processes: 2, cpu: 2140 * time.Millisecond}); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEachMissFailsTheReport(t *testing.T) {
	const ms = time.Millisecond
	for missed, spoil := range map[string]func(results){
		"":                           func(results) {},
		"Before any message: anonym": func(r results) { r.idle[0].before.anonymous = 21 },
		"After a command: private":   func(r results) { r.idle[0].after.private = 21 },
		"After a command: anonymous": func(r results) { r.idle[1].after.anonymous = 99 },
		"After a command: CPU":       func(r results) { r.idle[0].after.cpu = 101 * ms },
		"A guest's message":          func(r results) { r.chats[1].guest = 13 * ms },
		"command in a rush":          func(r results) { r.chats[1].owner = 13 * ms },
		"command on its own":         func(r results) { r.chats[1].lone = 13 * ms },
		"Idle with jobs":             func(r results) { r.chats[1].rest.cpu = 101 * ms },
	} {
		ours, theirs := usage{anonymous: 20, private: 20, cpu: 99 * ms}, usage{anonymous: 100, private: 100}
		each := chatsResult{guest: 10 * ms, owner: 10 * ms, lone: 10 * ms, rest: ours}
		r := results{[]idleResult{{"Assay", ours, ours}, {"Hermes", theirs, theirs}}, []chatsResult{each, each}}
		spoil(r)
		var out strings.Builder
		if met := r.report(&out); met != (missed == "") {
			t.Errorf("%q: met = %v in\n%s", missed, met, &out)
		}
		for line := range strings.Lines(out.String()) {
			if strings.Contains(line, "missed") && !strings.Contains(line, missed) {
				t.Errorf("%q: also %s", missed, line)
			}
		}
	}
}
