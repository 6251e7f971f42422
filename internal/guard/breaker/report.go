package breaker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// How much a diagnostic quotes.
const (
	callRunes   = 120
	outputBytes = 400
)

func (r rut) warning(haltAt int) string {
	if r.isCycle {
		return fmt.Sprintf("%s. Use the result or do something else: the turn stops at %d.", upperFirst(r.reason()), haltAt)
	}
	return fmt.Sprintf("%s. Rewording the call will not help. Change the cause, take another way or say what is blocking you: the turn stops at %d.",
		upperFirst(r.reason()), haltAt)
}

func (r rut) reason() string {
	switch {
	case r.isCycle && len(r.steps) == 1:
		return fmt.Sprintf("the same call gave the same result %d times in a row", r.count)
	case r.isCycle:
		return fmt.Sprintf("the same %d calls gave the same results %d times in a row", len(r.steps), r.count)
	case r.last().Status == tool.StatusRefused:
		return fmt.Sprintf("the same refusal came %d times with no progress in between", r.count)
	}
	return fmt.Sprintf("the same failure happened %d times with no progress in between", r.count)
}

// last is the latest result, with the class of any failure that its exit code hides.
func (r rut) last() tool.Result {
	step := r.steps[len(r.steps)-1]
	result := step.Result
	if result.Status == tool.StatusOK && !r.isCycle {
		result.Class, _ = failure.Identify(step.Call, failure.Output(result.Text), 0)
	}
	return result
}

func (r rut) diagnostic() *tool.Diagnostic {
	return &tool.Diagnostic{
		Reason: r.reason(), Class: cmp.Or(r.last().Class, tool.ClassUnknown), Attempts: r.count,
		Advice: r.advice(), Known: r.known(),
	}
}

func (r rut) known() string {
	var tried []string
	for _, step := range r.steps {
		call := step.Call
		quote := "`" + text.Line(cmp.Or(call.Effects.Command, call.Name+" "+string(call.Args)), callRunes) + "`"
		if !slices.Contains(tried, quote) && len(tried) < HaltAt {
			tried = append(tried, quote)
		}
	}
	gave := r.last().Text
	if len(gave) > outputBytes {
		gave = "…" + text.Tail(gave, outputBytes)
	}
	if failure.Output(gave) == "" && r.last().Status == tool.StatusOK {
		gave = "no output"
	}
	return fmt.Sprintf("Tried %s. The last gave: %s", strings.Join(tried, ", "), text.Line(gave, outputBytes+1))
}

func (r rut) advice() string {
	switch last := r.last(); {
	case r.isCycle && r.patient:
		return "Check whether what it is waiting for is still running, then ask it to continue."
	case r.isCycle:
		return "Say more exactly what to do next, or try a stronger model."
	case last.Status == tool.StatusRefused && last.Class == "":
		return "Allow the action if you want it done, or say what to do instead."
	case last.Class == tool.ClassTransient:
		return "This may pass by itself. Check that the service, network or volume responds, then ask it to continue."
	case last.Class == tool.ClassEnvironment:
		return "This machine lacks a program, a permission or a secret. Supply it, then ask it to continue."
	case last.Class == tool.ClassLasting:
		return "Trying again will not help. Correct the name, path or command, or suggest another way."
	}
	return "Run the command yourself to see why it fails, then say how to go on."
}

func upperFirst(s string) string { return strings.ToUpper(s[:1]) + s[1:] }
