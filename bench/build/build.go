// Package build compiles Assay for the benchmarks, with the flags of a release.
package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Assay builds the binary into dir and returns its path. The working directory
// must be inside the module.
func Assay(ctx context.Context, dir string) (string, error) {
	linked, path := filepath.Join(dir, "linked"), filepath.Join(dir, "assay")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", linked,
		"github.com/assay-agent/assay/cmd/assay")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building Assay (run this inside its repository, or pass -assay): %w\n%s", err, out)
	}
	// The linker writes through a mapping, which Linux caches in blocks of up to 2 MiB and later maps whole.
	// A copy is cached as an installed program is, and as the peers are.
	binary, err := os.ReadFile(linked)
	if err != nil {
		return "", err
	}
	installed, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o755)
	if err != nil {
		return "", err
	}
	for block := range slices.Chunk(binary, 32<<10) {
		if _, err = installed.Write(block); err != nil {
			break
		}
	}
	return path, errors.Join(err, installed.Close(), os.Remove(linked))
}
