package keeper

import (
	"context"
	"os"

	"github.com/assay-agent/assay/internal/secret/scan"
)

// maxStudiedBytes is far more than any settings file holds.
const maxStudiedBytes = 1 << 20

// stamp tells whether a file has changed since it was studied.
type stamp struct{ size, modified int64 }

// Study remembers the secrets in files, so that they are masked even when a
// command prints them without their names. It reads a file again only if it has changed.
func (k *Keeper) Study(ctx context.Context, paths []string) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxStudiedBytes {
			continue
		}
		now := stamp{info.Size(), info.ModTime().UnixNano()}
		if before, _ := k.studied.Load(path); before == now {
			continue
		}
		// A file that cannot be read here cannot be printed by a command either.
		found, err := scan.Files(ctx, k.Redactor, []string{path}, k.Unopened)
		for _, f := range found {
			if f.Kind == scan.KindKey && !f.Known {
				k.Remember(f.Name, f.Value)
			}
		}
		if err == nil {
			k.studied.Store(path, now)
		}
	}
}
