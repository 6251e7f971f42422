package shell

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

type terminalArgs struct {
	Command    string  `json:"command"`
	Timeout    float64 `json:"timeout,omitempty" jsonschema:"Seconds"`
	Background bool    `json:"background,omitempty" jsonschema:"For servers and long jobs: return at once"`
	Workdir    string  `json:"workdir,omitempty" hidden:"true"`
	PTY        bool    `json:"pty,omitempty" hidden:"true"`

	// Requests to be notified. Nothing notifies, and the result says so.
	Notify           json.RawMessage `json:"notify,omitempty" hidden:"true"`
	NotifyOnComplete json.RawMessage `json:"notify_on_complete,omitempty" hidden:"true"`
	WatchPatterns    json.RawMessage `json:"watch_patterns,omitempty" hidden:"true"`
}

func (s *shell) terminalTool() *tool.Tool {
	return tool.New(tool.Def[terminalArgs]{
		Name:        "terminal",
		Description: "Run a shell command and get its output. cd and export carry over to later calls. It cannot answer prompts.",
		Keywords:    "shell bash command run execute build test install git",
		Effects: func(args terminalArgs) tool.Effects {
			return tool.Effects{Command: args.Command, Dir: s.helper.Resolve(args.Workdir), Background: args.Background}
		},
		Run: func(ctx context.Context, args terminalArgs) tool.Result {
			if strings.TrimSpace(args.Command) == "" {
				return tool.Failf(tool.ClassLasting, `"command" is empty. Give the shell command to run.`)
			}
			command := sandbox.Command{
				Line: args.Command, PTY: args.PTY, Env: tool.Secrets(ctx),
				Timeout: s.timeout(args.Timeout), OutputLimit: tool.OutputLimit(ctx) - noteRoom,
			}
			if args.Workdir != "." { // which models fill in, and mean nothing by
				command.Dir = args.Workdir
			}
			if args.Background {
				return s.start(ctx, command, len(args.Notify)+len(args.NotifyOnComplete)+len(args.WatchPatterns) > 0)
			}
			return s.run(ctx, command)
		},
	})
}

// Run runs a command to its end, and tells of it as terminal does.
func Run(ctx context.Context, h *sandbox.Helper, command sandbox.Command) tool.Result {
	return (&shell{helper: h}).run(ctx, command)
}

// commandFacts is a command's result as a script gets it.
type commandFacts struct {
	Output   string `json:"output"`
	ExitCode int    `json:"exit_code"`
}

func (s *shell) run(ctx context.Context, command sandbox.Command) tool.Result {
	outcome, err := s.helper.Run(ctx, command)
	if err != nil && !outcome.Cancelled {
		return failure(ctx, err)
	}
	tool.Share(ctx, func() any { return commandFacts{strings.TrimRight(outcome.Output, "\n"), outcome.ExitCode} })
	result := tool.Result{Status: tool.StatusFailed, TimedOut: outcome.TimedOut, Truncated: outcome.Truncated}
	var ending string
	switch {
	case outcome.Cancelled:
		result.Status, ending = tool.StatusCancelled, "[Cancelled before it finished.]"
	case outcome.TimedOut:
		result.Class = tool.ClassTransient
		ending = fmt.Sprintf("[Timed out after %v and was stopped. Give a longer timeout, or use background=true.]", command.Timeout)
	case outcome.ExitCode != 0:
		result.ExitCode, ending = &outcome.ExitCode, fmt.Sprintf("[exit code %d]", outcome.ExitCode)
	default:
		result.Status, result.ExitCode = tool.StatusOK, &outcome.ExitCode
	}
	if moved := outcome.MovedAside; len(moved) > 0 {
		outcome.Denial = &sandbox.Denial{Path: moved[0], Protected: true}
		result.Notes = append(result.Notes, tool.Note{Kind: "sandbox", TellUser: true,
			Text: fmt.Sprintf("A command created %s, which the sandbox protects. It now has .denied in its name.", brief(strings.Join(moved, ", ")))})
	}
	denied := blameSandbox(&result, outcome.Denial)
	result.Denied = outcome.Denial != nil
	result.Text = compose(ctx, outcome.Output,
		when(outcome.LostDir != "", fmt.Sprintf("[%s is gone, so this ran in %s]", brief(outcome.LostDir), brief(s.helper.Workspace()))),
		when(outcome.NewDir != "", fmt.Sprintf("[The current folder is now %s]", brief(outcome.NewDir))),
		when(outcome.Detached, detachedNote),
		denied, ending)
	return result
}

func brief(path string) string {
	if path = text.Printable(path); len(path) > pathRoom {
		return "…" + text.Tail(path, pathRoom)
	}
	return path
}

func (s *shell) start(ctx context.Context, command sandbox.Command, wantsNotice bool) tool.Result {
	process, err := s.helper.Start(ctx, command)
	if err != nil {
		return failure(ctx, err)
	}
	return tool.OK(compose(ctx,
		fmt.Sprintf("Started %s in the background (pid %d). It stops when Assay exits.", process.ID, process.PID),
		fmt.Sprintf(`To see its output, call the tool process with {"action":"poll","session_id":%q}. Other actions: wait, log, submit, kill.`, process.ID),
		when(wantsNotice, "No notification will come: use poll or wait.")))
}
