// Package code provides execute_code: a Python script in the sandbox, whose tool calls pass the door.
package code

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/shell"
)

// Name is the tool's name.
const Name = "execute_code"

// The limits of one script.
const (
	MaxTime  = 5 * time.Minute
	MaxCalls = 50

	maxCode   = 100_000   // bytes
	maxResult = 256 << 10 // bytes of one call's result
	noteRoom  = 600
)

var (
	//go:embed description.md
	description string
	//go:embed start.py
	start string
	//go:embed hermes_tools.py
	module string
)

// Runner runs a conversation's scripts.
type Runner struct {
	Helper  *sandbox.Helper
	Timeout time.Duration
	Mask    func(json []byte) []byte

	// AddressesModel picks the inspectors that wait for the script's own result.
	AddressesModel func(tool.Inspector) bool

	// Relayed lists the kinds of note on a script's calls that the model is told of too.
	Relayed []string
}

type args struct {
	Code string `json:"code" jsonschema:"The Python script"`
}

// Tool returns execute_code.
func (r Runner) Tool() *tool.Tool {
	return tool.New(tool.Def[args]{
		Name: Name, Description: strings.TrimSpace(description),
		Keywords: "python script program loop batch compute calculate data",
		Effects: func(a args) tool.Effects {
			return tool.Effects{Command: asCommand(a.Code), Dir: r.Helper.Resolve("")}
		},
		Run: r.run,
	})
}

// asCommand is the line that would run the script in a terminal. Guards judge it as that.
func asCommand(code string) string {
	end := "SCRIPT"
	for n := 0; strings.Contains(code, end); n++ {
		end = fmt.Sprint("SCRIPT", len(code)+n)
	}
	return "python3 - <<'" + end + "'\n" + strings.TrimSuffix(code, "\n") + "\n" + end
}

func (r Runner) run(turn context.Context, a args) tool.Result {
	switch {
	case strings.TrimSpace(a.Code) == "":
		return tool.Failf(tool.ClassLasting, `"code" is empty. Give the Python script to run.`)
	case len(a.Code) > maxCode:
		return tool.Failf(tool.ClassLasting, "The script has %d bytes and the limit is %d. Put its data in a file.", len(a.Code), maxCode)
	}
	inner, err := tool.InnerOf(turn, reach{}, r.AddressesModel)
	if err != nil {
		return tool.Failf(tool.ClassUnknown, "Not run: %v.", err)
	}
	ctx, stop := context.WithCancelCause(turn)
	defer stop(nil)
	late := tool.Failf(tool.ClassTransient, "it reached its time limit of %v. Do the work in parts, or in terminal with background=true", r.Timeout)
	late.TimedOut = true
	defer time.AfterFunc(r.Timeout, func() { stop(&stoppage{late}) }).Stop()

	s := &script{Runner: r, code: a.Code, inner: inner, stop: stop}
	result := shell.Run(ctx, r.Helper, sandbox.Command{
		Line: "exec python3 -u -c " + text.ShellQuote(start) + " " + text.ShellQuote(module),
		Env:  tool.Secrets(turn), OutputLimit: tool.OutputLimit(turn) - noteRoom,
		Answer: func(question string) string { return s.answer(ctx, question) },
	})
	return s.conclude(ctx, result)
}

// reach is the guard that keeps a script to the tools that Hermes gives one.
type reach struct{}

func (reach) Check(_ context.Context, call tool.Call) (tool.Decision, error) {
	allowed := []string{"terminal", "read_file", "write_file", "patch", "search_files", "web_search", "web_extract"}
	switch {
	case !slices.Contains(allowed, call.Name):
		return tool.Decision{Verdict: tool.Deny, Reason: "A script can call only " + strings.Join(allowed, ", ") + "."}, nil
	case call.Effects.Background:
		return tool.Decision{Verdict: tool.Deny, Reason: "A script cannot start a background command."}, nil
	}
	return tool.Decision{}, nil
}
