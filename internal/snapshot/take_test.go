package snapshot

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestTheStoreHoldsNoPlainText(t *testing.T) {
	r := newRig(t, Options{})
	r.write("private-folder/private-name", "private contents")
	r.must(os.Symlink("private-target", r.at("link")))
	r.settle()
	r.take()
	files := 0
	r.must(filepath.Walk(r.dir, func(path string, info fs.FileInfo, err error) error {
		data, _ := os.ReadFile(path)
		stored := path[len(r.dir):] + string(data)
		if strings.Contains(stored, "private") || strings.Contains(stored, r.ws) || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s (%v) gives something away", path, info.Mode())
		}
		files++
		return err
	}))
	if files < 5 {
		t.Errorf("the store has only %d paths", files)
	}
}

func TestEqualContentsAreStoredOnce(t *testing.T) {
	r := newRig(t, Options{})
	r.write("a/x", "same", "b/x", "same", "c", "same")
	if first := r.take(); r.take() != first {
		t.Error("the ID changed")
	}
	if n := len(r.stored(objectsDir)); n != 3 {
		t.Errorf("%d objects, want one chunk and two listings", n)
	}
}

func TestWhatIsCovered(t *testing.T) {
	r := newRig(t, Options{})
	link := filepath.Join(t.TempDir(), "link")
	r.must(os.Symlink(r.ws, link))
	r.Store = Open(r.at("store"), testKey, Options{Exclude: []string{filepath.Join(link, "home")}})
	fill := func(content string) {
		for _, path := range []string{".env", ".git/HEAD", "sub/.git", "node_modules/x", "target/CACHEDIR.TAG", "target/x",
			"env/pyvenv.cfg", "src/__pycache__/x", "home/vault", "build/x", "CACHEDIR.TAG"} {
			r.write(path, content)
		}
	}
	r.write(".gitignore", ".env\nbuild\n")
	r.must(syscall.Mkfifo(r.at("pipe"), 0o600))
	fill("old")
	before := r.take()
	fill("new")
	r.equal("reverted", r.undo(before, r.take()).Reverted, ".env", "CACHEDIR.TAG", "build/x")
	r.expect(".git/HEAD", "new", "sub/.git", "new", "home/vault", "new")
}

func TestALargeWorkspaceIsRefusedBeforeAnythingIsStored(t *testing.T) {
	for limit, opts := range map[string]Options{"3 files": {MaxFiles: 3}, "1 MiB": {MaxBytes: 1 << 20}} {
		r := newRig(t, opts)
		r.key = func() ([]byte, error) { return nil, errors.New("the key is not needed") }
		r.write("a/b/c", strings.Repeat("x", 1<<20), "d", "x")
		_, err := r.Take(t.Context(), r.ws)
		if tooLarge := new(TooLargeError); !errors.As(err, &tooLarge) || tooLarge.Limit != limit {
			t.Errorf("got %v, want a refusal at %s", err, limit)
		}
		r.must(r.Prune())
		if _, err := os.Stat(r.dir); err == nil {
			t.Error("the store was created")
		}
	}
}

func TestTakeReportsFailures(t *testing.T) {
	r := newRig(t, Options{})
	r.write("file", "x")
	for _, bad := range []string{"missing", "file"} {
		if _, err := r.Take(t.Context(), r.at(bad)); err == nil || !strings.Contains(err.Error(), bad) {
			t.Errorf("%s: got %v", bad, err)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.Take(cancelled, r.ws); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
	locked := errors.New("locked")
	r.key = func() ([]byte, error) { return nil, locked }
	if _, err := r.Take(t.Context(), r.ws); !errors.Is(err, locked) {
		t.Errorf("no key: got %v", err)
	}
	r.key = testKey
	r.take()
}

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	r := newRig(t, Options{})
	long := time.Now().Add(-time.Hour)
	seen := map[ID]bool{}
	for i, content := range []string{"1", "2", "3", "4", "5", "6"} {
		r.write("file", content)
		r.must(os.Chtimes(r.at("file"), long, long))
		if i == 0 {
			r.settle()
		}
		seen[r.take()] = true
	}
	if len(seen) != 6 {
		t.Errorf("saw %d of 6 versions", len(seen))
	}
}

func TestOnlySettledFilesAreCached(t *testing.T) {
	r := newRig(t, Options{})
	r.write("dir/a", "a", "dir/b", "b")
	o, err := r.acquire(t.Context(), shared)
	r.must(err)
	defer o.release()
	scan := func() *node {
		root, err := r.scan(t.Context(), r.ws)
		r.must(err)
		return root
	}
	written := time.Unix(0, scan().children[0].children[0].stat.ctime)
	for _, c := range []struct {
		scanned time.Time
		misses  int
	}{{written, 2}, {written.Add(time.Hour), 0}} {
		_, err = o.save(t.Context(), r.ws, scan(), c.scanned)
		r.must(err)
		known, _ := o.readCache(o.cachePath(r.ws))
		if misses := known.fill("dir", &scan().children[0]); len(misses) != c.misses {
			t.Errorf("scanned %v after writing: %d misses, want %d", c.scanned.Sub(written), len(misses), c.misses)
		}
	}
	if (status{ctime: 100e9}).settled(time.Unix(102, 0)) {
		t.Error("a whole-second time may be two seconds behind")
	}
}

func TestAFolderSwappedForASymlinkMidwayIsNotRead(t *testing.T) {
	r, outside := newRig(t, Options{}), newRig(t, Options{})
	r.write("dir/file", "mine")
	outside.write("file", "else")
	root, err := r.scan(t.Context(), r.ws)
	r.must(err)
	r.must(os.Rename(r.at("dir"), r.at("moved")))
	r.must(os.Symlink(outside.ws, r.at("dir")))
	o, err := r.acquire(t.Context(), shared)
	r.must(err)
	defer o.release()
	snapshot, err := o.save(t.Context(), r.ws, root, time.Now())
	r.must(err)
	r.equal("skipped", snapshot.Skipped, "dir/file")
}

func TestAnotherKeyReadsNothing(t *testing.T) {
	r := newRig(t, Options{})
	id := r.take()
	other := Open(r.dir, func() ([]byte, error) { return bytes.Repeat([]byte{8}, 32), nil }, Options{})
	if _, err := other.Diff(id, id); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v", err)
	}
	for _, bad := range []ID{"", "../lock", id[:20]} {
		if _, err := r.Changes(bad, id); !errors.Is(err, ErrNotFound) {
			t.Errorf("%q: got %v", bad, err)
		}
	}
	r.undo(id, id)
}
