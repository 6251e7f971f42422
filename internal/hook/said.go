package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/tool"
)

// exitObjects is the code with which a hook objects, giving its reason on standard error.
const exitObjects = 2

// Said is a hook's answer.
type Said struct {
	Verdict tool.Verdict // Allow is only that it has no objection
	Halts   bool         // the turn is to end
	Reason  string
	Context string // for the model
	ForUser string
}

// answer joins the forms of Hermes and Claude Code.
type answer struct {
	Action, Message, Context string

	PermissionDecision, PermissionDecisionReason string // often put here by mistake, and still meant

	Decision, Reason, StopReason, SystemMessage string
	Continue                                    *bool
	HookSpecificOutput                          struct {
		PermissionDecision, PermissionDecisionReason, AdditionalContext string
		UpdatedInput                                                    json.RawMessage
	}
}

func read(outcome sandbox.Outcome) (Said, error) {
	stdout, stderr := strings.TrimSpace(outcome.Stdout), strings.TrimSpace(outcome.Output)
	switch {
	case outcome.ExitCode == exitObjects:
		said, _ := parse(stdout) // it objects, whatever it printed
		return Said{Verdict: tool.Deny, Reason: cmp.Or(stderr, said.Reason, stdout)}, nil
	case outcome.Denial != nil:
		return Said{}, fmt.Errorf("it exited with %d, since the sandbox stopped it: %s", outcome.ExitCode, stderr)
	case outcome.ExitCode != 0:
		return Said{}, fmt.Errorf("it exited with %d: %s", outcome.ExitCode, cmp.Or(stderr, stdout, "no message"))
	}
	return parse(stdout)
}

// parse passes over plain text, up to the first line that opens an object.
func parse(stdout string) (said Said, err error) {
	object := strings.TrimPrefix(stdout, "\ufeff")
	for !strings.HasPrefix(object, "{") {
		_, rest, _ := strings.Cut(object, "\n")
		if object = strings.TrimSpace(rest); object == "" {
			return said, nil
		}
	}
	var a answer
	if err := json.Unmarshal([]byte(object), &a); err != nil {
		return said, fmt.Errorf("its answer is not the JSON of a hook (%w)", err)
	}
	specific := a.HookSpecificOutput
	if len(specific.UpdatedInput) > 0 && string(specific.UpdatedInput) != "null" {
		return said, errors.New("it answered with updatedInput, and a hook cannot change a call")
	}
	said = Said{
		Halts:   a.Continue != nil && !*a.Continue,
		Reason:  cmp.Or(specific.PermissionDecisionReason, a.PermissionDecisionReason, a.Reason, a.Message, a.StopReason),
		Context: cmp.Or(specific.AdditionalContext, a.Context), ForUser: a.SystemMessage,
	}
	// As an action, "approve" wants the user's approval. As a decision, it gives the hook's.
	action := strings.NewReplacer("approve", "ask", "continue", "again").Replace(strings.ToLower(a.Action))
	for _, word := range []string{action, a.Decision, a.PermissionDecision, specific.PermissionDecision} {
		switch strings.ToLower(word) {
		case "", "allow", "approve":
		case "ask":
			said.Verdict = max(said.Verdict, tool.Ask)
		case "block", "deny":
			said.Verdict = tool.Deny
		case "again": // Hermes sends the model back with it, if there is a message
			if a.Message != "" {
				said.Verdict = tool.Deny
			}
		default:
			return Said{}, fmt.Errorf("it answered %q, which is none of allow, ask and block", word)
		}
	}
	return said, nil
}
