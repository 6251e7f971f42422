package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	standInVariable = "SANDBOX_TEST_STAND_IN"
	confineVariable = "SANDBOX_TEST_CONFINE"
)

// standIn plays Assay in a process that a test can kill. Like Assay, it
// survives Ctrl-C and the death of its helper.
func standIn(line string) {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	var options Options
	if os.Getenv(confineVariable) != "" {
		options.Confine = &Policy{}
	}
	h := New(options)
	enforcement, _ := h.Enforcement(context.Background())
	_ = os.WriteFile("enforcement", fmt.Append(nil, enforcement), 0o600)
	outcome, _ := h.Run(context.Background(), Command{Line: line})
	_ = os.WriteFile("output", []byte(outcome.Output), 0o600)
	_, _ = io.Copy(io.Discard, os.Stdin)
	h.Close()
	os.Exit(0)
}

func startStandIn(t *testing.T, dir, line string) (pid int) {
	cmd := exec.Command(os.Args[0])
	cmd.Path, _ = os.Executable()
	cmd.Dir, cmd.Env = dir, append(os.Environ(), standInVariable+"="+line, "GORACE=atexit_sleep_ms=0")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = stdin.Close()
		_ = cmd.Wait()
	})
	return cmd.Process.Pid
}

// watchFamily makes a FIFO named alive, for a command to hold open and pass on
// to its children. The function waits until all of them have gone.
func watchFamily(t *testing.T, dir string) (awaitDeath func()) {
	path := filepath.Join(dir, "alive")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Close(fd) })
	return func() {
		t.Helper()
		eventually(t, "the command and its children are gone", func() bool {
			n, err := syscall.Read(fd, make([]byte, 1))
			return n == 0 && err == nil
		})
	}
}

// stubborn has children, ignores SIGTERM, and writes its helper's pid when ready.
const stubborn = "exec 3>alive; trap '' TERM; sleep 90 & sleep 90 | cat & echo partial; echo $PPID >pid; mv pid ready; wait"

func awaitHelperPID(t *testing.T, dir string) int {
	t.Helper()
	eventually(t, "the command is ready", exists(filepath.Join(dir, "ready")))
	data, _ := os.ReadFile(filepath.Join(dir, "ready"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(data)))
	if err != nil || pid <= 1 {
		t.Fatalf("the helper's pid is %q", data)
	}
	return pid
}

func kill(t *testing.T, pid int, signal syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(pid, signal); err != nil {
		t.Fatal(err)
	}
}

func TestForegroundNeverOutlivesAssay(t *testing.T) {
	for _, victim := range []string{"assay", "group", "helper", "both"} {
		t.Run(victim, func(t *testing.T) {
			if victim == "both" && runtime.GOOS != "linux" {
				t.Skip("only Linux can kill a command when nobody is left to ask it")
			}
			t.Parallel()
			dir := t.TempDir()
			awaitDeath := watchFamily(t, dir)
			assay := startStandIn(t, dir, stubborn)
			helper := awaitHelperPID(t, dir)
			switch victim {
			case "assay":
				kill(t, assay, syscall.SIGKILL)
			case "group":
				kill(t, -assay, syscall.SIGKILL)
			case "helper":
				kill(t, helper, syscall.SIGKILL)
			case "both":
				kill(t, assay, syscall.SIGSTOP) // so that it cannot react
				kill(t, helper, syscall.SIGKILL)
				kill(t, assay, syscall.SIGKILL)
			}
			awaitDeath()
		})
	}
}

func TestSavedOutputDoesNotSurviveAKill(t *testing.T) {
	dir, temp := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temp)
	assay := startStandIn(t, dir, "seq 100000; echo $PPID >ready")
	eventually(t, "the command has ended", exists(filepath.Join(dir, "output")))
	gone := func() bool {
		entries, _ := os.ReadDir(temp)
		return len(entries) == 0
	}
	if gone() {
		t.Fatal("nothing was saved")
	}
	kill(t, assay, syscall.SIGSTOP)
	kill(t, awaitHelperPID(t, dir), syscall.SIGKILL)
	kill(t, assay, syscall.SIGKILL)
	eventually(t, "the saved output is gone", gone)
}

func TestCtrlCSparesTheHelper(t *testing.T) {
	dir := t.TempDir()
	assay := startStandIn(t, dir, "echo $PPID >pid; mv pid ready; until [ -e go ]; do sleep 0.01; done; echo finished")
	awaitHelperPID(t, dir)
	kill(t, -assay, syscall.SIGINT)
	if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the command finishes", func() bool {
		output, _ := os.ReadFile(filepath.Join(dir, "output"))
		return string(output) == "finished\n"
	})
}

func TestCancelStopsTheWholeSession(t *testing.T) {
	for name, prefix := range map[string]string{"one group": "", "several groups": "set -m 2>/dev/null; "} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHelper(t)
			awaitDeath := watchFamily(t, h.Dir())
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			finished := make(chan struct{})
			go func() {
				defer close(finished)
				got, err := h.Run(ctx, Command{Line: prefix + stubborn})
				if !errors.Is(err, context.Canceled) || !got.Cancelled || !strings.Contains(got.Output, "partial\n") {
					t.Errorf("got %+v, %v", got, err)
				}
			}()
			awaitHelperPID(t, h.Dir())
			cancel()
			<-finished
			awaitDeath()
		})
	}
}

func TestTimeoutAsksPolitelyFirst(t *testing.T) {
	h := newHelper(t)
	// On a loaded machine the time-out can come before the trap is set.
	for timeout := 100 * time.Millisecond; timeout < time.Minute; timeout *= 3 {
		got, err := h.Run(t.Context(), Command{Line: "trap 'echo tidied; exit' TERM; sleep 90 & echo partial; wait", Timeout: timeout})
		if err != nil || !got.TimedOut || got.ExitCode != -1 {
			t.Fatalf("got %+v, %v", got, err)
		}
		if got.Output == "partial\ntidied\n" {
			return
		}
	}
	t.Error("the command never got to tidy up")
}

func TestHelperIsRestarted(t *testing.T) {
	h := newHelper(t)
	run(t, h, "mkdir sub; cd sub; export KEPT=yes")
	if _, err := h.Run(t.Context(), Command{Line: "kill -9 $PPID; sleep 90"}); !errors.Is(err, ErrDied) {
		t.Fatalf("got %v, want ErrDied", err)
	}
	if got := run(t, h, "echo $KEPT ${PWD##*/}").Output; got != "yes sub\n" {
		t.Errorf("after a restart: %q", got)
	}
}

func TestDetachedProcessSurvivesAndCanWrite(t *testing.T) {
	h := newHelper(t)
	got := run(t, h, `(n=0; until [ -e go ] || [ $n = 3000 ]; do n=$((n+1)); sleep 0.01; done
		head -c 300000 /dev/zero && touch wrote) & echo started`)
	if got.Output != "started\n" || !got.Detached || got.ExitCode != 0 {
		t.Errorf("got %+v", got)
	}
	if stopped := h.Close(); stopped != nil {
		t.Errorf("Close stopped %q", stopped)
	}
	if err := os.WriteFile(filepath.Join(h.Dir(), "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the detached process has written", exists(filepath.Join(h.Dir(), "wrote")))
}

func TestCloseStopsBackgroundProcesses(t *testing.T) {
	t.Parallel()
	h := newHelper(t)
	awaitDeath := watchFamily(t, h.Dir())
	for _, line := range []string{"true", stubborn} {
		if _, err := h.Start(t.Context(), Command{Line: line}); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := h.Watch(t.Context(), Watch{ID: "proc_1", Wait: time.Minute}); err != nil {
		t.Fatal(err)
	}
	awaitHelperPID(t, h.Dir())
	if stopped := h.Close(); !slices.Equal(stopped, []string{stubborn}) {
		t.Errorf("Close stopped %q", stopped)
	}
	awaitDeath()
}

func TestBackgroundLimit(t *testing.T) {
	h := newHelper(t)
	start := func() error {
		_, err := h.Start(t.Context(), Command{Line: "read x"})
		return err
	}
	for range MaxProcesses {
		if err := start(); err != nil {
			t.Fatal(err)
		}
	}
	if err := start(); err == nil {
		t.Fatal("the limit did not hold")
	}
	if _, err := h.Watch(t.Context(), Watch{ID: "proc_3", Kill: true}); err != nil {
		t.Fatal(err)
	}
	if err := start(); err != nil {
		t.Errorf("an ended process still took up room: %v", err)
	}
}
