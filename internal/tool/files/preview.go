package files

import (
	"context"
	"slices"

	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/tool"
)

// Preview returns the whole diff that a call would make, and changes nothing.
// It is "" for a call that edits no file, would fail, or was made in another workspace.
func Preview(ctx context.Context, h *sandbox.Helper, call tool.Call) string {
	f := &files{helper: h, dry: true}
	for _, t := range []*tool.Tool{f.writeTool(), f.patchTool()} {
		if t.Name != call.Name {
			continue
		}
		effects, run, err := t.Prepare(call.Args)
		if err == nil && slices.Equal(effects.Writes, call.Effects.Writes) && slices.Equal(effects.Removes, call.Effects.Removes) {
			return run(ctx).Diff
		}
	}
	return ""
}
