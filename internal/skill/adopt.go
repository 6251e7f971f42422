package skill

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

// ShareDir is the folder of a portable skill that holds its cases and signatures. It is no part of the version.
const ShareDir = ".assay"

// Ignored reports whether Version and CopyTo pass over a file or folder of this name.
func Ignored(name string) bool { return isClutter(name) || strings.HasPrefix(name, ".new-") }

// Read reads the skill in a folder that is in no library.
func Read(dir string) (Skill, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return Skill{}, err
	}
	i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return isSkillFile(e.Name()) })
	if i < 0 {
		return Skill{}, fmt.Errorf("it has no %s", FileName)
	}
	s, err := load(filepath.Dir(dir), filepath.Base(dir)+"/"+entries[i].Name())
	if err != nil {
		return s, fmt.Errorf("its %s cannot be used: %s", FileName, reason(err))
	}
	return s, nil
}

// FromText returns the instructions in the text of a SKILL.md that was once at path.
func FromText(path, source string) Skill {
	doc := parse(text.Decode([]byte(source)))
	return Skill{Name: doc.name, Path: path, Body: doc.body, BodyLine: doc.bodyLine, Metadata: doc.metadata}
}

// Place returns the ID that Adopt would give a skill, or why it cannot have one.
func (l *Library) Place(ctx context.Context, s Skill, category string) (string, error) {
	id, err := Draft{Name: path.Base(s.ID), Category: category}.id()
	if err != nil {
		return "", err
	}
	if err := l.checkVacant(ctx, id); err != nil {
		return "", err
	}
	if name := Slug(s.Name); name != "" && name != path.Base(id) {
		return id, l.checkVacant(ctx, name) // it goes by another name than its folder's
	}
	return id, nil
}

// Adopt copies a skill into the library byte for byte. It appears whole or not at all.
func (l *Library) Adopt(ctx context.Context, s Skill, category string) (Skill, error) {
	unlock, err := l.lock(ctx)
	if err != nil {
		return Skill{}, err
	}
	defer unlock()
	id, err := l.Place(ctx, s, category)
	if err != nil {
		return Skill{}, err
	}
	return l.copyIn(s, id)
}

// AdoptAt is Adopt into exactly the folder id, which may lie in ArchiveDir. The name may be taken elsewhere.
func (l *Library) AdoptAt(ctx context.Context, s Skill, id string) (Skill, error) {
	unlock, err := l.lock(ctx)
	if err != nil {
		return Skill{}, err
	}
	defer unlock()
	if !filepath.IsLocal(id) || exists(filepath.Join(l.root, id)) {
		return Skill{}, fmt.Errorf("%w %q", ErrExists, id)
	}
	return l.copyIn(s, id)
}

func (l *Library) copyIn(s Skill, id string) (Skill, error) {
	staged, err := os.MkdirTemp(l.root, ".new-")
	if err != nil {
		return Skill{}, err
	}
	defer os.RemoveAll(staged)
	if err := CopyTo(s, staged); err != nil {
		return Skill{}, err
	}
	if err := move(staged, filepath.Join(l.root, id)); err != nil {
		return Skill{}, err
	}
	return load(l.root, path.Join(id, filepath.Base(s.Path)))
}
