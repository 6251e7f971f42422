// Command peers measures Assay, Hermes and Codex side by side against one scripted
// model, and prints a Markdown report. docs/performance.md has the method.
//
// It exits with 1 if a target is missed and with 2 if it could not measure.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/assay-agent/assay/bench/build"
)

const (
	exitMissed = 1
	exitBroken = 2
)

type options struct {
	assay, hermes, codex string
	corpus               string
	alone                bool
	rounds               int
	scratch              string // set for the copy of this program that runs in the namespace
}

func main() {
	var opts options
	flag.StringVar(&opts.assay, "assay", "", "an Assay `binary` to measure instead of building one")
	flag.StringVar(&opts.hermes, "hermes", "hermes", "the Hermes `command`")
	flag.StringVar(&opts.codex, "codex", "codex", "the Codex `command`")
	flag.StringVar(&opts.corpus, "corpus", os.Getenv("ASSAY_CORPUS"), "the `folder` of the public corpus, for the runs with a large library")
	flag.BoolVar(&opts.alone, "alone", false, "measure only Assay, for tuning")
	flag.IntVar(&opts.rounds, "rounds", 5, "how many `times` each agent takes each measurement")
	flag.StringVar(&opts.scratch, "scratch", "", "internal: the `folder` to use inside the network namespace")
	flag.Parse()

	run := launch
	if opts.scratch != "" {
		run = measureAndReport
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code, err := run(ctx, opts)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		code = exitBroken
	}
	os.Exit(code)
}

// launch does what may need the network, then runs this program again without one.
func launch(ctx context.Context, opts options) (int, error) {
	if opts.rounds < 1 {
		return 0, errors.New("-rounds must be at least 1")
	}
	isolation, err := newNamespace()
	if err != nil {
		return 0, err
	}
	if !opts.alone {
		for _, peer := range []*string{&opts.hermes, &opts.codex} {
			if *peer, err = locate(*peer); err != nil {
				return 0, fmt.Errorf("%w; install it as docs/performance.md says, or pass -alone", err)
			}
		}
	}

	scratch, err := os.MkdirTemp("", "assay-peers-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	if opts.assay == "" {
		opts.assay, err = build.Assay(ctx, scratch)
	} else {
		opts.assay, err = locate(opts.assay)
	}
	if err != nil {
		return 0, err
	}

	cmd := exec.CommandContext(ctx, "/proc/self/exe", "-scratch", scratch,
		"-assay", opts.assay, "-hermes", opts.hermes, "-codex", opts.codex, "-corpus", opts.corpus,
		"-alone="+strconv.FormatBool(opts.alone), "-rounds", strconv.Itoa(opts.rounds))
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

func locate(command string) (string, error) {
	path, err := exec.LookPath(command)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func measureAndReport(ctx context.Context, opts options) (int, error) {
	if err := useLoopbackOnly(); err != nil {
		return 0, err
	}
	agents := []agent{assay(opts.assay)}
	if !opts.alone {
		agents = append(agents, hermes(opts.hermes), codex(opts.codex))
	}
	var skills []string
	var err error
	if opts.corpus == "" {
		fmt.Fprintln(os.Stderr, "with no -corpus, the runs with a large library are left out")
	} else if skills, err = corpusSkills(opts.corpus); err != nil {
		return 0, err
	}
	results, err := measure(ctx, opts.scratch, agents, skills, opts.rounds)
	if err != nil {
		return 0, err
	}
	if !report(os.Stdout, results) {
		return exitMissed, nil
	}
	return 0, nil
}
