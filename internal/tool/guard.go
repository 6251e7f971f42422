package tool

import (
	"context"
	"encoding/json"
	"strings"
)

// Call is a call as the door and its guards see it: under the tool's own name,
// and unwrapped if it came through tool_call.
type Call struct {
	ID      string          `json:"id"`
	Name    string          `json:"name"`
	Args    json.RawMessage `json:"args"`
	Effects Effects         `json:"-"`
}

// Setting is a clause for an approval, with what a command's text does not show to someone who expects it to run in folder, or "".
func (c Call) Setting(folder string) string {
	where := ""
	if e := c.Effects; e.Command != "" && e.Dir != "" && e.Dir != folder {
		where = " in " + e.Dir
	}
	if c.Effects.Background {
		where += " in the background"
	}
	if where == "" {
		return ""
	}
	return ". It would run" + where
}

// Guard decides whether a call may run. One that returns an error or panics
// refuses the call.
type Guard interface {
	Check(ctx context.Context, call Call) (Decision, error)
}

// Verdict is a guard's answer. Of several, the strictest wins.
type Verdict int

// The verdicts, mildest first.
const (
	Allow Verdict = iota
	Ask
	Deny
)

// Decision is a verdict with its reason.
type Decision struct {
	Verdict Verdict

	// Reason is read by the user and the model. With Ask it completes "This
	// needs approval because it ...". With Deny it is one or more sentences.
	Reason string

	// Class is set when the call is denied because it was certain to fail.
	Class Class

	// Secrets, with Ask, are those that the call needs and has not been granted.
	Secrets []string

	// Provide fetches NAME=value pairs for the call, once it has been admitted.
	Provide func(context.Context) ([]string, error)
}

// Step is a call with its result.
type Step struct {
	Call   Call
	Result Result
}

// Inspector looks at a result before it is recorded, and may add to it.
// earlier holds the turn's previous steps, oldest first.
type Inspector interface {
	Inspect(ctx context.Context, earlier []Step, call Call, result *Result)
}

// Approver decides on a call that guards want approved. Nil means yes; an
// error says why not, as a clause.
type Approver interface {
	Approve(ctx context.Context, call Call, asks []Decision) error
}

// Preparer acts on a call that has been admitted, just before it runs. An error refuses the call.
type Preparer interface {
	Prepare(ctx context.Context, call Call) error
}

// Prompter is a surface's way to put a call to the user.
type Prompter interface {
	Prompt(ctx context.Context, call Call, reason string) (Answer, error)
}

// Answer is the user's reply to a prompt.
type Answer int

// The answers.
const (
	No Answer = iota
	Once
	ForConversation
	Always
)

// Reasons joins the reasons of asks into one clause.
func Reasons(asks []Decision) string {
	reasons := make([]string, len(asks))
	for i, ask := range asks {
		reasons[i] = ask.Reason
	}
	return strings.Join(reasons, ", and ")
}
