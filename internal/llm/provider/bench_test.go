package provider

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/llm"
)

// BenchmarkStep measures a request over loopback whose last step is new. Each
// step is a call and a result of 1 kB.
func BenchmarkStep(b *testing.B) {
	url := handle(b, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, anyWire)
	})
	output := strings.Repeat("a line of a tool's output, 40 bytes long\n", 25)
	step := func(n int) []*llm.Message {
		call := llm.Call{ID: fmt.Sprint("call_", n), Name: "terminal", Args: []byte(`{"command":"ls"}`)}
		return []*llm.Message{{Role: llm.RoleAssistant, Calls: []llm.Call{call}}, {Role: llm.RoleTool, CallID: call.ID, Text: output}}
	}
	for _, wire := range []string{"chat", "responses", "anthropic", "gemini"} {
		for _, steps := range []int{5, 500} {
			b.Run(fmt.Sprint(wire, "/", steps), func(b *testing.B) {
				m := open(b, Settings{Name: "m", BaseURL: url, Wire: wire})
				req := llm.Request{System: strings.Repeat("prompt ", 500), Messages: []*llm.Message{{Role: llm.RoleUser, Text: "go"}}}
				for n := range steps {
					req.Messages = append(req.Messages, step(n)...)
				}
				b.ReportAllocs()
				for b.Loop() {
					copy(req.Messages[len(req.Messages)-2:], step(steps))
					if _, err := m.Stream(b.Context(), req, nil); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
