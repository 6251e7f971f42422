package sandbox

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/assay-agent/assay/internal/sandbox/proc"
)

const (
	// defaultOutputLimit applies when a caller sets none.
	defaultOutputLimit = 30_000

	// MaxStdout is the most bytes that Outcome.Stdout holds.
	MaxStdout = 1 << 20

	// stopGrace is the time between SIGTERM and SIGKILL. A foreground command
	// gets only exitGrace when Assay itself has gone.
	stopGrace = time.Second
	exitGrace = 100 * time.Millisecond
)

// Command is a shell line to run.
type Command struct {
	Line string

	// Dir is where this one command starts. If it is empty, the command starts
	// in Helper.Dir, and the next starts where this one ends.
	Dir string

	Timeout     time.Duration // zero means none
	OutputLimit int           // in bytes, notes included; zero means 30,000
	PTY         bool          // give it a terminal

	// Env holds NAME=value pairs, such as secrets, for this command alone. They
	// reach it through a pipe, and no export carries them to the next.
	Env []string

	// Isolated runs the command as if it were the first, and leaves nothing for
	// the next. A check needs this, or the agent's exports could decide it.
	Isolated bool

	// Stdin, if set, is its input. Its standard output is then kept apart, in Outcome.Stdout.
	Stdin string

	// Answer, if set, is given each line that the command writes to descriptor 7, on the
	// goroutine that called Run. The command reads the line that it returns from descriptor 6.
	// These are pipes, so they work with no network, and on every back end.
	Answer func(question string) string
}

// Outcome is how a command ended.
type Outcome struct {
	Output    string // stdout and stderr as plain, valid UTF-8
	Stdout    string // with Command.Stdin: as it was written, up to MaxStdout
	ExitCode  int    // 128+n after signal n; -1 if TimedOut or Cancelled
	TimedOut  bool
	Cancelled bool
	Truncated bool // Output says what was cut and where it is
	Detached  bool // a process that it left running still holds its output

	NewDir  string // where the next command starts, if this one changed that
	LostDir string // the vanished folder that it should have started in

	Denial     *Denial  // set if it failed, and its output shows that the sandbox was why
	MovedAside []string // read-only paths that it created, and that were then renamed
}

// Run runs a command to its end. A failing command is not an error. If ctx
// ends, Run stops the command and returns its output so far with ctx's error.
func (h *Helper) Run(ctx context.Context, command Command) (Outcome, error) {
	link, err := h.connect(ctx)
	if err != nil && ctx.Err() != nil {
		return Outcome{Cancelled: true, ExitCode: -1}, ctx.Err()
	} else if err != nil {
		return Outcome{}, err
	}
	spec := h.spec(command)
	follows := command.Dir == "" && !command.Isolated
	previous, _ := h.shell.snapshot()

	end := h.vacant.during()
	result, err := call[runResult](ctx, h, runOp{Spec: spec, Timeout: command.Timeout, Limit: command.OutputLimit, answer: command.Answer})
	outcome := result.Outcome
	end(result.Idle)
	outcome.MovedAside = h.vacant.report()
	if outcome.ExitCode > 0 {
		outcome.Denial = link.way.denial(outcome.Output, cmp.Or(result.State.Dir, spec.Dir))
	}
	if follows && previous != spec.Dir {
		outcome.LostDir = previous
		h.shell.moveTo(spec.Dir)
	}
	if follows && result.State.Dir != "" && result.State.Dir != spec.Dir {
		outcome.NewDir = result.State.Dir
		h.shell.moveTo(result.State.Dir)
	}
	if !command.Isolated {
		state := result.State.Without(spec.Secrets)
		h.shell.export(state.Set, state.Unset)
	}
	if ctx.Err() != nil && (err != nil || outcome.Cancelled) {
		outcome.Cancelled, outcome.ExitCode = true, -1
		return outcome, ctx.Err()
	}
	if outcome.Cancelled { // by the helper, which was told to end
		return outcome, ErrDied
	}
	return outcome, err
}

func (h *Helper) spec(command Command) proc.Spec {
	spec := proc.Spec{Line: command.Line, PTY: command.PTY, Secrets: command.Env, Stdin: command.Stdin, Asks: command.Answer != nil}
	if command.Isolated {
		spec.Dir, spec.Env = h.shell.origin()
	} else {
		_, spec.Env = h.shell.snapshot()
		spec.Dir = h.Dir()
	}
	if command.Dir != "" {
		spec.Dir = h.Resolve(command.Dir)
	}
	return spec
}

type runOp struct {
	Spec    proc.Spec
	Timeout time.Duration
	Limit   int

	answer func(string) string // stays on Assay's side
}

type runResult struct {
	Outcome Outcome
	State   proc.State
	Idle    bool // nothing else runs in the sandbox
}

func (op runOp) perform(ctx context.Context, s *server) (any, error) {
	shell, err := s.startShell(op.Spec)
	if err != nil {
		return nil, err
	}
	if op.Spec.Asks {
		go shell.Converse(func(line string) (string, bool) { return s.ask(ctx, line) })
	}
	var deadline <-chan time.Time
	if op.Timeout > 0 {
		deadline = time.After(op.Timeout)
	}
	var result runResult
	outcome := &result.Outcome
	select {
	case <-shell.Done():
	case <-deadline:
		outcome.TimedOut = shell.Stop(stopGrace)
	case <-ctx.Done():
		grace := stopGrace
		if errors.Is(context.Cause(ctx), ErrClosed) {
			grace = exitGrace
		}
		outcome.Cancelled = shell.Stop(grace)
	}
	if outcome.ExitCode = -1; !outcome.TimedOut && !outcome.Cancelled {
		exit := shell.Exit()
		outcome.ExitCode, outcome.Detached, result.State = exit.Code, exit.Detached, exit.State
	}
	outcome.Output, outcome.Truncated = s.spill.Fit(shell.Output.All(), cmp.Or(op.Limit, defaultOutputLimit))
	stdout := shell.Stdout.All()
	outcome.Stdout = string(stdout[:min(len(stdout), MaxStdout)])
	result.Idle = proc.Alone()
	return result, nil
}
