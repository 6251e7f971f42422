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
	"strconv"

	"github.com/assay-agent/assay/bench/stage"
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

	stage.Main("peers", func(ctx context.Context) (int, error) {
		if opts.scratch != "" {
			return measureAndReport(ctx, opts)
		}
		return launch(ctx, opts)
	})
}

// launch does what may need the network, then runs this program again without one.
func launch(ctx context.Context, opts options) (int, error) {
	if opts.rounds < 1 {
		return 0, errors.New("-rounds must be at least 1")
	}
	if !opts.alone {
		for _, peer := range []*string{&opts.hermes, &opts.codex} {
			var err error
			if *peer, err = stage.Locate(*peer); err != nil {
				return 0, fmt.Errorf("%w; install it as docs/performance.md says, or pass -alone", err)
			}
		}
	}
	return stage.Isolate(ctx, opts.assay, "-hermes", opts.hermes, "-codex", opts.codex, "-corpus", opts.corpus,
		"-alone="+strconv.FormatBool(opts.alone), "-rounds", strconv.Itoa(opts.rounds))
}

func measureAndReport(ctx context.Context, opts options) (int, error) {
	if err := stage.UseLoopbackOnly(); err != nil {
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
		return stage.ExitMissed, nil
	}
	return 0, nil
}
