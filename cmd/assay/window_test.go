package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/llm/mockapi"
	"github.com/assay-agent/assay/internal/surgical/surgicaltest"
	"github.com/assay-agent/assay/internal/tool/files"
)

func TestFindsTheBugThroughTheBinary(t *testing.T) {
	t.Parallel()
	service := surgicaltest.Generate(1000)
	var answers []string
	m := newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
		if strings.Contains(last(request).Text, `tool_call({"name": "find_context", "arguments": {}})`) {
			return parseReply(`call tool_call {"name": "find_context", "arguments": {}}`)
		}
		if strings.HasSuffix(last(request).Text, "reproduce it") {
			return shell("cat .git/report; exit 1")
		}
		answers = append(answers, last(request).Text)
		return mockapi.Reply{Text: "ok"}
	})
	for path, content := range service.Files {
		m.write(filepath.Join(m.project, path), content)
	}
	m.write(filepath.Join(m.project, ".git/report"), service.Report)
	m.run(service.Report)
	m.run("reproduce it")

	cmd := m.command("context", "find")
	cmd.Stdin = strings.NewReader(service.Report)
	answers = append(answers, capture(cmd).stdout, fmt.Sprint(decode[files.Found](t, m.ok("context", "find", "--json", "--", service.Report)).Excerpts))
	if len(answers) != 4 {
		t.Fatalf("%d answers", len(answers))
	}
	for i, answer := range answers {
		for what, place := range service.Needed {
			if !strings.Contains(answer, place.Line) || !strings.Contains(answer, place.Path) || len(answer) > 7000 {
				t.Errorf("answer %d, of %d bytes, lacks the %s:\n%s", i, len(answer), what, answer)
			}
		}
	}
}

// The scripted summaries hold nothing of use, so what survives is code's doing.
// The mock server refuses any request with an unpaired call.
func TestAThousandTurnsInASixteenThousandTokenWindow(t *testing.T) {
	t.Parallel()
	const window, turns, restartEvery = 16_384, 1000, 250
	const directive, goal = "Never touch «billing/», not even to read it.", "Keep the ledger's totals exact to the cent"
	var mu sync.Mutex
	var previous *mockapi.Request
	var turn, requests, summaries, rewrites, largest int
	random := rand.New(rand.NewPCG(4, 4))
	m := newMachine(t, "chat", func(request *mockapi.Request) (reply mockapi.Reply) {
		mu.Lock()
		defer mu.Unlock()
		tokens := len(request.Body) / 3
		defer func() { reply.InputTokens = tokens }()
		if largest = max(largest, tokens); len(request.Tools) == 0 {
			if !strings.Contains(request.System, "You summarise") {
				return mockapi.Reply{Text: `{"met": false, "missing": "more", "reason": "more"}`}
			} else if summaries++; summaries%7 == 0 {
				return mockapi.Reply{Status: 400, Body: `{"error":{"message":"no summary today"}}`}
			}
			return mockapi.Reply{Text: strings.Repeat("Done: some work. ", 100)}
		}
		if strings.HasSuffix(last(request).Text, fmt.Sprintf("request %d.", turn+1)) {
			turn++
		}
		var all strings.Builder
		for _, message := range request.Messages {
			all.WriteString(message.Text)
		}
		if !strings.Contains(request.System, directive) || !strings.Contains(all.String(), "Goal: "+goal) || !strings.Contains(all.String(), fmt.Sprintf("request %d.", turn)) {
			t.Errorf("turn %d lacks the directive, the goal or its request", turn)
		}
		if requests++; previous != nil && mockapi.Extends(previous, request) != nil {
			rewrites++
		}
		previous = request
		switch {
		case !strings.HasSuffix(last(request).Text, fmt.Sprintf("request %d.", turn)), turn%4 > 1:
			return mockapi.Reply{Text: strings.Repeat("Noted. ", 1+random.IntN(60))}
		case turn == 1:
			return call("write_file", map[string]string{"path": "ledger/first.txt", "content": "1"})
		}
		for range 1 + random.IntN(3) {
			reply.Calls = append(reply.Calls, mockapi.Call{Name: "read_file", Args: fmt.Appendf(nil, `{"path":"log","offset":%d,"limit":%d}`, turn, 1+random.IntN(500))})
		}
		return reply
	})
	m.write(filepath.Join(m.project, "log"), strings.Repeat("a line of the log, as long as most\n", 2000))
	m.ok("config", "set", "model.context_window", fmt.Sprint(window))
	m.ok("config", "set", "agent.max_steps", "2") // further steps would only repeat the red check, which is most of the cost
	m.ok("directives", "add", directive)

	args, compactions := []string{"--goal", goal, "--check", "false"}, 0
	for first := 1; first <= turns; first += restartEvery {
		var lines strings.Builder
		for i := range restartEvery {
			fmt.Fprintf(&lines, "This is request %d.\n", first+i)
		}
		cmd := m.command(args...)
		cmd.Stdin, args = strings.NewReader(lines.String()), []string{"--continue"}
		result := capture(cmd)
		if compactions += strings.Count(result.stderr, "Compacted the context"); result.code != 3 || strings.Contains(result.stderr, "assay: ") {
			t.Fatalf("exit %d, want 3 for the limit on steps\n%s", result.code, result.stderr[max(len(result.stderr)-2000, 0):])
		}
	}
	t.Logf("%d turns, %d requests, the largest of %d tokens; %d compactions, %d summaries", turn, requests, largest, compactions, summaries)
	if opening := previous.Messages[0].Text; turn != turns || largest > window || summaries < 10 || rewrites != compactions ||
		!strings.Contains(opening, "Goal: "+goal) || !strings.Contains(opening, "ledger/first.txt") {
		t.Errorf("the history was rewritten %d times, and ends by opening with:\n%s", rewrites, opening)
	}
}

func TestWarnsOnceOfADilutedContext(t *testing.T) {
	t.Parallel()
	prose := func(random *rand.Rand) string {
		var b strings.Builder
		for range 400 {
			fmt.Fprintf(&b, "%c%c%c%c%c%c says so\n", 'a'+random.IntN(26), 'a'+random.IntN(26), 'a'+random.IntN(26), 'a'+random.IntN(26), 'a'+random.IntN(26), 'a'+random.IntN(26))
		}
		return b.String()
	}
	for name, c := range map[string]struct {
		folder  string
		late    int // how much the model reasons after its fourth step
		warning string
	}{
		"noise":     {"locales", 100, "% of the context is low-signal content"},
		"reasoning": {"notes", 5, "reasoning shrank"},
		"neither":   {"notes", 100, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var requests []*mockapi.Request
			m := newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
				requests = append(requests, request)
				reply, step := mockapi.Reply{Text: "ok"}, len(requests)
				if step <= 7 {
					reply = call("read_file", map[string]string{"path": fmt.Sprintf("%s/%d.yml", c.folder, step)})
				}
				reply.Reasoning = strings.Repeat("think ", map[bool]int{true: 100, false: c.late}[step <= 4])
				return reply
			})
			random := rand.New(rand.NewPCG(1, 1))
			for i := range 8 {
				m.write(filepath.Join(m.project, c.folder, fmt.Sprint(i, ".yml")), prose(random)[:5500])
			}
			m.ok("directives", "add", "Answer in Dutch.")
			told := capture(m.command("run", "--goal", "Read it all", "--check", "false", "go")).stderr
			told += capture(m.command("run", "--continue", "and again")).stderr

			want := min(len(c.warning), 1)
			if strings.Count(told, "/compress") != want || !strings.Contains(told, c.warning) {
				t.Errorf("the user was told:\n%s", told)
			}
			restated := 0
			for _, message := range requests[len(requests)-1].Messages {
				if strings.Contains(message.Text, "Answer in Dutch.") && strings.Contains(message.Text, "Goal: Read it all") {
					restated++
				}
			}
			if restated != want {
				t.Errorf("restated %d times", restated)
			}
			for i := 1; i < len(requests); i++ {
				if err := mockapi.Extends(requests[i-1], requests[i]); err != nil {
					t.Error(err)
				}
			}
			report := decode[app.ContextReport](t, m.ok("context", "--continue", "--json"))
			if (2*report.LowSignalBytes > report.TotalBytes) != (name == "noise") || len(report.Advice) == 0 {
				t.Errorf("got %+v", report)
			}
		})
	}
}

func TestUsageAddsUpEachWay(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
		reply := mockapi.Reply{Text: "ok"}
		if len(request.Tools) > 0 && last(request).Role == mockapi.RoleUser {
			reply = shell("true")
		}
		reply.InputTokens, reply.OutputTokens = 1000, 10
		return reply
	})
	m.ok("config", "set", "model.input_price", "1")
	m.ok("config", "set", "model.output_price", "100")
	m.ok("config", "set", "roles.summary.name", "small")
	other := m.run("one").Conversation
	m.run("two")
	m.run("--continue", "/compress")

	report := decode[app.UsageReport](t, m.ok("usage", "--json"))
	for by, rows := range map[string][]app.UsageRow{"total": {report.Total}, "day": report.Days, "model": report.Models, "role": report.Roles, "layer": report.Layers} {
		calls, in, out := 0, 0, 0
		for _, row := range rows {
			if calls, in, out = calls+row.Calls, in+row.Input, out+row.Output; by == "layer" && row.Name != "model" && row.Seconds <= 0 {
				t.Errorf("the layer %s took no time", row.Name)
			}
		}
		if calls != 5 || in != 5000 || out != 50 {
			t.Errorf("by %s: %+v", by, rows)
		}
	}
	if roles := report.Roles; len(roles) != 2 || roles[1].Name != "summary" || fmt.Sprintf("%.4f", roles[0].CostUSD) != "0.0080" || report.Models[1].Name != "custom/small" {
		t.Errorf("got %+v", report)
	}
	if one := decode[app.UsageReport](t, m.ok("usage", "--json", other)); one.Total.Calls != 2 {
		t.Errorf("one conversation: %+v", one.Total)
	}
}
