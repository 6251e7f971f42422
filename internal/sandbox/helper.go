// Package sandbox runs commands and file operations in a helper process.
//
// The helper is this same executable. It starts on first use, takes requests
// on its standard input, and stops what it started when that pipe closes. All
// that a model asks for happens inside it, which makes it the one place to
// confine. What must survive its death, the current folder and the exported
// variables, is kept on this side.
//
// With a Policy the helper enters the sandbox once, before it serves. With a
// Backend it runs at the far end of ssh or in a container, on the same pipes.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// retryPause makes the several requests of one tool call share a failed login.
const retryPause = time.Second

// ErrClosed is returned by a Helper that is used after Close.
var ErrClosed = errors.New("the helper process has been closed")

// ErrNoStart means that no helper process could be started.
var ErrNoStart = errors.New("cannot start the helper process")

// Options configures a Helper.
type Options struct {
	Dir string   // the workspace; empty means the current folder
	Env []string // the environment of commands; nil means this process's

	// Hidden lists the files and folders that file operations refuse and that
	// searches skip. A file's SQLite companions, such as -wal, are hidden too.
	Hidden []string

	Confine *Policy // nil means no sandbox
	Backend Backend
}

// Helper is the handle of one helper process. It is safe for concurrent use.
type Helper struct {
	options Options
	shell   shellState
	vacant  vacancies

	mu       sync.Mutex
	link     *link // nil before the first use
	closed   bool
	failure  error // of the last attempt to reach a remote side
	failedAt time.Time
	started  int // numbers background processes, across restarts too
}

// New returns a Helper. It starts nothing.
func New(options Options) *Helper {
	if dir, err := filepath.Abs(options.Dir); err == nil {
		options.Dir = dir
	}
	if options.Env == nil {
		options.Env = os.Environ()
	}
	h := &Helper{options: options}
	if !h.Remote() {
		h.shell.begin(options.Dir, options.Env)
	}
	return h
}

// Close ends the helper and returns the command lines of the processes that
// this stopped: those in the background and, in a sandbox or a container, those
// that a command left running. Later calls do nothing.
func (h *Helper) Close() (stopped []string) {
	h.mu.Lock()
	link := h.link
	h.link, h.closed = nil, true
	h.mu.Unlock()
	if link == nil {
		return nil
	}
	defer h.vacant.report()
	return link.close()
}

// connect returns the link to a live helper, starting one if need be.
func (h *Helper) connect(ctx context.Context) (*link, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, ErrClosed
	}
	if h.link != nil && !h.link.dead() {
		return h.link, nil
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if time.Since(h.failedAt) < retryPause {
		return nil, h.failure
	}
	link, err := h.start(ctx)
	if err != nil {
		if h.failure = fmt.Errorf("%w: %w", ErrNoStart, err); h.Remote() && ctx.Err() == nil {
			h.failedAt = time.Now()
		}
		return nil, h.failure
	}
	h.link = link
	return link, nil
}

func (h *Helper) start(ctx context.Context) (*link, error) {
	if h.link != nil {
		// Never in another way, or a command could get a weaker sandbox by
		// spoiling this one and ending the helper.
		return dial(ctx, h.link.way, h.options)
	}
	link, err := launch(ctx, h.options)
	if err != nil {
		return nil, err
	}
	h.vacant.watch(link.way.vacant)
	if dir, _ := h.shell.origin(); dir == "" { // a remote side, reached for the first time
		h.shell.begin(link.welcome.Dir, link.welcome.Env)
	}
	return link, nil
}

// call has the helper perform op, whose result is an R. When ctx ends, the
// helper is told so and answers with what it has.
func call[R any](ctx context.Context, h *Helper, op operation) (result R, err error) {
	var value any
	for range 2 { // a helper that died while idle shows it only now
		if err = ctx.Err(); err != nil {
			return result, err
		}
		var link *link
		if link, err = h.connect(ctx); err != nil {
			return result, err
		}
		if value, err = link.roundTrip(ctx, op); !errors.Is(err, errNotSent) {
			break
		}
	}
	result, _ = value.(R)
	return result, err
}
