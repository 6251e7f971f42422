package inspect

import (
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// ActOfCall is the most that a call may do.
func ActOfCall(effects tool.Effects) Act {
	if len(effects.Writes)+len(effects.Removes) > 0 {
		return Edits
	}
	if effects.Command == "" && effects.Input == "" {
		return Looks
	}
	script, err := shellscan.Parse(effects.Command)
	if err != nil || effects.Input != "" {
		return Runs
	}
	act := Looks
	for _, c := range script.Commands {
		act = max(act, ActOf(c))
	}
	return act
}
