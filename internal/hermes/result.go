package hermes

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/tool"
)

// The exit codes that Hermes gives a command which it stopped.
const (
	exitTimedOut    = 124
	exitInterrupted = 130
)

// outcome is what Hermes's tools say of a call, in JSON that remarks may follow.
type outcome struct {
	output, problem, status string
	exitCode                *int
	failed                  bool
}

func outcomeOf(content string) (o outcome) {
	if !strings.HasPrefix(content, "{") {
		o.failed = strings.HasPrefix(content, "Error")
		return o
	}
	gjson.Parse(content).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "output":
			o.output = value.String()
		case "error":
			if o.problem = value.Str; value.IsObject() {
				o.problem = value.Raw
			}
		case "status":
			o.status = value.Str
		case "success":
			o.failed = value.Type == gjson.False
		case "exit_code":
			if value.Type == gjson.Number {
				o.exitCode = new(int(value.Int()))
			}
		}
		return true
	})
	return o
}

// resultOf gives a tool's answer the form that Assay's own tool would have given it.
// Looking for a failure behind exit code 0 is slow, and matters only to a skill that is loaded.
func resultOf(made llm.Call, content string, lookBehind bool) tool.Result {
	o, result := outcomeOf(content), tool.OK(cmp.Or(content, "(no output)"))
	call := tool.Call{Name: made.Name, Args: made.Args}
	if o.failed || o.problem != "" {
		result.Status = tool.StatusFailed
	}
	if made.Name == "terminal" {
		call.Effects.Command = gjson.GetBytes(made.Args, "command").Str
		result = commandResult(o, content)
	}
	switch ctx := context.Background(); {
	case result.Status == tool.StatusFailed:
		failure.Classifier{}.Inspect(ctx, nil, call, &result)
	case result.Status == tool.StatusOK && lookBehind && strings.ContainsAny(call.Effects.Command, "|;\n"):
		inspect.Marks{}.Inspect(ctx, nil, call, &result)
		result.Notes = nil // the model was never told
	}
	return result
}

func commandResult(o outcome, content string) tool.Result {
	said := cmp.Or(strings.TrimSpace(o.output+"\n"+o.problem), "(no output)")
	switch {
	case o.status == "blocked" || strings.Contains(o.status, "approval") || strings.HasPrefix(o.problem, "BLOCKED"):
		return tool.Result{Status: tool.StatusRefused, Text: said}
	case o.exitCode == nil || *o.exitCode < 0: // it was skipped, or its output has been pruned
		return tool.Result{Status: tool.StatusInterrupted, Text: cmp.Or(content, said)}
	case *o.exitCode == 0:
		return tool.Result{Status: tool.StatusOK, Text: said, ExitCode: o.exitCode}
	case *o.exitCode == exitInterrupted:
		return tool.Result{Status: tool.StatusCancelled, Text: said}
	}
	return tool.Result{Status: tool.StatusFailed, Text: fmt.Sprintf("%s\n[exit code %d]", said, *o.exitCode), ExitCode: o.exitCode, TimedOut: *o.exitCode == exitTimedOut}
}
