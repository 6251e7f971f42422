package policy

import (
	"context"
	"testing"

	"github.com/assay-agent/assay/internal/tool"
)

func TestADenyPatternNamesAToolAsItsUserWouldWriteIt(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		denied        bool
	}{
		{"mcp__my-notes__files.delete", "mcp__my_notes__files_delete", true},
		{"mcp__github__merge*", "mcp__GitHub__mergePull", true},
		{"mcp__GitHub__repos/merge", "mcp__github__repos_merge", true},
		{"mcp__github__merge*", "mcp__github__get_merge", false},
		{"browser*", "browser_click", true},
		{"*search*", "web_search", false},
		{"read_file", "read_file", false},
	} {
		guard := Denials{Rules: func(context.Context) ([]Rule, error) { return []Rule{{Pattern: c.pattern}}, nil }}
		if decision, err := guard.Check(t.Context(), tool.Call{Name: c.name}); err != nil || (decision.Verdict == tool.Deny) != c.denied {
			t.Errorf("%s against %s: %+v, %v", c.name, c.pattern, decision, err)
		}
	}
}
