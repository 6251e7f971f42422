package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/llm/mockapi"
	"github.com/assay-agent/assay/internal/skill/starter"
)

type storedConversation struct {
	Entries []struct {
		Kind string
		Body struct {
			ID, Status, Text string
			CallID           string `json:"call_id"`
			Args             struct{ Command string }
		}
	}
}

// Each kill falls at a random share of the time that an undisturbed run takes,
// from start-up and the creation of the store to shut-down.
func TestKillAtRandomMoments(t *testing.T) {
	t.Parallel()
	const kills, stepsPerTurn, killsPerHome = 100, 5, 5
	random := rand.New(rand.NewPCG(1, 2))
	landed, cutCalls := 0, 0
	for landed < kills {
		var (
			mu       sync.Mutex
			issued   int
			finished = map[string]string{} // every result that the model has ever been shown
			previous *mockapi.Request
		)
		m := newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
			mu.Lock()
			defer mu.Unlock()
			for _, message := range request.Messages {
				if message.Role == "tool" {
					finished[message.CallID] = message.Text
				}
			}
			// A dead process's request can arrive after its successor's.
			if previous != nil && len(request.Messages) >= len(previous.Messages) {
				if err := mockapi.Extends(previous, request); err != nil {
					t.Errorf("history changed across a kill: %v", err)
				}
			}
			previous = request
			if resultsSinceUser(request) == stepsPerTurn || strings.HasSuffix(last(request).Text, "wrap up") {
				return mockapi.Reply{Text: "finished"}
			}
			issued++
			return shell(fmt.Sprintf("echo %d >> ran; sleep 0.005; echo step %d", issued, issued))
		})
		span := timeOfOneRun(m, &mu, &previous, finished)

		for range killsPerHome {
			cmd := m.command("run", "--continue", "work")
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Duration(random.Float64() * float64(span)))
			_ = cmd.Process.Kill()
			if _ = cmd.Wait(); !cmd.ProcessState.Exited() {
				landed++
			}
			if report := m.run("--continue", "wrap up"); report.Answer != "finished" {
				t.Fatalf("--continue gave %+v", report)
			}
		}
		mu.Lock()
		cutCalls += checkAfterKills(m, finished)
		mu.Unlock()
	}
	if cutCalls == 0 {
		t.Error("no kill fell inside a call, so the test showed nothing about them")
	}
	t.Logf("%d kills, %d of them inside a call", landed, cutCalls)
}

// timeOfOneRun runs in a home and project of its own, and leaves no trace in the model's memory.
func timeOfOneRun(m *machine, mu *sync.Mutex, previous **mockapi.Request, finished map[string]string) time.Duration {
	config, _ := os.ReadFile(filepath.Join(m.home, "config.toml"))
	rehearsal := &machine{T: m.T, home: m.TempDir(), user: m.TempDir(), project: m.TempDir()}
	rehearsal.write(filepath.Join(rehearsal.home, "config.toml"), string(config))
	started := time.Now()
	rehearsal.run("work")
	mu.Lock()
	defer mu.Unlock()
	*previous = nil
	clear(finished)
	return time.Since(started)
}

func checkAfterKills(m *machine, shown map[string]string) (interrupted int) {
	m.ok("doctor", "--offline")
	commands, results := map[string]string{}, map[string]string{}
	for _, entry := range decode[storedConversation](m.T, m.ok("sessions", "show", "--json")).Entries {
		switch body := entry.Body; entry.Kind {
		case "call":
			commands[body.ID] = body.Args.Command
		case "result":
			if _, twice := results[body.CallID]; twice {
				m.Errorf("call %s has two results", body.CallID)
			}
			results[body.CallID] = body.Text
			if body.Status == "interrupted" {
				interrupted++
				if !strings.Contains(shown[body.CallID], "Interrupted") {
					m.Errorf("the model was not told that call %s was interrupted", body.CallID)
				}
			}
		}
	}
	for id, text := range shown {
		if stored, ok := results[id]; !ok || !strings.HasPrefix(text, stored) {
			m.Errorf("the finished step %s (%q) is stored as %q", id, text, stored)
		}
	}
	recorded := map[string]bool{}
	for id, command := range commands {
		recorded[strings.Fields(command)[1]] = true
		if _, ok := results[id]; !ok {
			m.Errorf("call %s has no result", id)
		}
	}
	ran := strings.Fields(m.read("ran"))
	for i, number := range ran {
		if slices.Contains(ran[:i], number) || !recorded[number] {
			m.Errorf("command %s ran twice, or without being recorded: %v", number, ran)
		}
	}
	return interrupted
}

func TestForegroundCommandDiesWithAssay(t *testing.T) {
	t.Parallel()
	for signal, wantStatus := range map[syscall.Signal]string{syscall.SIGKILL: "interrupted", syscall.SIGINT: "cancelled", syscall.SIGTERM: "cancelled"} {
		t.Run(signal.String(), func(t *testing.T) {
			m := newMachine(t, "chat", func(*mockapi.Request) mockapi.Reply { return shell("{ echo up; sleep 300; } > alive & wait") })
			// The pipe has a writer for exactly as long as the command's child lives.
			path := filepath.Join(m.project, "alive")
			if err := syscall.Mkfifo(path, 0o600); err != nil {
				t.Fatal(err)
			}
			pipe, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
			if err != nil {
				t.Fatal(err)
			}
			defer syscall.Close(pipe)
			cmd := m.command("run", "--yes", "wait")
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			m.eventually("the command runs", func() bool { n, _ := syscall.Read(pipe, make([]byte, 8)); return n > 0 })
			_ = cmd.Process.Signal(signal)
			if _ = cmd.Wait(); signal != syscall.SIGKILL && cmd.ProcessState.ExitCode() != 130 {
				t.Errorf("exit code %d, want 130", cmd.ProcessState.ExitCode())
			}
			m.eventually("the command is gone", func() bool { n, err := syscall.Read(pipe, make([]byte, 8)); return n == 0 && err == nil })
			if record := m.ok("sessions", "show"); !strings.Contains(record, "result "+wantStatus) {
				t.Errorf("the call is not recorded as %s:\n%s", wantStatus, record)
			}
		})
	}
}

func TestEightProcessesShareAHome(t *testing.T) {
	t.Parallel()
	const processes, steps = 8, 12
	m := newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
		switch n := resultsSinceUser(request); n {
		case steps:
			return mockapi.Reply{Text: "finished"}
		case 3:
			return call("session_search", map[string]string{"query": "step"})
		case 4:
			name := "skill-" + strconv.Itoa(rand.Int())
			return call("skill_manage", map[string]string{"action": "create", "name": name, "description": "Work in steps.", "content": "1. Work."})
		case 5:
			return call("skills_list", map[string]string{"query": "steps"})
		default:
			return shell(fmt.Sprintf("echo step %d", n))
		}
	})
	// First on a home with no store yet, then all in one conversation.
	for _, args := range [][]string{{"run", "--json", "work"}, {"run", "--json", "--continue", "work"}} {
		var wg sync.WaitGroup
		outcomes := make([]outcome, processes)
		for i := range outcomes {
			wg.Go(func() { outcomes[i] = capture(m.command(args...)) })
		}
		wg.Wait()
		for _, result := range outcomes {
			if result.code != 0 || strings.Contains(result.stderr, "✗") || strings.Contains(result.stderr, "interrupted") {
				t.Fatalf("exit %d:\n%s", result.code, result.stderr)
			}
			if report := decode[app.Report](t, result.stdout); report.Steps != steps+1 {
				t.Errorf("%d steps, want %d", report.Steps, steps+1)
			}
		}
	}
	turns := 0
	for _, conversation := range decode[[]struct{ Turns int }](t, m.ok("sessions", "list", "--json")) {
		turns += conversation.Turns
	}
	if skills := decode[[]app.SkillInfo](t, m.ok("skills", "list", "--json")); turns != 2*processes || len(skills) != 2*processes+len(starter.Shipped()) {
		t.Errorf("%d turns and %d skills are stored, want %d of each beside the starter skills", turns, len(skills), 2*processes)
	}
}

func TestKilledReflectionIsTakenUp(t *testing.T) {
	t.Parallel()
	reflecting := make(chan struct{}, 1)
	var once sync.Once
	m := newMachine(t, "chat", func(request *mockapi.Request) (reply mockapi.Reply) {
		steps := resultsSinceUser(request)
		switch {
		case !slices.Contains(request.Tools, "read_record") && steps < 5 && strings.HasSuffix(request.Messages[0].Text, "work"):
			return shell(fmt.Sprintf("echo step %d", steps))
		case !slices.Contains(request.Tools, "read_record") || steps > 0:
			return mockapi.Reply{Text: "finished"}
		}
		reply = call("skill_manage", map[string]string{"action": "create", "name": "count-steps", "description": "Count steps.", "content": "1. Count."})
		once.Do(func() { reply = mockapi.Reply{Hang: true}; reflecting <- struct{}{} })
		return reply
	})
	m.ok("config", "set", "memory.skill_generation", "true")
	answer, err := os.Create(filepath.Join(m.project, "answer"))
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Close()
	cmd := m.command("run", "work")
	cmd.Stdout = answer
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	m.eventually("reflection starts", func() bool { return len(reflecting) > 0 })
	if got := m.read("answer"); got != "finished\n" {
		t.Errorf("reflection began before the answer was printed: %q", got)
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()

	if next := capture(m.command("run", "hello")); !strings.Contains(next.stderr, "Learned the skill count-steps") {
		t.Errorf("the next start did not take reflection up:\n%s", next.stderr)
	}
	if again := capture(m.command("run", "hello")); again.stderr != "" {
		t.Errorf("reflection ran once more:\n%s", again.stderr)
	}
}
