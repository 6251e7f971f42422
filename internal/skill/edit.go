package skill

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/fsutil"
	"github.com/assay-agent/assay/internal/text"
)

// Revision is a copy of a skill that is being changed. See Library.Revise.
type Revision struct {
	copy Skill
}

// Edit replaces the skill's text. What the draft leaves out (front matter,
// description or instructions) is kept. It never renames.
func (r *Revision) Edit(draft Draft) error {
	source, err := readSource(r.copy.Path)
	if err != nil {
		return err
	}
	old, doc := parse(source), draft.document()
	if !doc.hasFront {
		maps.Copy(old.metadata, doc.metadata)
		doc.license, doc.compatibility, doc.allowedTools, doc.metadata = old.license, old.compatibility, old.allowedTools, old.metadata
	}
	doc.description, doc.body = cmp.Or(doc.description, old.description), cmp.Or(doc.body, old.body)
	return r.save(doc)
}

// Replacement is an exact change to the text of one file.
type Replacement struct {
	File     string // within the skill's folder; "" for SKILL.md
	Old, New string
	All      bool // replace each occurrence; otherwise there must be one
}

// Patch makes one replacement.
func (r *Revision) Patch(replacement Replacement) error {
	replacement.File = cmp.Or(replacement.File, FileName)
	content, err := ReadFile(r.copy, replacement.File)
	if err != nil {
		return err
	}
	if content, err = replacement.apply(content); err != nil {
		return err
	}
	return r.WriteFile(replacement.File, content)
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

// RemoveFile takes a support file out.
func (r *Revision) RemoveFile(file string) error {
	file, err := localName(r.copy, file)
	if err != nil {
		return err
	}
	if isSkillFile(file) {
		return errors.New("a skill cannot be without its " + FileName + "; delete the whole skill instead")
	}
	root, err := os.OpenRoot(r.copy.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := readBytes(root.OpenFile, file); err != nil {
		return fmt.Errorf("cannot remove %s: %w", file, err)
	}
	return root.Remove(file)
}

func (r *Revision) save(doc document) error {
	doc.name, doc.description = r.copy.Name, cmp.Or(doc.description, r.copy.Description)
	// The format wants the folder's name here. The skill's record is filed under the one that it had.
	delete(doc.metadata, knownAs)
	if folder := path.Base(r.copy.ID); folder != doc.name && Slug(folder) == folder && utf8.RuneCountInString(folder) <= MaxName {
		doc.name, doc.metadata[knownAs] = folder, doc.name
	}
	data, err := doc.render()
	if err != nil {
		return err
	}
	return fsutil.WriteFile(r.copy.Path, data, 0o644)
}

// WriteFile adds or replaces one file.
func (r *Revision) WriteFile(file, content string) error {
	file, err := localName(r.copy, file)
	switch {
	case err != nil:
		return err
	case len(content) > MaxFileBytes:
		return errTooLarge
	case isSkillFile(file):
		return r.save(Draft{Content: content}.document())
	}
	// A file that Version ignores could change what a skill does unnoticed.
	for part := range strings.SplitSeq(file, "/") {
		if isClutter(part) || strings.HasPrefix(part, ".new-") {
			return fmt.Errorf("%s is not part of a skill; put the file in references, scripts, templates or assets", part)
		}
	}
	root, err := os.OpenRoot(r.copy.Dir())
	if err != nil {
		return err
	}
	defer root.Close()

	perm := fs.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		perm = 0o755
	}
	if info, err := root.Stat(file); err == nil {
		perm = info.Mode().Perm()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot replace %s: %w", file, err)
	}
	return replace(root, file, []byte(content), perm)
}

// replace writes a file in one step, without leaving root.
func replace(root *os.Root, file string, content []byte, perm fs.FileMode) error {
	if err := root.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	temp := ".new-" + rand.Text()
	err := root.WriteFile(temp, content, perm)
	if err == nil {
		err = root.Rename(temp, file)
	}
	if err != nil {
		_ = root.Remove(temp)
	}
	return err
}
