package app

import (
	"context"
	"testing"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/tool"
)

type silentModel struct{ llm.Model }

func withServer(t *testing.T, home Home) *App {
	t.Helper()
	a, err := Open(home)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Close() })
	a.Config.MCPServers, a.StandIn = []config.MCPServer{{Name: "notes", Command: "absent"}}, silentModel{}
	return a
}

func TestOnlyTheOwnersWorkGetsAServersTools(t *testing.T) {
	has := func(s *Session, err error) bool {
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		return s.agent.Door.Tools.Has("mcp__notes__read")
	}
	a, record := withServer(t, newHome(t.TempDir(), Operator{}, nil)), NewConversation(t.TempDir())
	if !has(a.Start(record, User{})) {
		t.Error("the owner lacks them")
	}
	if has(withServer(t, ScratchHome(t.TempDir())).Start(record, User{})) {
		t.Error("a scratch home has them")
	}
	guests := NewConversation(t.TempDir())
	if guests.Owner = (journal.Owner{Person: "someone"}); has(a.StartGuest(guests, 1)) {
		t.Error("a guest has them")
	}
	if a.Config.MemoryService = (config.MemoryService{Provider: "mcp", Server: "notes"}); has(a.Start(record, User{})) {
		t.Error("the memory service's tools are offered")
	}
}

type countingUser struct {
	answer tool.Answer
	asked  int
}

func (a *countingUser) Prompt(context.Context, tool.Call, string) (tool.Answer, error) {
	a.asked++
	return a.answer, nil
}

func TestALastingAnswerCoversOneToolWithAnyArguments(t *testing.T) {
	user := &countingUser{answer: tool.ForConversation}
	s, err := withServer(t, newHome(t.TempDir(), Operator{}, nil)).Start(NewConversation(t.TempDir()), User{Prompter: user})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for i, step := range []struct {
		name, args string
		asked      int
	}{{"mcp__notes__read", `{"id":1}`, 1}, {"mcp__notes__read", `{"id":2}`, 1}, {"mcp__notes__read_all", `{"id":1}`, 2}} {
		call := tool.Call{Name: step.name, Args: []byte(step.args), Effects: tool.Effects{Confirm: "is a tool"}}
		if err := s.agent.Door.Approver.Approve(t.Context(), call, []tool.Decision{{Verdict: tool.Ask}}); err != nil || user.asked != step.asked {
			t.Errorf("call %d: asked %d times, %v", i, user.asked, err)
		}
	}
}
