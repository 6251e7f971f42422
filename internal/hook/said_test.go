package hook

import (
	"testing"

	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/tool"
)

func TestUsualAnswers(t *testing.T) {
	deny, ask := Said{Verdict: tool.Deny, Reason: "why"}, Said{Verdict: tool.Ask, Reason: "why"}
	for stdout, want := range map[string]Said{
		"":                                       {},
		"plain words":                            {},
		`{"decision": "approve"}`:                {},
		`{"action": "continue"}`:                 {},
		`{"context": "more"}`:                    {Context: "more"},
		`{"action": "block", "message": "why"}`:  deny,
		`{"decision": "block", "reason": "why"}`: deny,
		"checking\n  {\n\"decision\": \"block\", \"reason\": \"why\"}":                              deny,
		`{"action": "continue", "message": "why"}`:                                                  deny,
		`{"action": "approve", "message": "why"}`:                                                   ask,
		`{"action": "block", "decision": "allow", "reason": "why"}`:                                 deny,
		`{"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": "why"}}`: deny,
		`{"hookSpecificOutput": {"permissionDecision": "ask", "permissionDecisionReason": "why"}}`:  ask,
		`{"continue": false, "stopReason": "why", "systemMessage": "note"}`:                         {Halts: true, Reason: "why", ForUser: "note"},
	} {
		if got, err := read(sandbox.Outcome{Stdout: stdout}); got != want || err != nil {
			t.Errorf("%s: got %+v, %v", stdout, got, err)
		}
	}
	for _, broken := range []string{`{"decision": "block"`, `{"decision": "blok"}`, `{"decision": true}`, `{} {"decision": "block"}`, `{"hookSpecificOutput": {"updatedInput": {}}}`} {
		if got, err := read(sandbox.Outcome{Stdout: broken}); err == nil {
			t.Errorf("%s: got %+v", broken, got)
		}
	}
}
