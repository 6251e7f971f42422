package skill

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/fsutil"
	"github.com/assay-agent/assay/internal/text"
)

// HistoryDir is the folder of the library that keeps each file that an edit
// replaced or removed, as ID/TIME/FILE.
const HistoryDir = ".history"

// Edit replaces the text of the skill draft.Name. What the draft leaves out
// (front matter, description or instructions) is kept. It never renames.
func (l *Library) Edit(ctx context.Context, draft Draft) (Skill, error) {
	return l.change(ctx, draft.Name, func(s Skill) error {
		source, err := readSource(s.Path)
		if err != nil {
			return err
		}
		old, doc := parse(source), draft.document()
		if !doc.hasFront {
			maps.Copy(old.metadata, doc.metadata)
			doc.license, doc.compatibility, doc.allowedTools, doc.metadata = old.license, old.compatibility, old.allowedTools, old.metadata
		}
		doc.body = cmp.Or(doc.body, old.body)
		return l.save(s, doc)
	})
}

// Replacement is an exact change to the text of one file.
type Replacement struct {
	File     string // within the skill's folder; "" for SKILL.md
	Old, New string
	All      bool // replace each occurrence; otherwise there must be one
}

// Patch makes one replacement in a skill.
func (l *Library) Patch(ctx context.Context, name string, r Replacement) (Skill, error) {
	return l.change(ctx, name, func(s Skill) error {
		r.File = cmp.Or(r.File, FileName)
		content, err := ReadFile(s, r.File)
		if err != nil {
			return err
		}
		if content, err = r.apply(content); err != nil {
			return err
		}
		return l.write(s, r.File, content)
	})
}

func (r Replacement) apply(content string) (string, error) {
	old, with := strings.ReplaceAll(r.Old, "\r\n", "\n"), strings.ReplaceAll(r.New, "\r\n", "\n")
	switch count := strings.Count(content, old); {
	case old == "":
		return "", errors.New("the text to replace is empty")
	case old == with:
		return "", errors.New("the old and the new text are the same")
	case count == 0:
		return "", fmt.Errorf("the text to replace is not in %s; copy it exactly%s", r.File, nearestLine(content, old))
	case count > 1 && !r.All:
		return "", fmt.Errorf("the text to replace is in %s %d times; include more of what surrounds it", r.File, count)
	case len(content)+count*(len(with)-len(old)) > MaxFileBytes:
		return "", errTooLarge
	}
	return strings.ReplaceAll(content, old, with), nil
}

func nearestLine(content, old string) string {
	const compared = 200
	first, _, _ := strings.Cut(strings.TrimSpace(old), "\n")
	var lines []string
	for line := range strings.Lines(content) {
		lines = append(lines, text.Head(strings.TrimSpace(line), compared))
	}
	if near := text.Nearest(text.Head(first, compared), lines); near != "" {
		return ". The nearest line is: " + near
	}
	return ""
}

// WriteFile adds or replaces one file of a skill.
func (l *Library) WriteFile(ctx context.Context, name, file, content string) (Skill, error) {
	return l.change(ctx, name, func(s Skill) error { return l.write(s, file, content) })
}

// RemoveFile takes a support file out of a skill.
func (l *Library) RemoveFile(ctx context.Context, name, file string) (Skill, error) {
	return l.change(ctx, name, func(s Skill) error {
		file, err := localName(s, file)
		if err != nil {
			return err
		}
		if isSkillFile(file) {
			return errors.New("a skill cannot be without its " + FileName + "; delete the whole skill instead")
		}
		root, err := os.OpenRoot(s.Dir())
		if err != nil {
			return err
		}
		defer root.Close()
		previous, err := readBytes(root.OpenFile, file)
		if err != nil {
			return fmt.Errorf("cannot remove %s: %w", file, err)
		}
		if err := l.keep(s, file, previous); err != nil {
			return err
		}
		return root.Remove(file)
	})
}

// change runs do on a skill under the lock, and returns the skill as it then is.
func (l *Library) change(ctx context.Context, name string, do func(Skill) error) (Skill, error) {
	unlock, err := l.lock(ctx)
	if err != nil {
		return Skill{}, err
	}
	defer unlock()
	e, err := l.find(ctx, name)
	if err != nil {
		return Skill{}, err
	}
	s, err := l.load(e)
	if err != nil {
		return Skill{}, err
	}
	if err := do(s); err != nil {
		return Skill{}, err
	}
	return l.load(e)
}

// save writes doc as the skill's SKILL.md.
func (l *Library) save(s Skill, doc document) error {
	doc.name, doc.description = s.Name, cmp.Or(doc.description, s.Description)
	data, err := doc.render()
	if err != nil {
		return err
	}
	previous, err := readBytes(os.OpenFile, s.Path)
	if err != nil || bytes.Equal(previous, data) {
		return err
	}
	if err := l.keep(s, filepath.Base(s.Path), previous); err != nil {
		return err
	}
	return fsutil.WriteFile(s.Path, data, 0o644)
}

func (l *Library) write(s Skill, file, content string) error {
	file, err := localName(s, file)
	switch {
	case err != nil:
		return err
	case len(content) > MaxFileBytes:
		return errTooLarge
	case isSkillFile(file):
		return l.save(s, Draft{Content: content}.document())
	}
	// A file that Version ignores could change what a skill does unnoticed.
	for part := range strings.SplitSeq(file, "/") {
		if isClutter(part) {
			return fmt.Errorf("%s is not part of a skill; put the file in references, scripts, templates or assets", part)
		}
	}
	root, err := os.OpenRoot(s.Dir())
	if err != nil {
		return err
	}
	defer root.Close()

	perm := fs.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		perm = 0o755
	}
	previous, err := readBytes(root.OpenFile, file)
	if err == nil {
		err = l.keep(s, file, previous)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot replace %s: %w", file, err)
	}
	if info, err := root.Stat(file); err == nil {
		perm = info.Mode().Perm()
	}
	return replace(root, file, content, perm)
}

// replace writes a file in one step, without leaving root.
func replace(root *os.Root, file, content string, perm fs.FileMode) error {
	if err := root.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	temp := ".new-" + rand.Text()
	err := root.WriteFile(temp, []byte(content), perm)
	if err == nil {
		err = root.Rename(temp, file)
	}
	if err != nil {
		_ = root.Remove(temp)
	}
	return err
}

// keep saves what a file held before an edit.
func (l *Library) keep(s Skill, file string, previous []byte) error {
	dir := vacant(filepath.Join(l.root, HistoryDir, s.ID, time.Now().UTC().Format("20060102T150405.000Z")))
	path := filepath.Join(dir, file)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return fsutil.WriteFile(path, previous, 0o600)
}
