// Package stage is what the benchmarks against peers share: a network namespace
// with only loopback, the reading of /proc, and the tables of a report.
package stage

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/assay-agent/assay/bench/build"
)

// A benchmark's exit codes.
const (
	ExitMissed = 1
	exitBroken = 2
)

// Main runs a benchmark and exits.
func Main(name string, run func(context.Context) (code int, err error)) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code, err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		code = exitBroken
	}
	os.Exit(code)
}

// Isolate builds Assay unless a binary is given, and runs this program again with no network.
// That copy gets -scratch, -assay and args, and must call UseLoopbackOnly.
func Isolate(ctx context.Context, assay string, args ...string) (code int, err error) {
	isolation, err := newNamespace()
	if err != nil {
		return 0, err
	}
	scratch, err := os.MkdirTemp("", "assay-bench-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	if assay == "" {
		assay, err = build.Assay(ctx, scratch)
	} else {
		assay, err = Locate(assay)
	}
	if err != nil {
		return 0, err
	}

	cmd := exec.CommandContext(ctx, "/proc/self/exe", append([]string{"-scratch", scratch, "-assay", assay}, args...)...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdout, os.Stderr, isolation
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("making a network namespace (this needs root or unprivileged user namespaces): %w", err)
	}
	if err := cmd.Wait(); !cmd.ProcessState.Exited() {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}

// Locate returns the absolute path of a command.
func Locate(command string) (string, error) {
	path, err := exec.LookPath(command)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// Command passes on nothing from the caller's environment but PATH, so no key reaches an agent.
func Command(ctx context.Context, home, dir, binary string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "DO_NOT_TRACK=1"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Version returns the release number that cmd prints, or "" for a build that has none.
func Version(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	first, _, _ := strings.Cut(string(out), "\n")
	if found := regexp.MustCompile(`[ v](\d+\.\d+\.\d+)(?: |$)`).FindStringSubmatch(first); found != nil {
		return found[1], nil
	}
	return "", nil
}

// LastLines is the end of a log, to add to an error.
func LastLines(path string) string {
	data, _ := os.ReadFile(path)
	lines := strings.Split(string(data), "\n")
	return strings.Join(lines[max(0, len(lines)-20):], "\n")
}
