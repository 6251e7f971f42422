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
}
