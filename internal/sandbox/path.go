package sandbox

import (
	"os"
	"os/user"
	"path/filepath"
	"strings"
)

// maxLinks stops Resolve in a loop of symlinks. Using the path then fails.
const maxLinks = 40

// Resolve turns a path that a model wrote into the absolute one that it
// stands for: ~ is expanded, a relative path starts at Dir, and symlinks are
// followed, even to a file that does not exist yet. It opens nothing.
func (h *Helper) Resolve(path string) string {
	return followLinks(h.absolute(path))
}

// ResolveEntry is Resolve for a path that is to be removed: if it names a
// symlink, that is the link itself.
func (h *Helper) ResolveEntry(path string) string {
	dir, name := filepath.Split(strings.TrimRight(h.absolute(path), "/"))
	return filepath.Join(followLinks(dir), name)
}

// absolute does not clean the path, since what ".." means depends on the
// symlinks before it.
func (h *Helper) absolute(path string) string {
	if first, rest, _ := strings.Cut(path, "/"); strings.HasPrefix(first, "~") {
		if home := h.home(first[1:]); home != "" {
			path = home + "/" + rest
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	return h.Dir() + "/" + path
}

// home returns the home folder of the named user, or ours, or "".
func (h *Helper) home(name string) string {
	lookup := func() (*user.User, error) { return user.Lookup(name) }
	if name == "" {
		if home, _ := h.LookupEnv("HOME"); home != "" {
			return home
		}
		lookup = user.Current
	}
	if account, err := lookup(); err == nil {
		return account.HomeDir
	}
	return ""
}

func followLinks(path string) string {
	resolved, links := "/", 0
	for path != "" {
		var name string
		name, path, _ = strings.Cut(path, "/")
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		links++
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		path = target + "/" + path
	}
	return resolved
}
