package config

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/assay-agent/assay/internal/fsutil"
	"github.com/assay-agent/assay/internal/text"
)

// lockWait is how long Set waits for another writer.
const lockWait = 30 * time.Second

// Change sets or removes one key.
type Change struct {
	Key   string // such as agent.max_steps or fallback.0.name; with Unset, also a table
	Value string // as typed on a command line, without TOML's quotes
	Unset bool
}

// Set makes all of the changes to the file at path, or none. Comments, layout
// and line ends are kept. Mistakes that the file already has do not stop it,
// so they can be repaired one by one; it never adds a new one.
func Set(path string, changes ...Change) error {
	unlock, err := lock(path)
	if err != nil {
		return err
	}
	defer unlock()

	data, err := read(path)
	if err != nil {
		return err
	}
	before := parse(text.Decode(data))
	after := before
	for _, change := range changes {
		if after, err = after.change(change); err != nil {
			return err
		}
	}
	if err := checkEdit(path, before, after); err != nil {
		return err
	}
	if after.text == before.text {
		return nil
	}
	return fsutil.WriteFile(path, encodeLike(data, after.text), 0o600)
}

// Check returns why a key cannot have a value, whatever the file holds, or else the setting as it would read.
func Check(c Change) (Setting, error) {
	known := schemaFor(c.Key)
	f, isField := known.find(c.Key)
	if !isField {
		return Setting{}, &Error{Key: c.Key, Problem: known.unknownKey(c.Key)}
	}
	if err := f.value.set(f.value.guess(c.Value)); err != nil {
		return Setting{}, &Error{Key: c.Key, Problem: err.Error()}
	}
	return f.setting(), nil
}

// List writes items as the Value of a Change.
func List(items []string) string { return literal(items) }

func (d *document) change(c Change) (*document, error) {
	known := schemaFor(c.Key)
	f, isField := known.find(c.Key)
	if c.Unset {
		_, present := d.find(c.Key)
		if c.Key == "" || !present && !isField && !known.hasTable(c.Key) {
			return nil, &Error{Key: c.Key, Problem: known.unknownKey(c.Key)}
		}
		return d.unset(c.Key), nil
	}
	if !isField {
		return nil, &Error{Key: c.Key, Problem: known.unknownKey(c.Key)}
	}
	if i, ok := fallbackIndex(c.Key); ok && i > d.fallbacks() {
		return nil, &Error{Key: c.Key, Problem: noSuchFallback(d.fallbacks())}
	}
	if err := f.value.set(f.value.guess(c.Value)); err != nil {
		return nil, &Error{Key: c.Key, Problem: err.Error()}
	}
	return d.set(c.Key, literal(f.value.get())), nil
}

// checkEdit refuses an edit that brings a new mistake, and one to a file with
// a line so broken that the table of the lines after it is in doubt.
func checkEdit(path string, before, after *document) error {
	_, old := before.decode(path)
	_, now := after.decode(path)
	for _, mistake := range now {
		isOld := slices.ContainsFunc(old, func(e *Error) bool { return e.Problem == mistake.Problem || e.Key == mistake.Key })
		if mistake.Key != "" && isOld {
			continue
		}
		// Lines have moved; report the file as it is on disk.
		if i := slices.IndexFunc(old, func(e *Error) bool { return e.Key == "" }); i >= 0 {
			return old[i]
		}
		if len(old) > 0 {
			return old[0]
		}
		return &Error{Path: path, Key: mistake.Key, Problem: "cannot be changed in this layout (" + mistake.Problem + "); edit the file by hand"}
	}
	return nil
}

// encodeLike gives s the line ends and UTF-8 mark of original. Other
// encodings become UTF-8, the only one that TOML allows.
func encodeLike(original []byte, s string) []byte {
	if returns := bytes.Count(original, []byte("\r")); returns*2 > bytes.Count(original, []byte("\n")) {
		s = strings.ReplaceAll(s, "\n", "\r\n")
	}
	if mark := "\uFEFF"; bytes.HasPrefix(original, []byte(mark)) {
		s = mark + s
	}
	return []byte(s)
}

// lock uses a file beside path, because each write replaces path itself.
func lock(path string) (unlock func(), err error) {
	dir, name := filepath.Split(path)
	if err := os.MkdirAll(filepath.Clean(dir), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	file := flock.New(filepath.Join(dir, "."+name+".lock"))
	if _, err := file.TryLockContext(ctx, 5*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another process has been changing %s for %s; try again", path, lockWait)
	} else if err != nil {
		return nil, fmt.Errorf("cannot change %s: %w", path, err)
	}
	return func() { _ = file.Unlock() }, nil
}
