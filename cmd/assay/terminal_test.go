package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"github.com/assay-agent/assay/internal/llm/mockapi"
)

// screen is Assay on a real pseudo-terminal.
type screen struct {
	*machine
	cmd *exec.Cmd
	tty *os.File

	mu       sync.Mutex
	unread   string
	written  []byte // all of it
	emulator *vt.Emulator
}

func (m *machine) open(args ...string) *screen {
	m.Helper()
	return m.onTerminal(m.command(args...))
}

func (m *machine) onTerminal(cmd *exec.Cmd) *screen {
	m.Helper()
	s := &screen{machine: m, cmd: cmd, emulator: vt.NewEmulator(80, 24)}
	go func() { _, _ = io.Copy(io.Discard, s.emulator) }() // its replies to queries
	var err error
	if s.tty, err = pty.StartWithSize(s.cmd, &pty.Winsize{Rows: 24, Cols: 80}); err != nil {
		m.Skipf("needs a pseudo-terminal: %v", err)
	}
	m.Cleanup(func() {
		_ = s.cmd.Process.Kill()
		_ = s.tty.Close()
		if s.mu.Lock(); m.Failed() {
			m.Logf("the screen:\n%s", s.emulator.String())
		}
		s.mu.Unlock()
	})
	go func() {
		for buf := make([]byte, 4096); ; {
			n, err := s.tty.Read(buf)
			s.mu.Lock()
			s.unread, s.written = s.unread+string(buf[:n]), append(s.written, buf[:n]...)
			_, _ = s.emulator.Write(buf[:n])
			s.mu.Unlock()
			if err != nil {
				return
			}
		}
	}()
	return s
}

// await waits for text to appear, then types keys.
func (s *screen) await(text, keys string) {
	s.Helper()
	s.eventually("the screen shows "+text, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		_, rest, found := strings.Cut(s.unread, text)
		if found {
			s.unread = rest
		}
		return found
	})
	_, _ = s.tty.WriteString(keys)
}

func (s *screen) exitsWell() {
	s.Helper()
	if err := s.cmd.Wait(); err != nil {
		s.Errorf("assay ended with %v", err)
	}
}

// A dumb terminal gets the chat that goes line by line.
func TestChatInATerminal(t *testing.T) {
	t.Parallel()
	t.Run("screen", func(t *testing.T) { chatInATerminal(t, "xterm", "but copy it first") })
	t.Run("lines", func(t *testing.T) { chatInATerminal(t, "dumb", "[paste 2: 2 lines]") })
}

func chatInATerminal(t *testing.T, terminal, pasted string) {
	t.Parallel()
	m := newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
		said := last(request).Text
		switch {
		case last(request).Role == "tool":
			return mockapi.Reply{Text: "Result: " + said}
		case strings.HasSuffix(said, "clean up"):
			return shell("rm -rf build")
		case strings.HasSuffix(said, "ask me"):
			return parseReply(`call clarify {"question":"Which colour?","choices":["red","blue"]}`)
		case strings.HasSuffix(said, "ramble"):
			return mockapi.Reply{Text: "Once upon a time there", Hang: true}
		}
		_, words, _ := strings.Cut(said, "</context>\n\n")
		return mockapi.Reply{Text: "Heard [" + strings.ReplaceAll(words, "\n", "|") + "]\x1b[2J"}
	})
	m.write(filepath.Join(m.project, "build", "out"), "precious")
	cmd := m.command()
	cmd.Env = append(cmd.Env, "TERM="+terminal)
	s := m.onTerminal(cmd)

	s.await("> ", "one\ntwo\n")
	s.await("Heard [one|two]␛[2J", "")

	// A paste waits for Enter. Ctrl-C drops a half-typed line, and the cursor keys edit.
	s.await("> ", "never mind\x03\x1b[200~delete it\rbut copy it first\x1b[201~")
	s.await(pasted, " ad\x1b[Dn\r")
	s.await("Heard [delete it|but copy it first and]", "")

	s.await("> ", "clean up\n")
	s.await("rm -rf build", "")
	s.await("[y/c/a/N] ", "\n")
	s.await("Result: Refused", "")
	if m.read("build/out") == "" {
		t.Fatal("a bare Enter approved the command")
	}
	s.await("> ", "clean up\n")
	s.await("[y/c/a/N] ", "y\n")
	s.await("Result: ", "")
	if m.read("build/out") != "" {
		t.Fatal("the approved command did not run")
	}

	s.await("> ", "ask me\n")
	s.await("2. blue", "")
	s.await("Your answer: ", "2\n")
	s.await("The user answered: blue", "")

	s.await("> ", "ramble\n")
	s.await("Once upon a time", "\x03")
	s.await("Stopped.", "")

	s.await("> ", "/hepl\n")
	s.await("Did you mean /help?", "")
	s.await("> ", "\x04")
	s.exitsWell()
}

func TestApprovalsAreRemembered(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
		if last(request).Role == "user" {
			return shell("rm -rf build; echo ran")
		}
		return mockapi.Reply{Text: "Result: " + last(request).Text + " "}
	})
	m.ok("config", "set", "approvals.timeout", "1")
	s := m.open("run", "go")
	s.await("[y/c/a/N] ", "")
	s.await("Result: Refused", "")
	s.await("nobody answered within 1s", "")
	m.ok("config", "unset", "approvals.timeout")

	s = m.open()
	s.await("> ", "go\n")
	s.await("[y/c/a/N] ", "c\n")
	s.await("Result: ran", "")
	s.await("> ", "go\n")
	s.await("Result: ran", "")
	s.await("> ", "/new\n")
	s.await("new conversation", "")
	s.await("> ", "go\n")
	s.await("[y/c/a/N] ", "a\n")
	s.await("Result: ran", "")
	if report := m.run("go"); !strings.HasPrefix(report.Answer, "Result: ran") {
		t.Errorf("unattended, after always: %q", report.Answer)
	}
}

func TestFirstStartOffersTheDemo(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "chat", sayHello)
	m.write(filepath.Join(m.home, "config.toml"), "")
	s := m.open()
	s.await("1. Set one up", "")
	s.await("Choose [1]: ", "2\n")
	s.await("scripted stand-in", "")
	s.await("→ terminal sh test.sh", "\x03")
	if _ = s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("exit code %d, want 130", s.cmd.ProcessState.ExitCode())
	}
}
