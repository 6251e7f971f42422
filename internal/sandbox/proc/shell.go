// Package proc starts, reads and stops shell commands. It runs inside the
// helper process.
package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// MaxLine is the longest command, in bytes. Linux passes no argument longer
// than 128 KiB.
const MaxLine = 120_000

// Spec is a command to start.
type Spec struct {
	Line    string
	Dir     string
	Env     map[string]string
	Secrets []string // NAME=value pairs, which win over Env
	PTY     bool     // attach it to a new terminal
	Input   bool     // keep its input open for Write; otherwise it reads nothing
	Stdin   string   // if set, all of its input; its standard output then goes to Stdout
	Asks    bool     // give it the descriptors that Converse serves
}

// Exit is how a shell ended.
type Exit struct {
	Code     int  // 128+n after signal n
	Detached bool // a process that it left running still holds its output
	State    State
}

// Shell is one command line, run by a shell that leads a session of its own.
type Shell struct {
	Output Output
	Stdout Output

	cmd   *exec.Cmd
	pipes *plumbing

	mu     sync.Mutex // held by Stop, so that the shell is not let go half stopped
	exited bool

	done chan struct{}
	exit Exit
}

// wrapper runs $1 as it was written. First it waits on descriptor 8, so that
// the command cannot run before those who must kill it know of it. Afterwards
// it reports its folder and variables on descriptor 9, with builtins alone. It
// is one line, so that the shell's messages number the command's lines rightly.
const wrapper = `read -r __assay_line <&8 || exit 125; exec 8<&-; __assay_line=$1; shift; ` +
	`eval "$__assay_line" 9>&-; ` +
	`{ __assay_code=$?; set +eux; command pwd; command printf '\0'; export -p; command printf '\0'; } >&9 2>/dev/null; ` +
	`exit "$__assay_code"`

// program returns the path of the shell and its first arguments.
var program = sync.OnceValues(func() (path string, args []string) {
	for _, name := range []string{"bash", "/bin/bash"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, []string{"bash", "--norc"} // under sshd, even bash -c reads .bashrc
		}
	}
	return "/bin/sh", []string{"sh"}
})

// Start starts a command. It calls announce with the session's id before the
// command runs, and again once the session is no longer ours to stop.
func Start(spec Spec, announce func(session int, running bool)) (*Shell, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	path, args := program()
	name := args[0]
	cmd := &exec.Cmd{
		Path: path, Args: append(slices.Clip(args), "-c", wrapper, name, spec.Line), Dir: spec.Dir, Env: spec.environ(),
		// A new session has no terminal, so ssh and git cannot prompt on ours.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Setctty: spec.PTY},
	}
	pipes, err := plumb(cmd, spec)
	if err == nil {
		err = startChild(cmd)
	}
	closeAll(pipes.theirs...)
	if err != nil {
		pipes.close()
		return nil, fmt.Errorf("cannot start %s in %s: %w", name, spec.Dir, err)
	}
	s := &Shell{cmd: cmd, pipes: pipes, done: make(chan struct{})}
	armLifeline(pipes.lifeline, s.PID())
	announce(s.PID(), true)
	_, _ = pipes.gate.WriteString("\n") // if the shell is dead, Wait says why
	go s.supervise(spec, announce)
	return s, nil
}

func (spec Spec) check() error {
	if len(spec.Line) > MaxLine {
		return fmt.Errorf("the command has %d bytes and the limit is %d; write it to a file and run that", len(spec.Line), MaxLine)
	}
	if strings.Contains(spec.Line, "\x00") {
		return errors.New(`the command holds a NUL byte, which no shell accepts; use printf '\0' to make one`)
	}
	for _, pair := range spec.Secrets {
		if name, _, ok := strings.Cut(pair, "="); !ok || name == "" {
			return errors.New("a variable for the command is not of the form NAME=value")
		} else if len(pair) > MaxLine || strings.Contains(pair, "\x00") {
			return fmt.Errorf("%q cannot be a variable: it holds a NUL byte or over %d bytes", name, MaxLine)
		}
	}
	info, err := os.Stat(spec.Dir)
	if err != nil {
		return fmt.Errorf("cannot run in %s: %w", spec.Dir, errors.Unwrap(err))
	}
	if !info.IsDir() {
		return fmt.Errorf("cannot run in %s: %w", spec.Dir, syscall.ENOTDIR)
	}
	return nil
}

func (spec Spec) environ() []string {
	env := make([]string, 0, len(spec.Env)+1)
	for name, value := range spec.Env {
		env = append(env, name+"="+value)
	}
	env = append(env, spec.Secrets...)  // of two with one name, exec keeps the last
	return append(env, "PWD="+spec.Dir) // keeps the folder's name if it is reached by a symlink
}

func (s *Shell) supervise(spec Spec, announce func(session int, running bool)) {
	var report bytes.Buffer
	var readers sync.WaitGroup
	readers.Go(func() { drain(s.pipes.report, &report) })
	readers.Go(func() { s.exit.Detached = !drain(s.pipes.output, &s.Output) })
	if spec.Stdin != "" {
		readers.Go(func() { drain(s.pipes.stdout, &s.Stdout) })
		go s.feed(spec.Stdin)
	}

	awaitChild(s.cmd)
	s.mu.Lock()
	s.exited = true
	s.mu.Unlock()
	disarmLifeline(s.pipes.lifeline)
	announce(s.PID(), false)

	_ = s.pipes.report.SetReadDeadline(time.Now())
	_ = s.pipes.output.SetReadDeadline(time.Now().Add(linger))
	_ = s.pipes.stdout.SetReadDeadline(time.Now().Add(linger)) // harmless if it is nil
	readers.Wait()
	s.Output.finish()
	if s.exit.Detached && !spec.PTY {
		discard(s.pipes.output)
		s.pipes.output = nil
	}
	s.pipes.close()

	s.exit.Code = s.cmd.ProcessState.ExitCode()
	if status, ok := s.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		s.exit.Code = 128 + int(status.Signal())
	}
	s.exit.State = parseReport(report.String(), spec.Env)
	close(s.done)
}

// PID is the id of the shell, and of its process group and session.
func (s *Shell) PID() int { return s.cmd.Process.Pid }

// Done is closed when the shell has exited and its output has been read.
func (s *Shell) Done() <-chan struct{} { return s.done }

// Exit waits for the shell to end.
func (s *Shell) Exit() Exit {
	<-s.done
	return s.exit
}

// Stop ends the shell and everything in its session, with SIGTERM and, after
// grace, SIGKILL. It reports whether the shell was still running.
func (s *Shell) Stop(grace time.Duration) (stopped bool) {
	s.mu.Lock()
	if stopped = !s.exited; stopped {
		SignalSession(s.PID(), syscall.SIGTERM)
		SignalSession(s.PID(), syscall.SIGCONT) // a suspended process hears nothing
		awaitSession(s.PID(), grace)
		SignalSession(s.PID(), syscall.SIGKILL)
	}
	s.mu.Unlock()
	<-s.done
	return stopped
}
