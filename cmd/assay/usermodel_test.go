package main

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/assay-agent/assay/internal/llm/mockapi"
	"github.com/assay-agent/assay/internal/memory/usermodel"
)

// student plays a user model that finds what is there, invents what is not, and tries to override the user.
type student struct {
	passes     atomic.Int64
	chatTokens int
}

func (s *student) respond(request *mockapi.Request) mockapi.Reply {
	material := last(request).Text
	number := func(pattern string) string {
		return append(regexp.MustCompile(pattern).FindStringSubmatch(material), "0", "0")[1]
	}
	quote := func(words string) string {
		return fmt.Sprintf(`"evidence":[{"message":%s,"quote":%q}]`, number(`#(\d+) .*`+words), words)
	}
	var answer string
	switch {
	case strings.Contains(request.System, "Say what is missing"):
		answer = `{"missing":[{"text":"The user cycles to the office.",` + quote("cycling route") + `},{"text":"The user owns a yacht.",` + quote("my big yacht") +
			`},{"text":"The user eats steak.",` + quote("steak recipe") + `},{"text":"Docker is fine for the user.",` + quote("start docker") + `}]}`
	case strings.Contains(request.System, "Say what conflicts"):
		answer = `{"conflicts":[{"with":"d1","observed":"The user asks for Docker.",` + quote("start docker") + `}]}`
	case strings.Contains(request.System, "Say what to keep"):
		answer = `{"keep":[{"candidate":1},{"candidate":2,"replaces":"f` + number(`f(\d+) \(stated\) I never eat`) + `"},{"candidate":3},{"candidate":9}]}`
	default:
		return mockapi.Reply{Text: "Fine.", InputTokens: s.chatTokens}
	}
	s.passes.Add(1)
	return mockapi.Reply{Text: answer}
}

func TestUserModelInfersWithEvidenceAndAsksOnce(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "chat", (&student{}).respond)
	m.ok("directives", "add", "--deny", "docker *", "Never use Docker.")
	m.ok("memory", "add", "I never eat steak.")
	study := func() usermodel.Report {
		for _, message := range []string{"Plan my cycling route to the office", "Find a steak recipe", "Just start docker"} {
			m.run(message)
		}
		return decode[usermodel.Report](t, m.ok("memory", "model", "--json"))
	}
	first := study()
	if len(first.Saved) != 1 || first.Saved[0].Stated || len(first.Questions) != 2 || len(first.Dropped) != 2 {
		t.Fatalf("the first run gave %+v", first)
	}
	if why := m.ok("memory", "why", "cycles"); !strings.Contains(why, "inferred") || !strings.Contains(why, "Plan my cycling route") {
		t.Errorf("why says:\n%s", why)
	}
	if listed := m.ok("memory", "list"); !strings.Contains(listed, "never eat steak") || strings.Contains(listed, "eats steak") {
		t.Errorf("before an answer:\n%s", listed)
	}
	if idle := decode[usermodel.Report](t, m.ok("memory", "model", "--json")); idle.Messages > 0 {
		t.Errorf("with nothing new: %+v", idle)
	}
	if second := study(); len(second.Saved)+len(second.Questions) > 0 {
		t.Errorf("the second run gave %+v", second)
	}

	rule, diet := fmt.Sprint(first.Questions[0].ID), fmt.Sprint(first.Questions[1].ID)
	m.ok("memory", "answer", rule, "change", "Use Docker only on CI.")
	m.ok("memory", "answer", diet, "change")
	if rules := m.ok("directives", "list"); strings.Contains(rules, "Never") || !strings.Contains(rules, "only on CI") || !strings.Contains(rules, "denies") {
		t.Errorf("the directives are:\n%s", rules)
	}
	if listed := m.ok("memory", "list"); strings.Contains(listed, "never eat") || !regexp.MustCompile(`stated .*eats steak`).MatchString(listed) {
		t.Errorf("after the answer:\n%s", listed)
	}
	if capture(m.command("memory", "answer", diet, "keep")).code != 2 || m.ok("memory", "questions") != "" {
		t.Error("a question is still open")
	}
	m.ok("memory", "forget", "cycles")
	if left := m.filesHolding("cycles to"); len(left) > 0 {
		t.Errorf("%v hold what was forgotten", left)
	}
}

func TestUserModelRunsRarelyAndOnlyWhenItIsCheap(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		chatTokens int
		setting    []string
		passes     int64
	}{
		"once a day":            {5_000, nil, 2},
		"short conversations":   {200, nil, 0},
		"no allowance":          {5_000, []string{"budget.background_daily_tokens", "0"}, 0},
		"with memory being off": {5_000, []string{"memory.enabled", "false"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := &student{chatTokens: c.chatTokens}
			m := newMachine(t, "chat", model.respond)
			m.ok("config", "unset", "memory.user_modeling")
			if c.setting != nil {
				m.ok(append([]string{"config", "set"}, c.setting...)...)
			}
			for turn := 1; turn <= 42; turn++ {
				if m.run("Plan my cycling route"); turn < 20 && model.passes.Load() > 0 {
					t.Fatalf("it ran after %d turns", turn)
				}
			}
			if model.passes.Load() != c.passes { // with nothing known, nothing can conflict
				t.Errorf("%d passes, want %d", model.passes.Load(), c.passes)
			}
		})
	}
}
