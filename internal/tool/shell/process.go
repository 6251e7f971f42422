package shell

import (
	"context"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

type processArgs struct {
	Action    string  `json:"action" enum:"list,poll,log,wait,kill,write,submit,close" jsonschema:"poll: new output. log: all output. wait: until it ends. write: type data. submit: type data and Enter. close: end its input"`
	SessionID string  `json:"session_id,omitempty" jsonschema:"Such as proc_1"`
	Data      string  `json:"data,omitempty"`
	Timeout   float64 `json:"timeout,omitempty" jsonschema:"Seconds to wait"`
}

// input is what the call types.
func (args processArgs) input() string {
	switch args.Action {
	case "write":
		return args.Data
	case "submit":
		return args.Data + "\n"
	}
	return ""
}

func (s *shell) processTool() *tool.Tool {
	return tool.New(tool.Def[processArgs]{
		Name:        "process",
		Aliases:     []string{"process_manage"},
		Description: "Manage a command that terminal started with background=true. If it needs a terminal, start it with pty=true too.",
		Keywords:    "background job server daemon running poll wait kill stop log output stdin input interactive prompt pty",
		Effects:     func(args processArgs) tool.Effects { return tool.Effects{Input: args.input()} },
		Run:         s.process,
	})
}

func (s *shell) process(ctx context.Context, args processArgs) tool.Result {
	if args.Action == "list" {
		return s.list(ctx)
	}
	if args.SessionID == "" {
		return tool.Failf(tool.ClassLasting, `"session_id" is required. The action list shows them.`)
	}
	switch args.Action {
	case "write", "submit", "close":
		return s.send(ctx, args)
	}
	return s.watch(ctx, args)
}

func (s *shell) list(ctx context.Context) tool.Result {
	processes, err := s.helper.Processes(ctx)
	if err != nil {
		return failure(ctx, err)
	}
	if len(processes) == 0 {
		return tool.OK("There are no background processes.")
	}
	lines := make([]string, len(processes))
	room := min(tool.OutputLimit(ctx)/len(processes)-len("\n…"), 200)
	for i, process := range processes {
		lines[i] = status(process) + ": " + text.Line(process.Line, 200)
		if len(lines[i]) > room {
			lines[i] = text.Head(lines[i], room) + "…"
		}
	}
	return tool.OK(strings.Join(lines, "\n"))
}

func (s *shell) send(ctx context.Context, args processArgs) tool.Result {
	input := sandbox.Input{ID: args.SessionID, Text: args.input(), Close: args.Action == "close"}
	if err := s.helper.Send(ctx, input); err != nil {
		return failure(ctx, err)
	}
	if input.Close {
		return tool.OK(fmt.Sprintf("Closed the input of %s.", input.ID))
	}
	return tool.OK(fmt.Sprintf("Sent %s to %s. Use poll to see its answer.", text.Count(len(input.Text), "byte"), input.ID))
}

func (s *shell) watch(ctx context.Context, args processArgs) tool.Result {
	watch := sandbox.Watch{
		ID: args.SessionID, Kill: args.Action == "kill", All: args.Action == "log",
		OutputLimit: tool.OutputLimit(ctx) - noteRoom,
	}
	if args.Action == "wait" {
		watch.Wait = s.timeout(args.Timeout)
	}
	process, err := s.helper.Watch(ctx, watch)
	if err != nil {
		return failure(ctx, err)
	}
	if process.Output == "" && !watch.All {
		process.Output = "(no new output)"
	}
	result := tool.Result{Status: tool.StatusOK, Truncated: process.Truncated}
	ending := status(process)
	switch {
	case process.Running && ctx.Err() != nil:
		result.Status, ending = tool.StatusCancelled, "The wait was cancelled; "+ending
	case process.Running && watch.Wait > 0:
		ending = fmt.Sprintf("After %v, %s", watch.Wait, ending)
	case !process.Running && !watch.Kill:
		if result.ExitCode = &process.ExitCode; process.ExitCode != 0 {
			result.Status = tool.StatusFailed
		}
	}
	var denied string
	if result.Status == tool.StatusFailed {
		denied = blameSandbox(&result, process.Denial)
	}
	result.Text = compose(ctx, process.Output, when(process.Detached, detachedNote), denied, "["+ending+"]")
	return result
}

func status(process sandbox.Process) string {
	if process.Running {
		return fmt.Sprintf("%s is running (pid %d)", process.ID, process.PID)
	}
	return fmt.Sprintf("%s ended with exit code %d", process.ID, process.ExitCode)
}
