package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/assay-agent/assay/internal/llm/mockapi"
)

var wires = []string{"chat", "responses", "anthropic", "gemini"}

func TestEachRequestExtendsTheOneBefore(t *testing.T) {
	t.Parallel()
	awkward := []mockapi.Reply{
		shell(`printf '<a href="x">&amp; \342\200\250 \377 日本語\n'`),
		{Text: "Two at once <&>.", Reasoning: "Think <first>.", Calls: slices.Concat(shell("echo a && echo b > out").Calls, shell("exit 3").Calls)},
		{Calls: []mockapi.Call{{Name: "tool_call", Args: []byte(`{ "name" : "todo", "arguments": {"todos": [{"content": "x \u003c y"}]} }`)}}},
		{Text: "Finished.", Reasoning: "Enough."},
	}
	for _, wire := range wires {
		t.Run(wire, func(t *testing.T) {
			var mu sync.Mutex
			var requests []*mockapi.Request
			m := newMachine(t, wire, func(request *mockapi.Request) mockapi.Reply {
				mu.Lock()
				defer mu.Unlock()
				requests = append(requests, request)
				return awkward[(len(requests)-1)%len(awkward)]
			})
			m.write(filepath.Join(m.project, "AGENTS.md"), "First rules.")
			m.write(filepath.Join(m.project, "dot.gif"), "GIF89a\x01\x00\x01\x00\x00\x00\x00;")
			m.run("--image", "dot.gif", "first <task> \xff")

			// Nothing that changes between runs may reach what was already sent.
			m.write(filepath.Join(m.project, "AGENTS.md"), "Other rules.")
			m.write(filepath.Join(m.home, "SOUL.md"), "Be terse.")
			m.write(filepath.Join(m.home, "skills/second-task/SKILL.md"), "---\nname: second-task\ndescription: Do the second task.\n---\nDo it.")
			m.run("--continue", "second task")
			m.run("--continue", "third task")

			if len(requests) != 3*len(awkward) {
				t.Fatalf("%d requests, want %d", len(requests), 3*len(awkward))
			}
			for i := 1; i < len(requests); i++ {
				if err := mockapi.Extends(requests[i-1], requests[i]); err != nil {
					t.Errorf("request %d: %v", i+1, err)
				}
			}
			if requests[0].Messages[0].Images != 1 {
				t.Error("the image was not sent")
			}
		})
	}
}

func TestFirstRequestStaysSmallAsTheLibraryGrows(t *testing.T) {
	t.Parallel()
	for _, wire := range wires {
		sizes := make(chan int, 1)
		m := newMachine(t, wire, func(request *mockapi.Request) mockapi.Reply {
			sizes <- len(request.Body)
			return mockapi.Reply{Text: "ok"}
		})
		for i := range 200 {
			m.write(filepath.Join(m.home, fmt.Sprintf("skills/deploy-%d/SKILL.md", i)),
				fmt.Sprintf("---\nname: deploy-%d\ndescription: %s\n---\nSteps.", i, strings.Repeat("Deploy the service. ", 50)))
		}
		m.run("deploy the service")
		if size := <-sizes; size > 8000 {
			t.Errorf("%s: the first request has %d bytes, want at most 8000", wire, size)
		}
	}
}

func TestWorksInAnEightThousandTokenWindow(t *testing.T) {
	t.Parallel()
	const window, steps, task = 8192, 60, "Read all the logs, and keep this sentence."
	for name, configured := range map[string]bool{"configured": true, "learnt from a refusal": false} {
		t.Run(name, func(t *testing.T) {
			var mu sync.Mutex
			step, refusals, summaries := 0, 0, 0
			m := newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
				mu.Lock()
				defer mu.Unlock()
				tokens := len(request.Body) / 3
				if tokens > window {
					refusals++
					return mockapi.Reply{Status: http.StatusBadRequest, Body: `{"error":{"code":400,"type":"exceed_context_size_error","message":"too long","n_ctx":8192}}`}
				}
				if len(request.Tools) == 0 {
					summaries++
					return mockapi.Reply{Text: "Done: some logs were read.", InputTokens: tokens}
				}
				if first := request.Messages[0].Text; !strings.Contains(first, task) || summaries > 0 && !strings.Contains(first, "[pending] read every log") {
					t.Errorf("the request or the plan is gone at step %d:\n%s", step, first)
				}
				var reply mockapi.Reply
				switch step++; {
				case step == 1:
					reply = parseReply(`call todo {"todos":[{"content":"read every log"}]}`)
				case step > steps:
					reply.Text = "finished"
				case step%10 == 0:
					for i := range 8 {
						reply.Calls = append(reply.Calls, shell(fmt.Sprintf("seq %d 9000", step+i)).Calls...)
					}
				case step%7 == 0:
					reply = call("write_file", map[string]string{"path": fmt.Sprint("notes", step), "content": strings.Repeat("a long note\n", 500)})
				default:
					reply = shell(fmt.Sprintf("seq %d 20000", step))
				}
				reply.InputTokens = tokens
				return reply
			})
			m.write(filepath.Join(m.project, "AGENTS.md"), strings.Repeat("A rule of the project.\n", 2000))
			allowedRefusals := 1
			if configured {
				m.ok("config", "set", "model.context_window", "8192")
				allowedRefusals = 0
			}
			if report := m.run(task); report.Answer != "finished" || refusals > allowedRefusals || summaries == 0 {
				t.Errorf("answer %q after %d refusals and %d summaries", report.Answer, refusals, summaries)
			}
		})
	}
}
