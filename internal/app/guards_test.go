package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/scripted"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/tool"
)

func TestMain(m *testing.M) {
	sandbox.ServeIfHelper()
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type commandArgs struct {
	Command string `json:"command"`
}

// BenchmarkStep takes steps whose tool does nothing, through a session as it is
// really wired, with a deny pattern in force. The cost of the guards is the
// difference between guarded and bare.
func BenchmarkStep(b *testing.B) {
	lines := []string{"cat notes.txt | grep -n word%d", "go test ./... -run Test%d 2>&1 | tail -20", "git log -%d --oneline && ls -la", "sed -i s/a/b%d/ notes.txt"}
	output := strings.Repeat("ok  \texample.org/project/internal/parser\t0.012s\n", 80)
	for _, mode := range []string{"bare", "guarded"} {
		b.Run(mode, func(b *testing.B) {
			folder := b.TempDir()
			must(0, os.WriteFile(filepath.Join(folder, "notes.txt"), nil, 0o600))
			a := must(Open(ScratchHome(b.TempDir())))
			defer a.Close()
			must(a.AddDirective("Never use Docker.", []string{"docker *"}))
			a.Config.Agent.MaxSteps = 0

			step := 0
			a.StandIn = scripted.Always(func(request llm.Request) (llm.Reply, error) {
				if step++; step > 1 && !b.Loop() { // the first step starts the helper
					return scripted.Say("Finished.")(request)
				}
				return scripted.Call("terminal", fmt.Sprintf(`{"command":%q}`, fmt.Sprintf(lines[step%len(lines)], step)))(request)
			})
			session := must(a.Start(NewConversation(folder), User{Yes: true}))
			defer session.Close()
			door := session.agent.Door
			door.Tools = tool.NewSet([]*tool.Tool{tool.New(tool.Def[commandArgs]{
				Name:    "terminal",
				Effects: func(args commandArgs) tool.Effects { return tool.Effects{Command: args.Command, Dir: folder} },
				Run: func(context.Context, commandArgs) tool.Result {
					return tool.Result{Status: tool.StatusOK, ExitCode: new(0), Text: fmt.Sprint(output, "entry ", strings.Repeat("x", step%97), step)}
				},
			})}, nil)
			if mode == "bare" {
				door.Guards, door.Inspectors, door.Preparers = nil, nil, nil
			}
			if report := session.Send(b.Context(), Input{Text: "work"}, func(agent.Event) {}); report.Answer != "Finished." {
				b.Fatalf("%+v", report)
			}
		})
	}
}

func TestGateLeavesLinkLocalAddressesAlone(t *testing.T) {
	for host, want := range map[string]bool{"169.254.1.1": false, "[fe80::1]": false, "127.0.0.1": true, "example.org": true} {
		if isNotLinkLocal(host) != want {
			t.Errorf("%s: want %t", host, want)
		}
	}
}
