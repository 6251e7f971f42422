// Package prompt assembles the system prompt from Assay's own instructions and
// the user's files.
package prompt

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

//go:embed system.md
var system string

const (
	// MaxFilesBytes is the most that SOUL.md and a project's files add together.
	MaxFilesBytes = 24_000

	smallFilesBytes = 2_000 // fits any window, so the window need not be looked up
	maxReadBytes    = 1 << 20
)

// Part is a named piece of the system prompt.
type Part struct {
	Name string
	Text string
}

// Sources says where the prompt comes from.
type Sources struct {
	Soul   string // the path of SOUL.md
	Folder string // where the agent works

	Directives string // the user's rules, which are never cut

	Window func() int   // the model's window in tokens, or 0
	Warn   func(string) // told of each file that is cut or unreadable
}

// Parts reads the sources.
func (s Sources) Parts() []Part {
	own := Part{"instructions", strings.TrimSpace(system)}
	var files []Part
	for _, path := range append([]string{s.Soul}, projectFiles(s.Folder)...) {
		content, err := read(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.Warn(fmt.Sprintf("Left out of the prompt: %v.", err))
		}
		if content != "" {
			files = append(files, Part{path, content})
		}
	}
	s.fit(files)

	parts := []Part{own}
	if s.Directives != "" {
		parts = append(parts, Part{"directives", s.Directives})
	}
	for _, file := range files {
		if file.Name == s.Soul {
			parts = append(parts, Part{"SOUL.md", "# Who you are\n\n" + file.Text})
			continue
		}
		name, _ := filepath.Rel(s.Folder, file.Name) // both are absolute
		parts = append(parts, Part{name, fmt.Sprintf("# Project instructions (%s)\n\n%s", name, file.Text)})
	}
	return parts
}

// Join returns the prompt that parts make.
func Join(parts []Part) string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.Text
	}
	return strings.Join(texts, "\n\n")
}

// fit cuts the longest files until all fit about a sixth of the window.
func (s Sources) fit(files []Part) {
	total := 0
	bySize := make([]*Part, len(files))
	for i := range files {
		total += len(files[i].Text)
		bySize[i] = &files[i]
	}
	if total <= smallFilesBytes {
		return
	}
	room := MaxFilesBytes
	if window := s.Window(); window > 0 {
		room = min(room, max(window*6/10, smallFilesBytes))
	}
	slices.SortStableFunc(bySize, func(a, b *Part) int { return len(a.Text) - len(b.Text) })
	for i, file := range bySize {
		share := room / (len(bySize) - i)
		if len(file.Text) > share {
			s.Warn(fmt.Sprintf("%s is too long for the prompt, which holds %d bytes from its start and end. Shorten it, or move detail into a skill.", file.Name, share))
			file.Text = text.Clip(file.Text, share)
		}
		room -= len(file.Text)
	}
}

// projectFiles returns one file for each folder from the repository's root
// down to folder. Outside a repository only folder itself counts.
func projectFiles(folder string) []string {
	var found []string
	for dir := folder; ; dir = filepath.Dir(dir) {
		if path := instructionsIn(dir); path != "" {
			found = slices.Insert(found, 0, path)
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return found
		}
		if dir == filepath.Dir(dir) {
			return slices.DeleteFunc(found, func(path string) bool { return filepath.Dir(path) != folder })
		}
	}
}

func instructionsIn(dir string) string {
	for _, name := range []string{".hermes.md", "HERMES.md", "AGENTS.override.md", "AGENTS.md", "agents.md", "CLAUDE.md", "claude.md", ".cursorrules"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && (info.Size() > 0 || !info.Mode().IsRegular()) {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

func read(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxReadBytes:
		return "", fmt.Errorf("%s is larger than 1 MiB", path)
	}
	data, err := os.ReadFile(path)
	return strings.TrimSpace(text.Decode(data)), err
}
