package sandbox

import (
	"context"
	"os"
	"slices"

	"github.com/assay-agent/assay/internal/sandbox/proc"
)

// Rest ends the helper's process if nothing would be lost with it, which frees its memory. The next call
// starts another. Only one in namespaces can tell that it is empty. No other call may be under way.
func (h *Helper) Rest(ctx context.Context) (rested bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	link := h.link
	if link == nil || link.dead() || link.way.remote || !link.way.ownPIDs {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	empty, _ := link.roundTrip(ctx, emptyOp{Folders: []string{"/dev/shm", link.way.tempDir}})
	if rested, _ = empty.(bool); rested {
		link.close() // it stays as h.link, so that the next starts in the same way
	}
	return rested
}

// emptyOp asks whether the helper has no process, no output of one, and no file in the folders that end with it.
type emptyOp struct{ Folders []string }

func (op emptyOp) perform(_ context.Context, s *server) (any, error) {
	return proc.Alone() && len(s.background.all()) == 0 && !slices.ContainsFunc(op.Folders, func(folder string) bool {
		entries, err := os.ReadDir(folder)
		return err != nil || len(entries) > 0
	}), nil
}
