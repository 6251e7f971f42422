package claims

import (
	"net/url"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// evidence answers questions about a record. Each "missing" method returns why
// a claim is unsupported, or "" if it is supported.
type evidence struct {
	Record // its Steps start with the Earlier ones
	parsed map[int][]shellscan.Command
}

// settled returns steps with the ending of each background command moved to
// the step that started it, since it ran on the files as they were then.
func settled(steps []tool.Step) []tool.Step {
	steps = slices.Clone(steps)
	for i := range steps {
		start := &steps[i]
		if !start.Call.Effects.Background {
			continue
		}
		id, _, _ := strings.Cut(strings.TrimPrefix(start.Result.Text, "Started "), " ")
		for _, later := range steps[i+1:] {
			if later.Call.Name == "process" && later.Result.ExitCode != nil && strings.Contains(string(later.Call.Args), `"`+id+`"`) {
				start.Call.Effects.Background, start.Result = false, later.Result
				break
			}
		}
	}
	return steps
}

// commands lists what step i ran.
func (e *evidence) commands(i int) []shellscan.Command {
	commands, ok := e.parsed[i]
	if step := e.Steps[i]; !ok && step.Call.Effects.Command != "" && step.Result.Status != tool.StatusRefused {
		if script, err := shellscan.Parse(step.Call.Effects.Command); err == nil {
			commands = script.Commands
		}
		e.parsed[i] = commands
	}
	return commands
}

func (e *evidence) sawURL(address *url.URL, isLocal bool) bool {
	if isLocal && address.Port() != "" {
		return e.saw(address.Port())
	}
	return e.saw(strings.TrimPrefix(address.Host, "www.") + strings.TrimSuffix(strings.TrimSuffix(address.EscapedPath(), "/"), ".git"))
}

// saw reports whether s came from the user or from any result.
func (e *evidence) saw(s string) bool { return e.sawNow(s) || e.Seen != nil && e.Seen(s) }

// sawNow reports whether a step showed s or used it with success.
// An error that only repeats what was asked for shows nothing, nor does an echo.
func (e *evidence) sawNow(s string) bool {
	for i, step := range e.Steps {
		asked := strings.Contains(step.Call.Effects.Command, s) || strings.Contains(string(step.Call.Args), s)
		switch {
		case !asked && strings.Contains(step.Result.Text, s):
			return true
		case asked && step.Result.Status == tool.StatusOK && step.Call.Name != "todo" && !e.onlyEchoes(i):
			return true
		}
	}
	return false
}

func (e *evidence) onlyEchoes(i int) bool {
	commands := e.commands(i)
	return len(commands) > 0 && !slices.ContainsFunc(commands, func(c shellscan.Command) bool {
		return !shellscan.Among(c.Program(), "echo printf") || len(inspect.Targets(c)) > 0
	})
}
