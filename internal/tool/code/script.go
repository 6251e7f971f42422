package code

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// maxRelayed is the most notes that a script's calls add to its result.
const maxRelayed = 5

// script is Assay's side of one run.
type script struct {
	Runner
	code  string
	inner *tool.Inner
	stop  context.CancelCauseFunc

	begun                  bool
	calls, failed, refused int
	untrusted              []string
	notes                  []tool.Note
	halt                   *tool.Diagnostic
}

// stoppage is why Assay ended a script. Its Text completes "The script was stopped because".
type stoppage struct{ tool.Result }

func (s *stoppage) Error() string { return s.Text }

// reply is a call's result as the script's module reads it.
type reply struct {
	Success       bool        `json:"success"`
	Status        tool.Status `json:"status"`
	Error         string      `json:"error,omitempty"`
	Text          string      `json:"text,omitempty"` // from a tool that shares no facts
	Truncated     bool        `json:"truncated"`
	Diff          string      `json:"diff,omitempty"`
	FilesModified []string    `json:"files_modified,omitempty"`
	Facts         any         `json:"facts,omitempty"`
}

// answer gives the script its own code first, and after that the results of its calls.
func (s *script) answer(ctx context.Context, question string) string {
	if !s.begun {
		s.begun = true
		encoded, _ := json.Marshal(s.code) // strings always encode
		return string(encoded)
	}
	answer, failure := s.call(ctx, question)
	encoded, err := json.Marshal(answer)
	if err != nil {
		failure = new(tool.Failf(tool.ClassUnknown, "a result could not be given to it (%v)", err))
	}
	if failure != nil {
		s.stop(&stoppage{*failure})
		return ""
	}
	return string(s.Mask(encoded))
}

func (s *script) call(ctx context.Context, question string) (answer reply, failure *tool.Result) {
	var asked struct {
		Tool string
		Args json.RawMessage
	}
	switch {
	case json.Unmarshal([]byte(question), &asked) != nil || asked.Tool == "" || asked.Args == nil:
		return answer, new(tool.Failf(tool.ClassLasting, "it wrote something that is no tool call to descriptor 7, which hermes_tools uses"))
	case s.calls == MaxCalls:
		return answer, new(tool.Failf(tool.ClassLasting, "it tried to make more than %d tool calls. Do the rest in another script", MaxCalls))
	}
	s.calls++
	result, facts, err := s.inner.Pass(tool.WithOutputLimit(ctx, maxResult), text.Line(asked.Tool, 64), asked.Args)
	s.take(result)
	switch {
	case err != nil:
		return answer, new(tool.Failf(tool.ClassEnvironment, "its call could not be recorded (%v)", err))
	case result.Halt != nil:
		return answer, new(tool.Failf(result.Halt.Class, "its last call halted the turn"))
	}
	answer = reply{Success: result.Status == tool.StatusOK, Status: result.Status, Truncated: result.Truncated, Diff: result.Diff, FilesModified: result.Paths, Facts: facts}
	if !answer.Success {
		answer.Error = result.Text
	} else if facts == nil {
		answer.Text = result.Text
	}
	return answer, nil
}

// take keeps of a call's result what must not be lost, whatever the script prints.
func (s *script) take(result tool.Result) {
	if result.Status == tool.StatusRefused {
		s.refused++
	} else if result.Status != tool.StatusOK {
		s.failed++
	}
	s.untrusted, s.halt = tool.AddSources(s.untrusted, result.Untrusted...), cmp.Or(s.halt, result.Halt)
	for _, note := range result.Notes {
		note.TellUser = false // they have seen it
		if slices.Contains(s.Relayed, note.Kind) && !slices.Contains(s.notes, note) && len(s.notes) < maxRelayed {
			s.notes = append(s.notes, note)
		}
	}
}

func (s *script) conclude(ctx context.Context, result tool.Result) tool.Result {
	const notFound = 127
	if !s.begun && result.ExitCode != nil && *result.ExitCode == notFound {
		return tool.Failf(tool.ClassEnvironment, "Not run: %s needs python3 on the PATH of the place where commands run, and there is none. The user can install it; until then, use the other tools.", Name)
	}
	if why, stopped := errors.AsType[*stoppage](context.Cause(ctx)); stopped && result.Status == tool.StatusCancelled {
		result.Status, result.Class, result.TimedOut = why.Status, why.Class, why.TimedOut
		result.Text += "\n[The script was stopped because " + why.Text + ".]"
	}
	var trouble []string
	if s.failed > 0 {
		trouble = append(trouble, fmt.Sprint(s.failed, " failed"))
	}
	if s.refused > 0 {
		trouble = append(trouble, fmt.Sprint(s.refused, " did not get leave to run"))
	}
	if trouble != nil {
		result.Notes = append(result.Notes, tool.Note{Kind: "script", Text: fmt.Sprintf("Of the script's %s, %s.", text.Count(s.calls, "tool call"), strings.Join(trouble, " and "))})
	}
	result.Notes, result.Halt = append(result.Notes, s.notes...), s.halt
	return result.From(s.untrusted...)
}
