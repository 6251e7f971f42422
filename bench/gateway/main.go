// Command gateway measures what Assay's gateway costs when idle, beside Hermes's, and what a
// message costs at ten times the chats. It prints a Markdown report; docs/performance.md has the method.
//
// It exits with 1 if a target is missed and with 2 if it could not measure.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"strconv"
	"time"

	"github.com/assay-agent/assay/bench/stage"
	"github.com/assay-agent/assay/internal/llm/mockapi"
)

type options struct {
	assay, hermes, only string
	chats               int
	window              time.Duration
	scratch             string // set for the copy of this program that runs in the namespace
}

func main() {
	var opts options
	flag.StringVar(&opts.assay, "assay", "", "an Assay `binary` to measure instead of building one")
	flag.StringVar(&opts.hermes, "hermes", "hermes", "the Hermes `command`")
	flag.StringVar(&opts.only, "only", "", "measure one `part`: idle, or chats, which needs no Hermes")
	flag.IntVar(&opts.chats, "chats", 200, "the smaller `number` of chats")
	flag.DurationVar(&opts.window, "window", 2*time.Minute, "how `long` an idle gateway is watched")
	flag.StringVar(&opts.scratch, "scratch", "", "internal: the `folder` to use inside the network namespace")
	flag.Parse()

	stage.Main("gateway", func(ctx context.Context) (int, error) {
		if opts.scratch != "" {
			return measureAndReport(ctx, opts)
		}
		return launch(ctx, opts)
	})
}

func launch(ctx context.Context, opts options) (code int, err error) {
	switch {
	case opts.only != "" && opts.only != "idle" && opts.only != "chats":
		return 0, errors.New("-only must be idle or chats")
	case opts.chats < 2*loneMessages:
		return 0, fmt.Errorf("-chats must be at least %d", 2*loneMessages)
	case opts.window < time.Minute:
		return 0, errors.New("-window must be at least 1m")
	case opts.only != "chats":
		if opts.hermes, err = stage.Locate(opts.hermes); err != nil {
			return 0, fmt.Errorf("%w; install it as docs/performance.md says, or pass -only chats", err)
		}
	}
	return stage.Isolate(ctx, opts.assay, "-hermes", opts.hermes, "-only", opts.only, "-chats", strconv.Itoa(opts.chats), "-window", opts.window.String())
}

func measureAndReport(ctx context.Context, opts options) (code int, err error) {
	if err := stage.UseLoopbackOnly(); err != nil {
		return 0, err
	}
	model := httptest.NewServer(mockapi.Handler(respond))
	defer model.Close()
	b := bench{opts, model.URL}
	var all results
	if opts.only != "chats" {
		if all.idle, err = b.measureIdle(ctx); err != nil {
			return 0, err
		}
	}
	if opts.only != "idle" {
		if all.chats, err = b.measureChats(ctx); err != nil {
			return 0, err
		}
	}
	if !all.report(os.Stdout) {
		return stage.ExitMissed, nil
	}
	return 0, nil
}
