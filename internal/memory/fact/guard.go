package fact

import (
	"context"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// UsersOwn refuses the commands whose word is taken for the user's. It matters
// where no sandbox hides the home.
type UsersOwn struct{}

// Check implements tool.Guard.
func (UsersOwn) Check(_ context.Context, call tool.Call) (tool.Decision, error) {
	for _, line := range []string{call.Effects.Command, call.Effects.Input} {
		if !strings.Contains(line, "memory") {
			continue
		}
		// The policy refuses a line that names assay and cannot be parsed.
		if script, err := shellscan.Parse(line); err == nil && slices.ContainsFunc(script.Commands, speaksForUser) {
			return tool.Decision{Verdict: tool.Deny, Reason: "Only the user may run `assay memory add`, `forget` or `answer`. Use the memory tool, or tell the user the command."}, nil
		}
	}
	return tool.Decision{}, nil
}

func speaksForUser(c shellscan.Command) bool {
	args := c.Args()
	at := slices.Index(args, "memory")
	return at >= 0 && (strings.EqualFold(c.Program(), "assay") || c.Computed()) &&
		slices.ContainsFunc(args[at:], func(arg string) bool {
			return shellscan.Among(arg, "add forget answer") || strings.Contains(arg, shellscan.Unknown)
		})
}
