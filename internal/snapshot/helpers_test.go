package snapshot

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func testKey() ([]byte, error) { return bytes.Repeat([]byte{7}, 32), nil }

// A rig is a workspace and a store for it.
type rig struct {
	*Store
	tb testing.TB
	ws string
}

func newRig(tb testing.TB, opts Options) *rig {
	r := &rig{Open(filepath.Join(tb.TempDir(), "store"), testKey, opts), tb, tb.TempDir()}
	tb.Cleanup(func() { makeWritable(r.ws) })
	return r
}

func makeWritable(root string) {
	_ = filepath.WalkDir(root, func(path string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(path, 0o755)
		}
		return nil
	})
}

func (r *rig) must(err error) {
	r.tb.Helper()
	if err != nil {
		r.tb.Fatal(err)
	}
}

func (r *rig) at(path string) string { return filepath.Join(r.ws, path) }

// write takes paths and contents in turn.
func (r *rig) write(files ...string) {
	r.tb.Helper()
	for file := range slices.Chunk(files, 2) {
		r.must(os.MkdirAll(filepath.Dir(r.at(file[0])), 0o755))
		r.must(os.WriteFile(r.at(file[0]), []byte(file[1]), 0o644))
		r.must(os.Chmod(r.at(file[0]), 0o644)) // whatever the umask
	}
}

func (r *rig) remove(paths ...string) {
	r.tb.Helper()
	for _, path := range paths {
		r.must(os.RemoveAll(r.at(path)))
	}
}

func (r *rig) take() ID {
	r.tb.Helper()
	snapshot, err := r.Take(r.tb.Context(), r.ws)
	r.must(err)
	return snapshot.ID
}

func (r *rig) undo(before, after ID) Restored {
	r.tb.Helper()
	restored, err := r.Restore(r.tb.Context(), r.ws, before, after)
	r.must(err)
	return restored
}

// expect takes paths and contents in turn; "" stands for no file.
func (r *rig) expect(files ...string) {
	r.tb.Helper()
	for file := range slices.Chunk(files, 2) {
		if got, _ := os.ReadFile(r.at(file[0])); string(got) != file[1] {
			r.tb.Errorf("%s holds %.40q, want %.40q", file[0], got, file[1])
		}
	}
}

func (r *rig) equal(what string, got []string, want ...string) {
	r.tb.Helper()
	if !slices.Equal(got, want) {
		r.tb.Errorf("%s = %q, want %q", what, got, want)
	}
}

func (r *rig) stored(folder string) []string {
	paths, err := filepath.Glob(filepath.Join(r.dir, folder, "*"))
	r.must(err)
	return paths
}

// settle waits until the cache will accept everything written so far.
func (r *rig) settle() {
	probe := filepath.Join(r.tb.TempDir(), "probe")
	r.must(os.WriteFile(probe, nil, 0o600))
	n, err := describe(0, probe)
	r.must(err)
	for !n.stat.settled(time.Now()) {
		time.Sleep(10 * time.Millisecond)
	}
}

// A picture is a tree as the standard library sees it: by path, its mode and
// its bytes or target.
type picture map[string]string

func (r *rig) picture() picture {
	r.tb.Helper()
	p := picture{}
	r.must(filepath.Walk(r.ws, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == r.ws {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		}
		target, _ := os.Readlink(path)
		p[path[len(r.ws)+1:]] = fmt.Sprint(info.Mode(), " ", target, string(content))
		return err
	}))
	return p
}

func (r *rig) matches(want picture) {
	r.tb.Helper()
	got := r.picture()
	for _, path := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want))) {
		if got[path] != want[path] {
			r.tb.Fatalf("%q is %.60q, want %.60q", path, got[path], want[path])
		}
	}
}
