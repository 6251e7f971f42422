package snapshot

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// isCache reports whether a folder of this name holds dependencies or caches.
// Names that people also use for their own work (build, vendor, target) do not
// belong here.
func isCache(name string) bool {
	switch name {
	case "node_modules", "bower_components", ".pnpm-store", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache",
		".venv", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox", ".nox",
		".cache", ".gradle", ".terraform", ".dart_tool", ".zig-cache", ".stack-work":
		return true
	case ".worktrees": // other agents work there, and an undo here must not reach them
		return true
	}
	return false
}

// marksCache reports whether a file of this name makes its folder a cache or a
// Python environment.
func marksCache(name string) bool { return name == "CACHEDIR.TAG" || name == "pyvenv.cfg" }

// excluded returns the real paths that are left out, the store's own included.
func (s *Store) excluded() []string {
	paths := []string{realPath(s.dir)}
	for _, path := range s.opts.Exclude {
		paths = append(paths, realPath(path))
	}
	return paths
}

// realPath resolves the symlinks in as much of path as exists.
func realPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// readNames lists a folder, but stops soon after limit names.
func readNames(dir *os.File, limit int) ([]string, error) {
	var names []string
	for len(names) <= limit {
		batch, err := dir.Readdirnames(4096)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		names = append(names, batch...)
	}
	return names, nil
}
