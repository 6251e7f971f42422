// Package build compiles Assay for the benchmarks, with the flags of a release.
package build

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Assay builds the binary into dir and returns its path. The working directory
// must be inside the module.
func Assay(ctx context.Context, dir string) (string, error) {
	path := filepath.Join(dir, "assay")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", path,
		"github.com/assay-agent/assay/cmd/assay")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building Assay (run this inside its repository, or pass -assay): %w\n%s", err, out)
	}
	return path, nil
}
