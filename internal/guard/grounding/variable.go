package grounding

import (
	"strings"

	"github.com/assay-agent/assay/internal/tool"
)

func (w *walk) unsetVariable(name string) *fault {
	if near := w.nearestVariable(name); near != "" {
		return &fault{tool.ClassEnvironment, name + ": unbound variable" + didYouMean(near)}
	}
	return &fault{tool.ClassEnvironment, name + ": unbound variable. It is not set in the command's environment; set it first, or ask the user for it."}
}

// nearestVariable returns a set variable that is one slip from name, or "".
// The environment can be asked but not listed, so each slip is tried.
func (w *walk) nearestVariable(name string) string {
	const longest, letters = 64, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	if len(name) <= minSuggested || len(name) > longest {
		return ""
	}
	name = strings.ToUpper(name)
	slips := []string{name}
	for i := range len(name) + 1 {
		before, after := name[:i], name[i:]
		if len(after) > 1 {
			slips = append(slips, before+after[1:2]+after[:1]+after[2:])
		}
		if after != "" {
			slips = append(slips, before+after[1:])
		}
		for _, letter := range letters {
			slips = append(slips, before+string(letter)+after)
		}
	}
	for _, slip := range slips {
		if _, set := w.LookupEnv(slip); set {
			return slip
		}
	}
	return ""
}
