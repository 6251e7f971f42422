package sandbox

import (
	"cmp"
	"context"
	"os"
	"os/user"
	"path/filepath"
	"strings"
)

// maxLinks stops Resolve in a loop of symlinks. Using the path then fails.
const maxLinks = 40

// Resolve turns a path that a model wrote into the absolute one that it
// stands for: ~ is expanded, a relative path starts at Dir, and symlinks are
// followed, even to a file that does not exist yet. It opens nothing, but
// with a remote back end it starts the helper and asks it.
func (h *Helper) Resolve(path string) string { return h.resolve(path, false) }

// ResolveEntry is Resolve for a path that is to be removed: if it names a
// symlink, that is the link itself.
func (h *Helper) ResolveEntry(path string) string { return h.resolve(path, true) }

func (h *Helper) resolve(path string, entry bool) string {
	if dir, _ := h.shell.origin(); dir == "" { // a remote side that has yet to describe itself
		if _, err := h.connect(context.Background()); err != nil {
			return path // whatever is done with it will say what is wrong
		}
	}
	home, _ := h.LookupEnv("HOME")
	op := resolveOp{Path: path, Dir: h.Dir(), Home: home, Entry: entry}
	if !h.Remote() {
		return op.resolve()
	}
	resolved, _ := ask[string](h, op)
	return cmp.Or(resolved, op.absolute())
}

// ask is call for the methods that have no context to give.
func ask[R any](h *Helper, op operation) (R, error) {
	ctx, cancel := context.WithTimeout(context.Background(), remoteStartLimit)
	defer cancel()
	return call[R](ctx, h, op)
}

type resolveOp struct {
	Path, Dir, Home string
	Entry           bool
}

func (op resolveOp) perform(context.Context, *server) (any, error) { return op.resolve(), nil }

func (op resolveOp) resolve() string {
	if !op.Entry {
		return followLinks(op.absolute())
	}
	dir, name := filepath.Split(strings.TrimRight(op.absolute(), "/"))
	return filepath.Join(followLinks(dir), name)
}

// absolute does not clean the path, since what ".." means depends on the
// symlinks before it.
func (op resolveOp) absolute() string {
	path := op.Path
	if first, rest, _ := strings.Cut(path, "/"); strings.HasPrefix(first, "~") {
		if home := op.home(first[1:]); home != "" {
			path = home + "/" + rest
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	return op.Dir + "/" + path
}

// home returns the home folder of the named user, or ours, or "".
func (op resolveOp) home(name string) string {
	lookup := func() (*user.User, error) { return user.Lookup(name) }
	if name == "" {
		if op.Home != "" {
			return op.Home
		}
		lookup = user.Current
	}
	if account, err := lookup(); err == nil {
		return account.HomeDir
	}
	return ""
}

func followLinks(path string) string {
	resolved, _ := traceLinks(path)
	return resolved
}

// traceLinks resolves a path, and lists the symlinks that it went through.
func traceLinks(path string) (resolved string, links []string) {
	resolved = "/"
	for path != "" {
		var name string
		name, path, _ = strings.Cut(path, "/")
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			resolved = next
			continue
		}
		links = append(links, next)
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		path = target + "/" + path
	}
	return resolved, links
}
