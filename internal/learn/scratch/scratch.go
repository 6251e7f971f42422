// Package scratch makes throwaway copies of a workspace, in which commands run
// with no network, secrets or grants. It is how Assay runs anything on its own
// without repeating a side effect.
package scratch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/snapshot"
)

// ErrNoSandbox means that nothing was run, because it could not be confined.
var ErrNoSandbox = errors.New("scratch copies need the strict sandbox")

// Files walks the paths of one state of a workspace, each folder before its contents.
type Files func(ctx context.Context, visit func(snapshot.File) error) error

// Snapshot returns the files of a snapshot.
func Snapshot(store *snapshot.Store, id snapshot.ID) Files {
	return func(ctx context.Context, visit func(snapshot.File) error) error { return store.Walk(ctx, id, visit) }
}

// Maker makes copies.
type Maker struct {
	Secrets *redact.Redactor
	Env     []string // with no secrets
	Home    string   // Assay's, which commands cannot see
	Unable  string   // why nothing may run on this machine, if nothing may
	Name    string   // of the folder of a copy whose workspace is on another machine

	Hidden []string // more folders that commands cannot see,
	Shown  []string // and those within them that they can read
}

// Copy is a workspace in a temporary folder. Close it after use.
type Copy struct {
	Dir     string
	Omitted []string // the files that it lacks, for their secrets or their size

	maker    Maker
	origin   string   // the real workspace, or ""
	borrowed []string // its dependency folders, relative to it
	area     *area
	root     *os.Root
	helper   *sandbox.Helper
}

// New copies files. origin is the real workspace that they come from, or "".
func (m Maker) New(ctx context.Context, files Files, origin string) (*Copy, error) {
	if m.Unable != "" {
		return nil, fmt.Errorf("%w on this machine, and %s", ErrNoSandbox, m.Unable)
	}
	area, err := newArea()
	if err != nil {
		return nil, fmt.Errorf("cannot make a scratch folder: %w", err)
	}
	// The name stays, since some tools name a project by its folder.
	c := &Copy{Dir: filepath.Join(area.dir, "work", filepath.Base(filepath.Join("project", origin, filepath.Clean("/"+m.Name)))), maker: m, origin: origin, area: area}
	if err = errors.Join(os.MkdirAll(c.Dir, 0o755), os.Mkdir(c.temp(), 0o700)); err == nil {
		c.root, err = os.OpenRoot(c.Dir)
	}
	if err == nil {
		err = c.fill(ctx, files, nil)
	}
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("cannot make a scratch copy: %w", err)
	}
	return c, nil
}

func (c *Copy) temp() string { return filepath.Join(c.area.dir, "tmp") }

// AddSkill puts a skill's files beside the copy, read-only, and returns the skill as it is there.
func (c *Copy) AddSkill(s skill.Skill) (skill.Skill, error) {
	dir := filepath.Join(c.skills(), filepath.Base(s.ID))
	err := skill.CopyTo(s, dir)
	s.Path = filepath.Join(dir, filepath.Base(s.Path))
	return s, err
}

// RemoveSkills takes away what AddSkill put there.
func (c *Copy) RemoveSkills() error { return os.RemoveAll(c.skills()) }

func (c *Copy) skills() string { return filepath.Join(c.area.dir, "skills") }

// Helper starts the process in which commands run, unless it is running.
func (c *Copy) Helper(ctx context.Context) (*sandbox.Helper, error) {
	if c.helper != nil {
		return c.helper, nil
	}
	helper := sandbox.New(sandbox.Options{Dir: c.Dir, Env: c.environment(), Confine: c.policy()})
	enforcement, err := helper.Enforcement(ctx)
	if err == nil && enforcement.Level == sandbox.None {
		err = fmt.Errorf("%w, which cannot be enforced here: %s", ErrNoSandbox, strings.Join(enforcement.Gaps, "; "))
	}
	if err != nil {
		helper.Close()
		return nil, err
	}
	c.helper = helper
	return helper, nil
}

// Stop ends whatever runs in the copy.
func (c *Copy) Stop() {
	if c.helper != nil {
		c.helper.Close()
		c.helper = nil
	}
}

// Close removes the copy.
func (c *Copy) Close() {
	if c.Stop(); c.root != nil {
		_ = c.root.Close()
	}
	c.area.remove()
}

// policy leaves writable only the copy, its temporary folder and the compilers' caches.
func (c *Copy) policy() *sandbox.Policy {
	policy := sandbox.DefaultPolicy(c.getenv)
	// These are keyed by content, so filling them changes no later result. A store of packages can be installed into.
	policy.Writable = slices.DeleteFunc(policy.Writable, func(path string) bool {
		return path != c.getenv("GOCACHE") && !slices.Contains([]string{"go-build", "golangci-lint", "ccache", "zig"}, filepath.Base(path))
	})
	policy.Writable = append(policy.Writable, c.temp())
	policy.NoNetwork = true
	policy.Unreadable = slices.Concat(policy.Unreadable, []string{c.maker.Home}, c.maker.Hidden)
	policy.Readable = append([]string{c.area.dir}, c.maker.Shown...)
	// The real workspace has the secrets and the finished work. A home folder also has the user's tools, and stays readable.
	if _, holdsHome := inside(c.getenv("HOME"), c.origin); c.origin != "" && !holdsHome {
		policy.Unreadable = append(policy.Unreadable, c.origin)
		for _, path := range c.borrowed {
			policy.Readable = append(policy.Readable, filepath.Join(c.origin, path))
		}
	}
	return &policy
}

func (c *Copy) getenv(name string) string {
	for _, pair := range c.maker.Env {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

func (c *Copy) environment() []string {
	path, imports := c.pythonPaths()
	for _, dir := range filepath.SplitList(c.getenv("PATH")) {
		path = append(path, c.relocate(dir))
	}
	for _, dir := range filepath.SplitList(c.getenv("PYTHONPATH")) {
		imports = append(imports, c.relocate(dir))
	}
	own := []string{
		"PATH=" + strings.Join(path, ":"), "PYTHONPATH=" + strings.Join(imports, ":"), "PWD=" + c.Dir, "TMPDIR=" + c.temp(),
		"GIT_CEILING_DIRECTORIES=" + filepath.Dir(c.Dir),
		"npm_config_cache=" + filepath.Join(c.temp(), "npm"), "UV_CACHE_DIR=" + filepath.Join(c.temp(), "uv"), "UV_NO_SYNC=1",
	}
	return append(slices.DeleteFunc(slices.Clone(c.maker.Env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.ContainsFunc(own, func(set string) bool { return strings.HasPrefix(set, name+"=") })
	}), own...)
}

// relocate turns a path in the real workspace into the same in the copy.
func (c *Copy) relocate(path string) string {
	if rest, ok := inside(path, c.origin); ok {
		return filepath.Join(c.Dir, rest)
	}
	return path
}

func inside(path, dir string) (rest string, ok bool) {
	rest, err := filepath.Rel(dir, path)
	return rest, err == nil && filepath.IsAbs(dir) && filepath.IsLocal(rest)
}
