package cases

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/scratch"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/snapshot"
)

func TestAKeptCaseHoldsNoSecretAndGoesWithItsEntry(t *testing.T) {
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	home, project, ctx := t.TempDir(), t.TempDir(), t.Context()
	store, err := journal.Open(filepath.Join(home, "journal"))
	must(err)
	defer store.Close()
	key := func() ([]byte, error) { return bytes.Repeat([]byte{7}, 32), nil }
	shelf := Shelf{Store: store, Snapshots: snapshot.Open(home, key, snapshot.Options{KeepFor: time.Nanosecond}), Maker: scratch.Maker{Secrets: redact.New()}}
	const value = "a value that the vault knows"
	shelf.Maker.Secrets.Know("TOKEN", value)
	after := func(name, content string) journal.Snapshot {
		must(os.WriteFile(filepath.Join(project, name), []byte(content), 0o644))
		taken, err := shelf.Snapshots.Take(ctx, project)
		must(err)
		return journal.Snapshot{Tree: taken.ID}
	}
	after("plain", "hello")
	recorded := &journal.Case{Task: "recorded", Check: "false", Start: after("early", value), End: after("late", value)}
	erased := *recorded
	erased.Task = "erased"
	for _, k := range []*journal.Case{recorded, &erased} {
		_, err := shelf.Keep(ctx, k)
		long := time.Now().Add(-time.Hour)
		must(errors.Join(err, os.Chtimes(filepath.Join(home, "holds", k.ID), long, long)))
	}
	must(errors.Join(store.AppendToHome(recorded), shelf.Tidy(), shelf.Snapshots.Prune()))

	c, err := shelf.Find(ctx, recorded.ID[:4])
	must(err)
	var stored []string
	for _, files := range []scratch.Files{c.Start, c.Solved.End} {
		must(files(ctx, func(f snapshot.File) error {
			if !f.LeftOut {
				stored = append(stored, f.Path)
			}
			return nil
		}))
	}
	if !slices.Equal(stored, []string{"plain", "plain"}) || shelf.Snapshots.Holds(erased.ID) {
		t.Errorf("it holds %q; the erased case is held: %t", stored, shelf.Snapshots.Holds(erased.ID))
	}
}

func TestATaskNamesASkillOnlyByItsWholeName(t *testing.T) {
	for task, want := range map[string]bool{"Use fix-imports.": true, "FIX-IMPORTS": true, "prefix-imports": false, "fix-imports-fast or fix-imports": true, "fix imports": false} {
		if got := (&Case{Task: task}).IsFor("fix-imports", "go/fix-imports"); got != want {
			t.Errorf("%q: got %t", task, got)
		}
	}
}
