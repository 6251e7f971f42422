package tool

import (
	"context"
	"encoding/json"
)

// Call is a call as the door and its guards see it: under the tool's own name,
// and unwrapped if it came through tool_call.
type Call struct {
	ID      string          `json:"id"`
	Name    string          `json:"name"`
	Args    json.RawMessage `json:"args"`
	Effects Effects         `json:"-"`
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

// Approver puts a question to the user. An error counts as a no.
type Approver interface {
	Approve(ctx context.Context, call Call, reason string) (bool, error)
}

// ApproveAll is the Approver behind --yes.
type ApproveAll struct{}

// Approve says yes.
func (ApproveAll) Approve(context.Context, Call, string) (bool, error) { return true, nil }
