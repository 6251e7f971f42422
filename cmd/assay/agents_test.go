package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/assay-agent/assay/internal/llm/mockapi"
)

// troupe plays several agents at once. Each follows the part whose cue comes first in its first message.
type troupe struct {
	*machine

	mu    sync.Mutex
	parts map[string][]mockapi.Reply
	heard map[string][]*mockapi.Request
}

func newTroupe(t *testing.T) *troupe {
	t.Parallel()
	p := &troupe{parts: map[string][]mockapi.Reply{}, heard: map[string][]*mockapi.Request{}}
	p.machine = newMachine(t, "chat", p.respond)
	p.ok("config", "set", "sandbox.enabled", fmt.Sprint(sandboxHolds()))
	p.ok("config", "set", "memory.skill_generation", "false")
	return p
}

// plays sets a part, whose last reply repeats.
func (p *troupe) plays(cue string, replies ...mockapi.Reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.parts[cue] = replies
}

func (p *troupe) respond(request *mockapi.Request) mockapi.Reply {
	p.mu.Lock()
	cue, first, step := "", math.MaxInt, 0
	for known := range p.parts {
		if at := strings.Index(request.Messages[0].Text, known); at >= 0 && at < first {
			cue, first = known, at
		}
	}
	for _, message := range request.Messages {
		if message.Role == "assistant" {
			step++
		}
	}
	p.heard[cue] = append(p.heard[cue], request)
	replies := p.parts[cue]
	p.mu.Unlock()
	if len(replies) == 0 {
		return mockapi.Reply{Status: 400, Body: "nobody has that part"}
	}
	return replies[min(step, len(replies)-1)]
}

func (p *troupe) requests(cue string) []*mockapi.Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.heard[cue])
}

// told is all that a part's latest request held.
func (p *troupe) told(cue string) string {
	p.Helper()
	requests := p.requests(cue)
	if len(requests) == 0 {
		p.Fatalf("the model was never asked about %q", cue)
	}
	request := requests[len(requests)-1]
	all := request.System
	for _, message := range request.Messages {
		all += "\n" + message.Text
	}
	return all
}

func (p *troupe) wantExit(code int, args ...string) outcome {
	p.Helper()
	got := capture(p.command(args...))
	if got.code != code {
		p.Fatalf("%v gave %+v, want exit %d", args, got, code)
	}
	return got
}

// begin starts Assay, and ends it with the test at the latest.
func (p *troupe) begin(args ...string) *exec.Cmd {
	cmd := p.command(args...)
	if err := cmd.Start(); err != nil {
		p.Fatal(err)
	}
	p.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd
}

func (p *troupe) git(args ...string) string {
	p.Helper()
	out, err := exec.Command("git", append([]string{"-C", p.project}, args...)...).CombinedOutput()
	if err != nil {
		p.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (p *troupe) makeRepository() {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		p.Skip("it needs git")
	}
	p.write(filepath.Join(p.project, "README"), "hello\n")
	p.git("init", "-q")
	p.git("config", "user.name", "Test")
	p.git("config", "user.email", "test@example.org")
	p.git("add", ".")
	p.git("commit", "-qm", "Start")
}

func uses(name, args string) mockapi.Reply {
	return mockapi.Reply{Calls: []mockapi.Call{{Name: name, Args: json.RawMessage(args)}}}
}

func answers(text string) mockapi.Reply { return mockapi.Reply{Text: text} }

func (p *troupe) has(name string) bool {
	_, err := os.Stat(filepath.Join(p.project, name))
	return err == nil
}
