package scratch

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/snapshot"
)

// Put makes some paths of the copy as they are in files, removing those that files lacks.
func (c *Copy) Put(ctx context.Context, files Files, paths []string) error {
	c.Stop()
	wanted := map[string]bool{}
	for _, name := range paths {
		wanted[name] = true
	}
	if err := c.fill(ctx, files, wanted); err != nil {
		return err
	}
	for name := range wanted {
		parent := filepath.Join(c.Dir, path.Dir(name))
		resolved, _ := filepath.EvalSymlinks(parent)
		if _, err := c.root.Lstat(name); err != nil || resolved != parent {
			continue // it went with its folder
		}
		if err := c.root.RemoveAll(name); err != nil {
			return err
		}
	}
	return nil
}

// fill writes the wanted paths, or with nil all of them, and takes each off that list.
func (c *Copy) fill(ctx context.Context, files Files, wanted map[string]bool) error {
	now := time.Now() // one time for all, so that the order of writing decides no build
	return c.maker.Visible(files, c.origin)(ctx, func(f snapshot.File) error {
		if f.LeftOut {
			delete(wanted, f.Path)
			return c.borrow(f.Path)
		}
		if wanted != nil {
			if !wanted[f.Path] {
				return nil
			}
			delete(wanted, f.Path)
			if err := c.clearFor(f); err != nil {
				return err
			}
		}
		switch {
		case f.Mode.IsDir():
			return c.root.MkdirAll(f.Path, f.Mode.Perm()|0o700)
		case !f.Mode.IsRegular():
			return c.root.Symlink(c.relocate(f.Target), f.Path)
		}
		return c.write(f, now)
	})
}

// clearFor removes what is in a path's way, such as a link that the work put in place of its folder.
func (c *Copy) clearFor(f snapshot.File) error {
	for end := range len(f.Path) + 1 {
		if end < len(f.Path) && f.Path[end] != '/' {
			continue
		}
		name := f.Path[:end]
		if info, err := c.root.Lstat(name); err == nil && (!info.IsDir() || name == f.Path && !f.Mode.IsDir()) {
			if err := c.root.RemoveAll(name); err != nil {
				return err
			}
		}
	}
	return c.root.MkdirAll(path.Dir(f.Path), 0o755)
}

// Visible returns the files of the workspace origin, less those that the sandbox hides in it.
// A home folder has some, and in a copy nothing would hide them.
func (m Maker) Visible(files Files, origin string) Files {
	var hidden []string
	for _, path := range sandbox.DefaultPolicy((&Copy{maker: m}).getenv).Unreadable {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		if rest, ok := inside(path, origin); ok && rest != "." {
			hidden = append(hidden, filepath.ToSlash(rest)+"/")
		}
	}
	return func(ctx context.Context, visit func(snapshot.File) error) error {
		return files(ctx, func(f snapshot.File) error {
			if slices.ContainsFunc(hidden, func(prefix string) bool { return strings.HasPrefix(f.Path+"/", prefix) }) {
				return nil
			}
			return visit(f)
		})
	}
}

func (c *Copy) write(f snapshot.File, modified time.Time) error {
	file, err := c.root.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	secret, err := c.maker.Screen(f, file)
	if err = errors.Join(err, file.Chmod(f.Mode.Perm()), file.Close()); err != nil {
		return err
	}
	if secret {
		c.omit(f.Path)
		return c.root.Remove(f.Path)
	}
	return c.root.Chtimes(f.Path, modified, modified)
}

func (c *Copy) omit(name string) {
	if !slices.Contains(c.Omitted, name) {
		c.Omitted = append(c.Omitted, name)
	}
}

// Export writes files to a new folder, less those that hold secrets, and returns what it left out.
func (m Maker) Export(ctx context.Context, files Files, dir string) (omitted []string, err error) {
	c := &Copy{Dir: dir, maker: m}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	if c.root, err = os.OpenRoot(dir); err != nil {
		return nil, err
	}
	defer c.root.Close()
	err = c.fill(ctx, files, nil)
	return c.Omitted, err
}

// Screen copies a regular file to w, but stops at the first sign that it holds a secret, and reports that.
func (m Maker) Screen(f snapshot.File, w io.Writer) (secret bool, err error) {
	if secretByName(f.Path) {
		return true, nil
	}
	err = f.Copy(&screen{secrets: m.Secrets, out: w})
	if errors.Is(err, errSecret) {
		return true, nil
	}
	return false, err
}
