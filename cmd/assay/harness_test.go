package main

import (
	"bytes"
	"encoding/json"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/llm/mockapi"
)

// machine is a scratch home and project with a scripted model, for the tests
// that need more control than a script has.
type machine struct {
	*testing.T
	home, user, project string
	uid                 int // to run as, if not 0
}

func newMachine(t *testing.T, wire string, respond func(*mockapi.Request) mockapi.Reply) *machine {
	t.Helper()
	server := httptest.NewServer(mockapi.Handler(respond))
	t.Cleanup(server.Close)
	m := &machine{T: t, home: t.TempDir(), user: t.TempDir(), project: t.TempDir()}
	m.write(filepath.Join(m.home, "config.toml"), configFor(server.URL, wire))
	return m
}

func (m *machine) write(path, content string) {
	m.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		m.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		m.Fatal(err)
	}
}

// read returns a file of the project, or "" if there is none.
func (m *machine) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(m.project, name))
	return string(data)
}

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.SysProcAttr = m.project, m.credential()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + m.user, "ASSAY_HOME=" + m.home, "ASSAY_KEYRING=off", "TERM=xterm", "NO_COLOR=1"}
	return cmd
}

type outcome struct {
	stdout, stderr string
	code           int
}

func capture(cmd *exec.Cmd) outcome {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return outcome{stderr: err.Error(), code: -1}
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// ok runs Assay and returns its standard output.
func (m *machine) ok(args ...string) string {
	m.Helper()
	result := capture(m.command(args...))
	if result.code != 0 {
		m.Fatalf("assay %s: exit %d\n%s", strings.Join(args, " "), result.code, result.stderr)
	}
	return result.stdout
}

// run takes one turn, which must end with exit 0.
func (m *machine) run(args ...string) app.Report {
	m.Helper()
	return decode[app.Report](m.T, m.ok(append([]string{"run", "--json"}, args...)...))
}

func decode[T any](t *testing.T, data string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(data), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, data)
	}
	return value
}

func (m *machine) eventually(what string, holds func() bool) {
	m.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.Fatalf("gave up waiting until %s", what)
		}
	}
}

func call(name string, args map[string]string) mockapi.Reply {
	encoded, _ := json.Marshal(args)
	return mockapi.Reply{Calls: []mockapi.Call{{Name: name, Args: encoded}}}
}

func shell(command string) mockapi.Reply {
	return call("terminal", map[string]string{"command": command})
}

func last(request *mockapi.Request) mockapi.Message { return request.Messages[len(request.Messages)-1] }

// resultsSinceUser counts the steps of the current turn.
func resultsSinceUser(request *mockapi.Request) (count int) {
	for _, message := range request.Messages {
		switch message.Role {
		case "user":
			count = 0
		case "tool":
			count++
		}
	}
	return count
}
