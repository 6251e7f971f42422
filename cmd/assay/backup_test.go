package main

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm/mockapi"
)

// keepWriting adds pairs of rows that sum to 0, as a store that backup has never heard of would.
func keepWriting(t *testing.T, path string) (commits *atomic.Int64) {
	db, err := sql.Open("sqlite", "file:"+path+"?_pragma=journal_mode(WAL)&_pragma=synchronous(OFF)&_pragma=busy_timeout(30000)")
	if err == nil {
		_, err = db.Exec(`CREATE TABLE a (n); CREATE TABLE b (n)`)
	}
	if err != nil {
		t.Fatal(err)
	}
	commits, done := new(atomic.Int64), make(chan struct{})
	go func() {
		defer close(done)
		for t.Context().Err() == nil {
			if _, err := db.Exec(`BEGIN; INSERT INTO a VALUES (1); INSERT INTO b VALUES (-1); COMMIT`); err != nil {
				t.Error(err)
				return
			}
			commits.Add(1)
		}
	}()
	t.Cleanup(func() {
		<-done
		db.Close()
	})
	return commits
}

func TestBackupWhileAssayRuns(t *testing.T) {
	t.Parallel()
	var steps atomic.Int64
	m := newMachine(t, "chat", func(*mockapi.Request) mockapi.Reply { return shell(fmt.Sprintf("echo %d", steps.Add(1))) })
	commits := keepWriting(t, filepath.Join(m.home, "later.store"))
	writer := m.command("run", "--max-turns", "100000", "count")
	if err := writer.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = writer.Process.Kill(), writer.Wait() })
	m.eventually("both have written", func() bool { return steps.Load() > 5 && commits.Load() > 5 })

	archive, stepsBefore, commitsBefore := filepath.Join(t.TempDir(), "a.zip"), steps.Load(), commits.Load()
	m.ok("backup", archive)
	if result := capture(m.command("restore", "--replace", archive)); result.code != 1 || !strings.Contains(result.stderr, "Assay is running") {
		t.Errorf("a restore under a live turn: %+v", result)
	}
	stepsAfter := steps.Load()
	m.eventually("the turn has gone on", func() bool { return steps.Load() > stepsAfter })

	other := *m
	other.home = t.TempDir()
	other.ok("restore", archive)
	store, err := journal.Open(filepath.Join(other.home, "assay.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	if err := store.Verify(); err != nil {
		t.Error(err)
	}
	if shown := other.ok("sessions", "show"); !strings.Contains(shown, fmt.Sprintf("echo %d", stepsBefore-1)) {
		t.Errorf("step %d came before the backup, and is not in:\n%s", stepsBefore-1, shown)
	}
	db, err := sql.Open("sqlite", filepath.Join(other.home, "later.store"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var added, taken int64
	if err := db.QueryRow(`SELECT (SELECT sum(n) FROM a), (SELECT -sum(n) FROM b)`).Scan(&added, &taken); err != nil || added != taken || added < commitsBefore {
		t.Errorf("of %d commits or more, the copy has %d and %d halves (%v)", commitsBefore, added, taken, err)
	}
}

func TestRestoreSurvivesAKill(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "chat", nil)
	const files = 300
	fill := func(contents string) {
		for i := range files {
			m.write(filepath.Join(m.home, fmt.Sprint("file", i)), contents)
		}
	}
	fill("new")
	archive := filepath.Join(t.TempDir(), "a.zip")
	m.ok("backup", archive)
	for _, sign := range []string{".restore/unpacking/file0", "replaced"} {
		fill("old")
		restore, ended := m.command("restore", "--replace", archive), make(chan bool, 1)
		if err := restore.Start(); err != nil {
			t.Fatal(err)
		}
		go func() {
			_ = restore.Wait() // killed or finished: either is fine
			ended <- true
		}()
		for len(ended) == 0 {
			if _, err := os.Lstat(filepath.Join(m.home, sign)); err == nil {
				_ = restore.Process.Kill()
				break
			}
		}
		<-ended
		m.ok("config", "check")
		versions := map[string]int{}
		for i := range files {
			data, _ := os.ReadFile(filepath.Join(m.home, fmt.Sprint("file", i)))
			versions[string(data)]++
		}
		aside, _ := filepath.Glob(filepath.Join(m.home, "replaced", "*", "file*"))
		if versions["old"] != files && (versions["new"] != files || len(aside) < files) {
			t.Errorf("killed at %s: the home has %v, with %d aside", sign, versions, len(aside))
		}
	}
}
