package sandbox

import "context"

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
