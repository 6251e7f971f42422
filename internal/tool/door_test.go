package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/llm"
)

type memoryLog struct {
	calls   []Call
	steps   []Step
	failure error
}

func (l *memoryLog) Steps() []Step { return l.steps }

func (l *memoryLog) RecordCall(call Call) error {
	l.calls = append(l.calls, call)
	return l.failure
}

func (l *memoryLog) RecordResult(call Call, result Result) error {
	l.steps = append(l.steps, Step{call, result})
	return nil
}

type guardFunc func() (Decision, error)

func (g guardFunc) Check(context.Context, Call) (Decision, error) { return g() }

func verdict(v Verdict) Guard {
	return guardFunc(func() (Decision, error) { return Decision{Verdict: v, Reason: "is risky"}, nil })
}

type answer struct{ err error }

func (a answer) Approve(context.Context, Call, []Decision) error { return a.err }

type brokenInspector struct{}

func (brokenInspector) Inspect(context.Context, []Step, Call, *Result) { panic("oops") }

type echoArgs struct {
	Text   string `json:"text" jsonschema:"what to say"`
	Times  int    `json:"times,omitempty"`
	Loud   *bool  `json:"loud,omitempty"`
	Mode   string `json:"mode,omitempty" enum:"a,b"`
	Tags   []int  `json:"tags,omitempty"`
	Secret string `json:"secret,omitempty" hidden:"true"`
}

func echoTool(runs *int) *Tool {
	return New(Def[echoArgs]{Name: "echo", Aliases: []string{"say"}, Description: "Repeat words.", Run: func(_ context.Context, args echoArgs) Result {
		if *runs++; args.Text == "panic" {
			panic("oops")
		}
		return OK(fmt.Sprint(strings.Repeat(args.Text, max(args.Times, 1)), args.Loud != nil && *args.Loud, args.Tags, args.Secret))
	}})
}

func pass(t *testing.T, door Door, name, args string) (result Result, ran bool) {
	t.Helper()
	runs, log := 0, &memoryLog{}
	door.Tools = NewSet(nil, []*Tool{echoTool(&runs)})
	result, err := door.Pass(t.Context(), log, llm.Call{ID: "1", Name: name, Args: json.RawMessage(args)})
	if err != nil || len(log.calls) != 1 || len(log.steps) != 1 {
		t.Fatalf("error %v, with %d calls and %d results recorded", err, len(log.calls), len(log.steps))
	}
	return result, runs > 0
}

func TestGuards(t *testing.T) {
	failing := guardFunc(func() (Decision, error) { return Decision{}, errors.New("oops") })
	panicking := guardFunc(func() (Decision, error) { panic("oops") })
	cases := map[string]struct {
		door Door
		runs bool
	}{
		"allowed":             {Door{Guards: []Guard{verdict(Allow)}}, true},
		"approved":            {Door{Guards: []Guard{verdict(Ask)}, Approver: answer{}}, true},
		"inspector breaks":    {Door{Inspectors: []Inspector{brokenInspector{}}}, true},
		"declined":            {Door{Guards: []Guard{verdict(Ask), verdict(Allow)}, Approver: answer{errors.New("no")}}, false},
		"nobody to ask":       {Door{Guards: []Guard{verdict(Ask)}}, false},
		"yes lifts no denial": {Door{Guards: []Guard{verdict(Ask), verdict(Deny)}, Approver: answer{}}, false},
		"guard fails":         {Door{Guards: []Guard{failing}, Approver: answer{}}, false},
		"guard panics":        {Door{Guards: []Guard{panicking}, Approver: answer{}}, false},
	}
	for name, c := range cases {
		want := map[bool]Status{true: StatusOK, false: StatusRefused}[c.runs]
		if result, ran := pass(t, c.door, "echo", `{"text":"hi"}`); ran != c.runs || result.Status != want {
			t.Errorf("%s: ran %t with %+v", name, ran, result)
		}
	}
}

func TestCallThatCannotBeRecordedDoesNotRun(t *testing.T) {
	runs := 0
	door := Door{Tools: NewSet([]*Tool{echoTool(&runs)}, nil)}
	if _, err := door.Pass(t.Context(), &memoryLog{failure: errors.New("full")}, llm.Call{Name: "echo", Args: json.RawMessage(`{"text":"hi"}`)}); err == nil || runs > 0 {
		t.Errorf("error %v after %d runs", err, runs)
	}
}

func TestArguments(t *testing.T) {
	for _, c := range []struct {
		name, args string
		status     Status
		text       string
	}{
		{"say", `{"text":7,"times":"2","loud":"True","tags":"[1,\"2\"]","secret":"s","extra":1,"mode":null}`, StatusOK, "77true [1 2]s"},
		{"tool_call", `{"name":"echo","arguments":"{\"text\":\"hi\",\"times\":2.0}"}`, StatusOK, "hihifalse"},
		{"tool_search", `{"query":"repeating"}`, StatusOK, `echo: Repeat words.` + "\n" + `Arguments: {"type":"object","properties":{"text":{"type":"string","description":"what to say"},"times":{"type":"integer"},"loud":{"type":"boolean"},"mode":{"type":"string","enum":["a","b"]},"tags":{"type":"array","items":{"type":"integer"}}},"required":["text"]}`},
		{"tool_search", `{"query":"fly"}`, StatusOK, "No tool matches"},
		{"echo", `{"text":"x","times":1000000}`, StatusOK, "bytes cut"},
		{"echo", `{}`, StatusFailed, `"text" is required`},
		{"echo", `{"text":{"a":1}}`, StatusFailed, "expected a string"},
		{"echo", `{"text":"x","times":1.5}`, StatusFailed, "whole number"},
		{"echo", `{"text":"x","mode":"c"}`, StatusFailed, "one of a, b"},
		{"echo", `{"text":"panic"}`, StatusFailed, "fault in Assay"},
		{"ecoh", `{}`, StatusFailed, "Did you mean echo"},
		{"tool_call", `{"arguments":{}}`, StatusFailed, "tool_call takes"},
		{"tool_call", `{"name":"echo","arguments":"{broken"}`, StatusFailed, "JSON object"},
	} {
		if result, _ := pass(t, Door{}, c.name, c.args); result.Status != c.status || !strings.Contains(result.Text, c.text) || len(result.Text) > DefaultOutputLimit {
			t.Errorf("%s %s: %s %.400q", c.name, c.args, result.Status, result.Text)
		}
	}
}

func TestPagesJoinUp(t *testing.T) {
	whole, joined := strings.Repeat("día ", 500), ""
	ctx := WithOutputLimit(t.Context(), 301)
	for more := true; more; {
		page := Page(ctx, whole, len(joined))
		text, footer, _ := strings.Cut(page.Text, "\n[")
		if joined, more = joined+text, page.Truncated; len(page.Text) > 301 || more && !strings.Contains(footer, fmt.Sprint("offset ", len(joined), ".")) {
			t.Fatalf("page %q", page.Text)
		}
	}
	if joined != whole {
		t.Error("the pages differ from the text")
	}
}
