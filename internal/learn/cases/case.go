// Package cases keeps the tasks that trials replay: those kept from turns that
// ended in a pass, and the plain folders that people write and share.
package cases

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/learn/scratch"
	"github.com/assay-agent/assay/internal/snapshot"
)

// Case is a task, the workspace before it, and the check that says when it is done.
type Case struct {
	ID     string   `json:"id"` // the same for the same task, files and check
	Title  string   `json:"title"`
	Task   string   `json:"task"`
	Check  string   `json:"check"`
	Skills []string `json:"skills"`         // those that it is for, by name or ID
	From   string   `json:"from,omitempty"` // the conversation that it was taken from
	Path   string   `json:"path,omitempty"` // its folder; a kept case has none

	Origin string        `json:"-"` // the real workspace, which lends its dependency folders
	Tokens int           `json:"-"` // that the work took, if known
	Start  scratch.Files `json:"-"`
	Solved *Work         `json:"-"` // what a turn once did, if known
}

// Work is what a recorded turn did to a case's files.
type Work struct {
	End     scratch.Files
	Changes func() ([]snapshot.Change, error)
}

// Recorded returns the start of the work between two snapshots, and that work.
func Recorded(store *snapshot.Store, start, end snapshot.ID) (scratch.Files, *Work) {
	return scratch.Snapshot(store, start), &Work{
		End:     scratch.Snapshot(store, end),
		Changes: func() ([]snapshot.Change, error) { return store.Changes(start, end) },
	}
}

// identify sets the ID, and returns the files that it leaves out for holding
// secrets. Only what survives a copy or a commit counts: not times, nor empty folders.
func (c *Case) identify(ctx context.Context, maker scratch.Maker) (secrets []string, err error) {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q\n", strings.TrimSpace(c.Task), strings.TrimSpace(c.Check))
	err = c.Start(ctx, func(f snapshot.File) error {
		if f.LeftOut || f.Mode.IsDir() {
			return nil
		}
		content := sha256.New()
		if f.Mode.IsRegular() {
			if secret, err := maker.Screen(f, content); secret || err != nil {
				secrets = append(secrets, f.Path)
				return err
			}
		}
		fmt.Fprintf(sum, "%q %t %q %x\n", f.Path, f.Mode&0o100 != 0, f.Target, content.Sum(nil))
		return nil
	})
	c.ID = hex.EncodeToString(sum.Sum(nil)[:6])
	return secrets, err
}

// IsFor reports whether the case was solved with a skill, or names it.
func (c *Case) IsFor(name, id string) bool {
	return c.Lists(name, id) || hasName(strings.ToLower(c.Task), strings.ToLower(name))
}

// Lists reports whether a skill is among the case's own.
func (c *Case) Lists(name, id string) bool {
	return slices.ContainsFunc(c.Skills, func(s string) bool { return s == id || strings.EqualFold(s, name) })
}

// hasName finds a name that is not part of a longer one.
func hasName(task, name string) bool {
	joins := func(s string, i int) bool {
		return i >= 0 && i < len(s) && strings.IndexByte("abcdefghijklmnopqrstuvwxyz0123456789-_", s[i]) >= 0
	}
	for from := 0; name != ""; from++ {
		at := strings.Index(task[from:], name)
		if at < 0 {
			break
		}
		if from += at; !joins(task, from-1) && !joins(task, from+len(name)) {
			return true
		}
	}
	return false
}
