package confine

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

// Denial is a failure that the sandbox caused.
type Denial struct {
	Path string // what a grant would have to cover; empty if that is not known

	// Protected marks a path that no grant opens, such as a credential file.
	Protected bool
}

// Error tells a model what happened and what the user can do about it.
func (d *Denial) Error() string {
	if d.Protected {
		return fmt.Sprintf("the sandbox denied this: it protects %s, and no grant changes that. Do not work around it. If the task needs it, tell the user what to do themselves",
			cmp.Or(quote(d.Path), "that path"))
	}
	return fmt.Sprintf("the sandbox denied this. Do not work around it. If the task needs it, the user can run `assay grants add --path %s`",
		cmp.Or(quote(d.Path), "PATH"))
}

// quote makes a path safe to paste into a shell.
func quote(path string) string {
	if !strings.ContainsFunc(path, func(r rune) bool { return r <= ' ' || strings.ContainsRune("!\"#$&'()*;<>?[\\]`{|}~", r) }) {
		return path
	}
	return text.ShellQuote(path)
}
