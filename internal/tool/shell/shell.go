// Package shell provides the tools that run commands: terminal and process.
package shell

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"syscall"
	"time"

	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

const (
	// MaxTimeout is the longest that a model may ask one call to wait.
	MaxTimeout = time.Hour

	// noteRoom is the part of the output limit that is kept for our own notes.
	noteRoom = 600

	// pathRoom is the most that a path may take of it.
	pathRoom = 200
)

// Tools returns terminal and process. A command that names no time-out gets
// defaultTimeout.
func Tools(h *sandbox.Helper, defaultTimeout time.Duration) []*tool.Tool {
	s := &shell{helper: h, defaultTimeout: defaultTimeout}
	return []*tool.Tool{s.terminalTool(), s.processTool()}
}

type shell struct {
	helper         *sandbox.Helper
	defaultTimeout time.Duration
}

func (s *shell) timeout(seconds float64) time.Duration {
	if seconds <= 0 {
		return s.defaultTimeout
	}
	return max(time.Duration(min(seconds, MaxTimeout.Seconds())*float64(time.Second)), time.Millisecond)
}

const detachedNote = "[It left a process running, whose later output is discarded. To watch one, use background=true without &.]"

// compose puts notes below output, one to a line, and skips the empty ones.
func compose(ctx context.Context, output string, notes ...string) string {
	lines := []string{strings.TrimRight(output, "\n")}
	if strings.TrimSpace(output) == "" {
		lines[0] = "(no output)"
	}
	for _, note := range notes {
		if note != "" {
			lines = append(lines, note)
		}
	}
	return text.Clip(strings.Join(lines, "\n"), tool.OutputLimit(ctx))
}

// blameSandbox marks a result as the sandbox's doing, if it is, and returns the
// line that says so.
func blameSandbox(result *tool.Result, denial *sandbox.Denial) string {
	if denial == nil || result.Status == tool.StatusCancelled {
		return ""
	}
	result.Status, result.Class = tool.StatusFailed, tool.ClassEnvironment
	if len(denial.Path) > pathRoom || text.Printable(denial.Path) != denial.Path {
		denial = &sandbox.Denial{Protected: denial.Protected}
	}
	return "[Note: " + denial.Error() + ".]"
}

func when(condition bool, note string) string {
	if condition {
		return note
	}
	return ""
}

// failure reports a call that the helper could not carry out.
func failure(ctx context.Context, err error) tool.Result {
	if ctx.Err() != nil {
		return tool.Result{Status: tool.StatusCancelled, Text: "Cancelled."}
	}
	class, advice := tool.ClassLasting, ""
	switch {
	case errors.Is(err, sandbox.ErrDied):
		class, advice = tool.ClassTransient, " Check what was already done before you try again."
	case errors.Is(err, syscall.EAGAIN), errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENOMEM):
		class = tool.ClassTransient
	case errors.Is(err, fs.ErrPermission), errors.Is(err, sandbox.ErrClosed), errors.Is(err, sandbox.ErrNoStart):
		class = tool.ClassEnvironment
	}
	return tool.Failf(class, "Error: %s.%s", text.Clip(err.Error(), tool.OutputLimit(ctx)-noteRoom), advice)
}
