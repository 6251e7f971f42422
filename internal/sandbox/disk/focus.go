package disk

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/sandbox/textfile"
	"github.com/assay-agent/assay/internal/surgical"
	"github.com/assay-agent/assay/internal/surgical/noise"
)

// The limits of Focus. Files are read in order of promise, and noise has a share of its own.
const (
	maxFocusEntries   = 200_000
	maxFocusFileBytes = 1 << 20
	maxFocusBytes     = 32 << 20
	maxNoiseBytes     = 4 << 20

	manyFiles = 1000
)

// Question asks for the parts of a project that bear on some text.
type Question struct {
	Root  string
	Text  string
	Bytes int
}

// Answer is those parts, with paths below the root.
type Answer struct {
	Excerpts []surgical.Excerpt
	Read     int  // files
	Unread   int  // files that are unreadable or beyond a limit, not counting noise
	Partial  bool // the tree has too many entries to list
}

type candidate struct {
	name    string
	size    int64
	noise   bool
	promise int
}

// promise counts how much of a file's path the question mentions.
func promise(name string, mentioned map[string]bool) (count int) {
	for part := range strings.SplitSeq(strings.TrimSuffix(name, path.Ext(name)), "/") {
		if mentioned[part] {
			count++
		}
	}
	return count
}

// Focus reads the files that a search would, and picks from them.
func (d *Disk) Focus(ctx context.Context, q Question) (Answer, error) {
	w := walker{veil: d.veil(), budget: maxFocusEntries}
	if err := w.veil.check(q.Root); err != nil {
		return Answer{}, err
	}
	if info, err := os.Stat(q.Root); err != nil {
		return Answer{}, d.suggest(q.Root, explain("search", q.Root, err))
	} else if !info.IsDir() {
		return Answer{}, fmt.Errorf("%s is a file; name the project's folder", q.Root)
	}
	mentioned := map[string]bool{}
	for word := range strings.FieldsFuncSeq(q.Text, func(r rune) bool { return strings.ContainsRune(" \n\t/\\:()\"'", r) }) {
		mentioned[strings.TrimSuffix(word, path.Ext(word))] = true
	}
	var candidates []candidate
	for file, info := range w.files(ctx, q.Root) {
		name, base := strings.TrimPrefix(file[len(q.Root):], "/"), info.Name()
		if info.Mode().IsRegular() && !holdsSecrets(base) {
			candidates = append(candidates, candidate{name, info.Size(), noise.OfPath(name) != "", promise(name, mentioned)})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return b.promise - a.promise })

	files, unread := readCandidates(ctx, q.Root, candidates)
	if len(files) > manyFiles {
		defer debug.FreeOSMemory() // the helper lives on
	}
	excerpts, err := surgical.Find(ctx, files, q.Text, q.Bytes)
	return Answer{Excerpts: excerpts, Read: len(files), Unread: unread + w.unreadable, Partial: w.seen >= maxFocusEntries}, cmp.Or(ctx.Err(), err)
}

func readCandidates(ctx context.Context, root string, candidates []candidate) (files []surgical.File, unread int) {
	room, noiseRoom := int64(maxFocusBytes), int64(maxNoiseBytes)
	for _, c := range candidates {
		if ctx.Err() != nil || c.noise && c.size > min(noiseRoom, maxFocusFileBytes) {
			continue
		}
		if c.size > min(room, maxFocusFileBytes) {
			unread++
			continue
		}
		data, _, err := readAll(path.Join(root, c.name))
		if err != nil {
			unread++
		}
		file, isText := textfile.Decode(data)
		if !isText || file.Text == "" {
			continue
		}
		left := &room
		if noise.Of(c.name, file.Text) != "" {
			left = &noiseRoom
		}
		if c.size <= *left {
			files, *left = append(files, surgical.File{Path: c.name, Text: file.Text}), *left-c.size
		}
	}
	return files, unread
}

// holdsSecrets keeps out files that nobody asked for by name, and that explain no code.
func holdsSecrets(base string) bool {
	return strings.HasPrefix(base, ".env") || slices.Contains([]string{".env", ".pem", ".key", ".npmrc", ".netrc", ".tfvars", ".tfstate"}, path.Ext(base))
}
