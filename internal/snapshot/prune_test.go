package snapshot

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestPruneKeepsTheNewest(t *testing.T) {
	for name, opts := range map[string]Options{"count": {Keep: 3}, "age": {KeepFor: 150 * time.Minute}, "size": {KeepBytes: 35_000}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, opts)
			var ids []ID
			for i := range 5 {
				r.write("file", strings.Repeat(fmt.Sprint(i), 10_000), "shared", "by all")
				ids = append(ids, r.take())
				taken := time.Now().Add(time.Duration(i-4) * time.Hour)
				r.must(os.Chtimes(filepath.Join(r.dir, recordsDir, ids[i]), taken, taken))
			}
			r.must(os.WriteFile(filepath.Join(r.dir, objectsDir, "tmp-left-by-a-kill"), nil, 0o600))
			r.must(r.Prune())
			if n := len(r.stored(objectsDir)); n != 3*2+1 {
				t.Errorf("%d objects are left", n)
			}
			if _, err := r.Changes(ids[1], ids[4]); !errors.Is(err, ErrNotFound) {
				t.Errorf("a pruned snapshot: got %v", err)
			}
			r.undo(ids[2], ids[4])
			r.expect("file", strings.Repeat("2", 10_000))
		})
	}
}

func TestACacheDoesNotOutliveItsSnapshot(t *testing.T) {
	r := newRig(t, Options{})
	r.write("file", "old")
	r.settle()
	r.take()
	// This is what a Prune that was killed before it reached the caches leaves.
	for _, path := range append(r.stored(recordsDir), r.stored(objectsDir)...) {
		r.must(os.Remove(path))
	}
	before := r.take()
	r.remove("file")
	r.undo(before, r.take())
	r.expect("file", "old")
}

func TestPruneWhenAFileHasTheBytesOfAListing(t *testing.T) {
	r := newRig(t, Options{})
	r.write("dir/file", "old")
	keys, err := r.loadKeys()
	r.must(err)
	r.write("a", string((&entry{"file", string(keys.nameOf([]byte("old"))), 0o644, file}).appendTo(nil)))
	before := r.take()
	r.must(r.Prune())
	r.remove("dir")
	r.undo(before, r.take())
	r.expect("dir/file", "old")
}

// churn is one turn and its undo, with a prune in between.
func (r *rig) churn(round int) {
	for i := range 10 {
		r.write(fmt.Sprint("dir/", i), fmt.Sprint(round, i))
	}
	before, want := r.take(), r.picture()
	r.remove("dir")
	after := r.take()
	r.must(r.Prune())
	r.undo(before, after)
	r.matches(want)
}

func TestProcessesShareAStoreAndMayBeKilled(t *testing.T) {
	if store := os.Getenv("SNAPSHOT_TEST_STORE"); store != "" {
		go func() { // never outlive the test
			_, _ = io.Copy(io.Discard, os.Stdin)
			os.Exit(1)
		}()
		r := &rig{Open(store, testKey, Options{}), t, os.Getenv("SNAPSHOT_TEST_WORKSPACE")}
		for round := 0; ; round++ {
			r.churn(round)
			fmt.Println("ok")
		}
	}
	r := newRig(t, Options{})
	var children []*exec.Cmd
	var outputs []*bufio.Scanner
	for range 4 {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "SNAPSHOT_TEST_STORE="+r.dir, "SNAPSHOT_TEST_WORKSPACE="+t.TempDir())
		_, inErr := child.StdinPipe()
		out, outErr := child.StdoutPipe()
		r.must(errors.Join(inErr, outErr, child.Start()))
		children, outputs = append(children, child), append(outputs, bufio.NewScanner(out))
	}
	for i, child := range children {
		for range 3 {
			if outputs[i].Scan(); outputs[i].Text() != "ok" {
				t.Errorf("process %d said %q", i, outputs[i].Text())
			}
		}
		r.churn(i)
		r.must(child.Process.Kill())
		_ = child.Wait()
	}
	empty := newRig(t, Options{})
	empty.Store = r.Store
	nothing := empty.take()
	for _, record := range r.stored(recordsDir) {
		_, err := r.Diff(nothing, filepath.Base(record))
		r.must(err)
	}
}
