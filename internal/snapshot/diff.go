package snapshot

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/assay-agent/assay/internal/text"
)

// maxDiffBytes is the largest file whose lines Diff compares.
const maxDiffBytes = 4 * chunkBytes

// A ChangeKind says what happened to a path.
type ChangeKind string

// The kinds of change.
const (
	Added    ChangeKind = "added"
	Deleted  ChangeKind = "deleted"
	Modified ChangeKind = "modified" // in contents, mode or type
)

// A Change is one path that differs between two snapshots.
type Change struct {
	Path   string     `json:"path"` // relative to the workspace
	Kind   ChangeKind `json:"kind"`
	Folder bool       `json:"folder,omitempty"`
}

// Changes lists what differs between two snapshots, each folder before its
// contents. A folder is listed if it came, went, or changed its mode or type.
func (s *Store) Changes(before, after ID) ([]Change, error) {
	var changes []Change
	err := s.eachChange(before, after, func(_ *objects, p pair) error {
		change, current := Change{Path: p.path, Kind: Modified}, p.after
		switch {
		case p.before == nil:
			change.Kind = Added
		case p.after == nil:
			change.Kind, current = Deleted, p.before
		}
		change.Folder = current.is(folder, unreadable)
		changes = append(changes, change)
		return nil
	}, func(pair) {})
	return changes, err
}

// Diff returns the changes as a unified diff, with a line in words for each
// that has no text to show. File contents are not redacted.
func (s *Store) Diff(before, after ID) (string, error) {
	var out strings.Builder
	err := s.eachChange(before, after, func(o *objects, p pair) error { return o.diff(&out, p) }, func(p pair) {
		if news := gitNews(p); news != "" {
			out.WriteString(news + "\n")
		}
	})
	if err != nil {
		return "", err
	}
	return out.String(), nil
}

func (s *Store) eachChange(before, after ID, visit func(*objects, pair) error, visitLeftOut func(pair)) error {
	o, err := s.acquire(context.Background(), shared)
	if err != nil {
		return err
	}
	defer o.release()
	pairs, err := o.compareSnapshots(before, after)
	if err != nil {
		return err
	}
	for _, p := range flatten(pairs) {
		onlyInside := p.before.is(folder) && p.after.is(folder) && p.before.mode == p.after.mode
		onlyIgnored := (p.before == nil || p.before.is(ignored)) && (p.after == nil || p.after.is(ignored))
		if onlyIgnored {
			visitLeftOut(p)
		}
		if onlyInside || onlyIgnored {
			continue
		}
		if err := visit(o, p); err != nil {
			return err
		}
	}
	return nil
}

func (o *objects) diff(out *strings.Builder, p pair) error {
	path := quote(p.path)
	if p.before.is(unsaved, unreadable, ignored) || p.after.is(unsaved, unreadable, ignored) {
		fmt.Fprintf(out, "%s changed, but its contents were not stored\n", path)
		return nil
	}
	if !p.before.is(file) || !p.after.is(file) {
		if err := o.diffText(out, p); err != nil {
			return err
		}
		// A plain file that came or went is told by its lines, if it has any.
		told := p.before == nil && p.after.is(file) && p.after.data != "" || p.after == nil && p.before.is(file) && p.before.data != ""
		if !told {
			fmt.Fprintf(out, "%s: %s -> %s\n", path, p.before.summary(), p.after.summary())
		}
		return nil
	}
	if p.before.mode != p.after.mode {
		fmt.Fprintf(out, "%s: mode %04o -> %04o\n", path, p.before.mode, p.after.mode)
	}
	return o.diffText(out, p)
}

func (e *entry) summary() string {
	switch {
	case e == nil:
		return "nothing"
	case e.kind == symlink:
		return "symlink to " + quote(e.data)
	case e.kind == folder:
		return fmt.Sprintf("folder (%04o)", e.mode)
	case e.data == "":
		return "empty file"
	}
	return "file"
}

// diffText compares the sides of p that are files.
func (o *objects) diffText(out *strings.Builder, p pair) error {
	labels := [2]string{"/dev/null", "/dev/null"}
	var contents [2][]byte
	if p.before.is(file) && p.after.is(file) && p.before.data == p.after.data {
		return nil
	}
	for i, e := range []*entry{p.before, p.after} {
		if !e.is(file) {
			continue
		}
		if len(e.data)/nameBytes > maxDiffBytes/chunkBytes {
			fmt.Fprintf(out, "Large file %s differs\n", quote(p.path))
			return nil
		}
		var content bytes.Buffer
		if err := o.copy(&content, e); err != nil {
			return err
		}
		labels[i], contents[i] = quote([]string{"a/", "b/"}[i]+p.path), content.Bytes()
	}
	before, beforeIsText := asText(contents[0])
	after, afterIsText := asText(contents[1])
	switch {
	case !beforeIsText || !afterIsText:
		fmt.Fprintf(out, "Binary files %s and %s differ\n", labels[0], labels[1])
	case before == after && !bytes.Equal(contents[0], contents[1]):
		fmt.Fprintf(out, "%s: only the encoding differs\n", quote(p.path))
	default:
		out.WriteString(udiff.Unified(labels[0], labels[1], before, after))
	}
	return nil
}

// asText leaves UTF-8 as it is, so that a change of line ends shows.
func asText(data []byte) (s string, ok bool) {
	s = string(data)
	if !utf8.ValidString(s) {
		s = text.Decode(data)
		if strings.ContainsFunc(s, func(r rune) bool { return r < '\t' || '\r' < r && r < '\x1b' }) {
			return "", false
		}
	}
	return s, !strings.ContainsRune(s, 0)
}

// quote keeps an odd name from passing for lines of the diff.
func quote(path string) string {
	if quoted := strconv.Quote(path); quoted[1:len(quoted)-1] != path {
		return quoted
	}
	return path
}
