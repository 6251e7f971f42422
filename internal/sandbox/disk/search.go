package disk

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/assay-agent/assay/internal/sandbox/textfile"
	"github.com/assay-agent/assay/internal/surgical/noise"
	"github.com/assay-agent/assay/internal/text"
)

// MaxExcerpt is how much of a line a search returns, in bytes.
const MaxExcerpt = 300

const maxNoiseExcerpt = 90

// Query describes a search. Every part that is set must match.
type Query struct {
	Root     string   // a folder or one file
	Globs    []string // for the name, or with a slash for the path; ! negates
	NamePart string   // found in the path below Root, in any case
	Regexp   string   // found in a line
	PerFile  bool     // one hit for each file, not for each line
	Context  int      // lines to return on each side of a hit

	Offset, Limit int
}

// Hit is a file or a line that matched.
type Hit struct {
	Path  string
	Count int // of matching lines, with PerFile or Noise

	// Noise is set on the one hit, its first, that stands for a file of noise.
	Noise noise.Kind

	Line  int      // the number of the matching line
	First int      // the number of Lines[0]
	Lines []string // the matching line with its context
}

// Findings is one page of hits, and what could not be looked at.
type Findings struct {
	Hits []Hit
	More bool

	Ignored int // files and folders that git ignores
	Skipped int // those that are unreadable or over MaxFileSize
}

// Search looks through text files in name order, but for noise, which comes
// last. When ctx ends it returns what it has found.
func (d *Disk) Search(ctx context.Context, query Query) (Findings, error) {
	w := walker{veil: d.veil()}
	if err := w.veil.check(query.Root); err != nil {
		return Findings{}, err
	}
	root, err := os.Stat(query.Root)
	if err != nil {
		return Findings{}, d.suggest(query.Root, explain("search", query.Root, err))
	}
	s := search{Query: query}
	if err := s.compile(); err != nil {
		return Findings{}, err
	}
	if !root.IsDir() {
		s.Root, s.raw = filepath.Dir(s.Root), true
		err := s.visit(query.Root)
		return s.found, err
	}
	for path, info := range w.files(ctx, query.Root) {
		if s.pattern != nil && info.Mode()&fs.ModeType != 0 {
			continue
		}
		if s.visit(path) != nil {
			s.found.Skipped++
		}
		if s.found.More {
			break
		}
	}
	for _, hit := range s.noise {
		s.add(hit)
	}
	s.found.Ignored, s.found.Skipped = w.ignored, s.found.Skipped+w.unreadable
	return s.found, nil
}

type search struct {
	Query
	pattern *matcher
	passed  int // hits before Offset
	found   Findings
	raw     bool  // the file was asked for by name
	noise   []Hit // kept for the end
}

func (s *search) compile() (err error) {
	for _, glob := range s.Globs {
		if !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("%q is not a valid glob; write one such as *.go or src/**/*.{ts,tsx}", glob)
		}
	}
	if s.Regexp != "" {
		s.pattern, err = newMatcher(s.Regexp)
	}
	return err
}

func (s *search) wants(path string) bool {
	relative := strings.TrimPrefix(path[len(s.Root):], "/")
	for _, glob := range s.Globs {
		glob, negated := strings.CutPrefix(glob, "!")
		subject := filepath.Base(path)
		switch {
		case filepath.IsAbs(glob):
			subject = path
		case strings.Contains(glob, "/"):
			glob, subject = "**/"+strings.TrimPrefix(glob, "./"), relative
		}
		if doublestar.MatchUnvalidated(glob, subject) == negated {
			return false
		}
	}
	return s.NamePart == "" || strings.Contains(strings.ToLower(relative), strings.ToLower(s.NamePart))
}

func (s *search) visit(path string) error {
	if !s.wants(path) {
		return nil
	}
	if s.pattern == nil {
		s.add(Hit{Path: path})
		return nil
	}
	data, _, err := readAll(path)
	if err != nil {
		return err
	}
	if file, ok := textfile.Decode(data); ok && file.Text != "" && s.pattern.mayMatch(file.Text) {
		lines := strings.Split(strings.TrimSuffix(file.Text, "\n"), "\n")
		if kind := noise.Of(strings.TrimPrefix(path[len(s.Root):], "/"), file.Text); kind != "" && !s.raw {
			s.outline(Hit{Path: path, Noise: kind}, lines)
		} else {
			s.grep(path, lines)
		}
	}
	return nil
}

// outline counts the matches in a file of noise, and keeps the first.
func (s *search) outline(hit Hit, lines []string) {
	if len(s.noise)-s.Limit > s.Offset {
		return // enough to fill any page
	}
	for i, line := range lines {
		if !s.pattern.matches(line) {
			continue
		}
		if hit.Count++; hit.Count == 1 && !s.PerFile {
			hit.Line, hit.First, hit.Lines = i+1, i+1, []string{s.excerpt(line, maxNoiseExcerpt)}
		}
	}
	if hit.Count > 0 {
		s.noise = append(s.noise, hit)
	}
}

func (s *search) grep(path string, lines []string) {
	count := 0
	for i, line := range lines {
		if !s.pattern.matches(line) {
			continue
		}
		if count++; s.PerFile {
			continue
		}
		first := max(i-s.Context, 0)
		hit := Hit{Path: path, Line: i + 1, First: first + 1}
		for _, line := range lines[first:min(i+s.Context+1, len(lines))] {
			hit.Lines = append(hit.Lines, s.excerpt(line, MaxExcerpt))
		}
		if s.add(hit); s.found.More {
			return
		}
	}
	if s.PerFile && count > 0 {
		s.add(Hit{Path: path, Count: count})
	}
}

// excerpt cuts a long line down to the part around its match. It returns a
// copy, so that a hit does not keep its whole file in memory.
func (s *search) excerpt(line string, bytes int) string {
	if len(line) <= bytes {
		return strings.Clone(line)
	}
	if match := s.pattern.FindStringIndex(line); match != nil && match[0] > bytes/3 {
		line = "…" + text.Tail(line, len(line)-match[0]+bytes/3)
	}
	if len(line) > bytes {
		line = text.Head(line, bytes) + "…"
	}
	return line
}

func (s *search) add(hit Hit) {
	switch {
	case s.passed < s.Offset:
		s.passed++
	case len(s.found.Hits) < s.Limit:
		s.found.Hits = append(s.found.Hits, hit)
	default:
		s.found.More = true
	}
}
