package sandbox

import (
	"context"

	"github.com/assay-agent/assay/internal/sandbox/confine"
)

// Policy says what commands and file operations may touch. Whatever it does
// not name can be read but not written. Each path covers what is below it, and
// a relative one starts at the workspace.
type Policy struct {
	Writable   []string // beside the workspace; one that is missing is made, as a folder
	ReadOnly   []string // wins over Writable and the workspace
	Unreadable []string // and not writable either
	Readable   []string // exceptions inside Unreadable; they must exist when the helper starts
	NoNetwork  bool     // strict mode: loopback only, and no Unix sockets
}

// Protects reports whether an absolute path would stay closed even if it were added to Writable.
func (p *Policy) Protects(path string) bool {
	resolve := func(paths []string) (resolved []string) {
		for _, path := range paths {
			resolved = append(resolved, followLinks(path))
		}
		return resolved
	}
	return confine.Rules{ReadOnly: resolve(p.ReadOnly), Unreadable: resolve(p.Unreadable), Readable: resolve(p.Readable)}.Protects(followLinks(path))
}

// Protects starts the helper and reports whether its policy protects a path from Resolve.
func (h *Helper) Protects(ctx context.Context, path string) bool {
	link, err := h.connect(ctx)
	return err == nil && link.way.rules != nil && link.way.rules.Protects(path)
}

// Level is how much of a Policy holds for commands. File operations check the
// policy themselves, so for them it holds at every level.
type Level int

// The levels, weakest first.
const (
	None Level = iota
	Partial
	Full
)

func (l Level) String() string { return [...]string{"none", "partial", "full"}[l] }

// Enforcement is what confines a helper.
type Enforcement struct {
	Mechanism string
	Level     Level

	// Gaps says in plain words what does not hold. Below Full it is never empty.
	// At Full it names what is undone after a command instead of being prevented.
	Gaps []string
}

// Enforcement starts the helper and reports what confines it. A helper that is
// restarted is confined in the same way, or does not start.
func (h *Helper) Enforcement(ctx context.Context) (Enforcement, error) {
	link, err := h.connect(ctx)
	if err != nil {
		return Enforcement{}, err
	}
	return link.way.enforcement, nil
}
