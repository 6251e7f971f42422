package breaker

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

// move is how a line goes to another commit.
type move int

const (
	stays move = iota
	walks      // from where it is, so that the same words lead somewhere new
	jumps      // to a commit that it names
)

func moveOf(c shellscan.Command) move {
	args := c.Args()
	has := func(words string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return shellscan.Among(arg, words) })
	}
	switch {
	case c.Program() != "git":
		return stays
	case has("bisect") && has("good bad skip old new"), has("rebase") && has("--continue --skip"):
		return walks
	case !has("checkout switch reset") || has("--"):
		return stays
	}
	for _, prefix := range [...]string{"HEAD~", "HEAD^", "@~", "@^"} {
		if strings.HasPrefix(args[len(args)-1], prefix) || slices.ContainsFunc(args, func(arg string) bool { return arg == prefix+"1" }) {
			return walks
		}
	}
	return jumps
}

// walked reports whether step i went on through history to a commit not yet tried.
func (h *history) walked(i int) bool {
	said := h.at(i).Result.Text
	if h.deed(i).move != walks || strings.Contains(said, "fatal: ") || strings.Contains(said, "error: pathspec") || strings.Contains(said, "would be overwritten") {
		return false
	}
	for j := i - 1; j >= 0; j-- {
		if before := h.deed(j).move; before != stays {
			// After a jump back, the same step leads where it did before.
			return before == walks || !h.before(j, func(k int) bool { return h.sameAim(i, k) })
		}
	}
	return true
}
