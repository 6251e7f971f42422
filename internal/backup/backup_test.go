package backup

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// fill makes files, and links of the values that start with ->.
func fill(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, contents := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, isLink := strings.CutPrefix(contents, "->"); isLink {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(contents), 0o600))
		}
	}
	return dir
}

func expect(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		name, _ := filepath.Rel(dir, path)
		if target, err := os.Readlink(path); err == nil {
			got[name] = "->" + target
		} else if data, err := os.ReadFile(path); err == nil {
			got[name] = string(data)
		}
		return err
	}))
	if !maps.Equal(got, want) {
		t.Fatalf("got  %q\nwant %q", got, want)
	}
}

func pack(t *testing.T, dir string) (path string, notes []string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "a.zip")
	draft, err := Create(path)
	must(t, err)
	defer draft.Close()
	must(t, draft.Add(t.Context(), dir, func(string) Rule { return Rule{} }), draft.Finish(t.Context()))
	return path, draft.Notes
}

func install(t *testing.T, path, home string, prepare error) (string, error) {
	t.Helper()
	archive, err := Open(t.Context(), path, 0)
	must(t, err)
	defer archive.Close()
	return archive.Install(t.Context(), home, func(string) error { return prepare })
}

func TestRoundTrip(t *testing.T) {
	outside := fill(t, t.TempDir(), map[string]string{"skill/a": "far", "skill/b": "->a", "skill/out": "->../other", "other": "x"})
	home := t.TempDir()
	fill(t, home, map[string]string{
		"run.sh": "echo", "d/é \n.txt": "odd", "d/up": "->" + filepath.Join(home, "run.sh"), "empty": "", "notes-wal": "no sidecar",
		"linked": "->" + filepath.Join(outside, "skill"), "dangling": "->nothing", "parent": "->..", AsideDir + "/old/x": "earlier",
	})
	must(t, os.Chmod(filepath.Join(home, "run.sh"), 0o750), syscall.Mkfifo(filepath.Join(home, "pipe"), 0o600))
	path, notes := pack(t, home)
	if len(notes) != 5 {
		t.Errorf("want a note on each of linked, linked/out, dangling, parent and pipe: %q", notes)
	}
	restored := t.TempDir()
	_, err := install(t, path, restored, nil)
	must(t, err)
	expect(t, restored, map[string]string{
		"run.sh": "echo", "d/é \n.txt": "odd", "d/up": "->../run.sh", "empty": "", "notes-wal": "no sidecar", "linked/a": "far", "linked/b": "->a",
	})
	before, _ := os.Stat(filepath.Join(home, "run.sh"))
	if after, _ := os.Stat(filepath.Join(restored, "run.sh")); after.Mode() != 0o750 || !after.ModTime().Equal(before.ModTime()) {
		t.Errorf("run.sh has mode %v and time %v", after.Mode(), after.ModTime())
	}
	if info, _ := os.Stat(path); info.Mode() != 0o600 {
		t.Errorf("the archive has mode %v", info.Mode())
	}
}

func file(path string) Entry {
	const contents = "x"
	return Entry{Path: path, Kind: File, Size: int64(len(contents)), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(contents)))}
}

func TestRefusals(t *testing.T) {
	link := func(path, target string) Entry { return Entry{Path: path, Kind: Link, Target: target} }
	for _, c := range []struct {
		want    string
		format  int
		entries []Entry
		members []string // name, contents, ...
	}{
		{"leads outside", 1, []Entry{file("../x")}, []string{"../x", "x"}},
		{"leads outside", 1, []Entry{file("/x")}, []string{"/x", "x"}},
		{"leads outside", 1, []Entry{link("l", "..")}, nil},
		{"leads outside", 1, []Entry{link("l", "/tmp")}, nil},
		{"leads outside", 1, []Entry{link("here", "."), link("l", "here/..")}, nil},
		{"not in one of its folders", 1, []Entry{link("l", "."), file("l/x")}, []string{"l/x", "x"}},
		{"taken already", 1, []Entry{file("x"), link("x", "y")}, []string{"x", "x"}},
		{"taken already", 1, []Entry{{Path: AsideDir, Kind: Folder}}, nil},
		{"not a file", 1, []Entry{{Path: "x", Kind: "device"}}, nil},
		{"twice", 1, []Entry{file("x")}, []string{"x", "x", "x", "y"}},
		{"not what the manifest says", 1, []Entry{file("x")}, []string{"x", "y"}},
		{"not what the manifest says", 1, []Entry{file("x")}, []string{"x", strings.Repeat("x", 1<<20)}},
		{"is missing", 1, []Entry{file("x")}, []string{"y", "x"}},
		{"manifest lists 0", 1, nil, []string{"x", "x"}},
		{"more than is likely", 1, []Entry{{Path: "x", Kind: File, Size: 1 << 62}, {Path: "y", Kind: File, Size: 1 << 62}}, []string{"x", "", "y", ""}},
		{"newer Assay", Format + 1, nil, nil},
		{"no manifest", 0, nil, nil},
	} {
		var data bytes.Buffer
		archive := zip.NewWriter(&data)
		for pair := range slices.Chunk(c.members, 2) {
			member, _ := archive.Create(filesPrefix + pair[0])
			fmt.Fprint(member, pair[1])
		}
		member, _ := archive.Create(manifestName)
		path := filepath.Join(t.TempDir(), "a.zip")
		must(t, json.NewEncoder(member).Encode(Manifest{Format: c.format, Entries: c.entries}), archive.Close(), os.WriteFile(path, data.Bytes(), 0o600))
		if _, err := Open(t.Context(), path, 0); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.entries, err, c.want)
		}
	}
}

func TestDamageIsRefusedOrHarmless(t *testing.T) {
	files := map[string]string{"a": "some words", "d/b": "more words"}
	path, _ := pack(t, fill(t, t.TempDir(), files))
	whole, err := os.ReadFile(path)
	must(t, err)
	for at := 0; at < len(whole); at += 7 {
		must(t, os.WriteFile(path, whole[:at], 0o600))
		if _, err := Open(t.Context(), path, 0); err == nil {
			t.Fatalf("the first %d bytes passed", at)
		}
		flipped := slices.Clone(whole)
		flipped[at] ^= 0x10
		must(t, os.WriteFile(path, flipped, 0o600))
		if archive, err := Open(t.Context(), path, 0); err == nil {
			home := t.TempDir()
			must(t, archive.unpack(t.Context(), home))
			archive.Close()
			expect(t, home, files)
		}
	}
}

func TestTheOldHomeIsKept(t *testing.T) {
	path, _ := pack(t, fill(t, t.TempDir(), map[string]string{"a": "new"}))
	home := fill(t, t.TempDir(), map[string]string{"a": "old"})
	if _, err := install(t, path, home, errors.New("no")); err == nil || Unsettled(home) {
		t.Fatalf("a refusal gave %v", err)
	}
	expect(t, home, map[string]string{"a": "old"})
	first, firstErr := install(t, path, home, nil)
	second, secondErr := install(t, path, home, nil)
	must(t, firstErr, secondErr)
	expect(t, first, map[string]string{"a": "old"})
	expect(t, second, map[string]string{"a": "new"})
}

// Each state is what a kill between two renames leaves.
func TestSettleAfterEachStep(t *testing.T) {
	const r, a, old = WorkDir + "/" + ready + "t/", WorkDir + "/" + arriving + "/", AsideDir + "/t/"
	for _, state := range []map[string]string{
		{"a": "old", "b": "old", r + "a": "new", r + "c": "new"},
		{old + "a": "old", "b": "old", r + "a": "new", r + "c": "new"},
		{old + "a": "old", old + "b": "old", r + "a": "new", r + "c": "new"},
		{old + "a": "old", old + "b": "old", a + "a": "new", a + "c": "new"},
		{old + "a": "old", old + "b": "old", "a": "new", a + "c": "new"},
	} {
		home := fill(t, t.TempDir(), state)
		must(t, Settle(home))
		expect(t, home, map[string]string{"a": "new", "c": "new", old + "a": "old", old + "b": "old"})
	}
	home := fill(t, t.TempDir(), map[string]string{"a": "old", WorkDir + "/" + unpacking + "/a": "ne"})
	must(t, Settle(home))
	expect(t, home, map[string]string{"a": "old"})
}

func TestOnlyDeadDraftsAreSwept(t *testing.T) {
	dir := fill(t, t.TempDir(), map[string]string{draftPrefix + "dead/archive": "half"})
	for range 2 {
		draft, err := Create(filepath.Join(dir, "a.zip"))
		must(t, err)
		defer draft.Close()
	}
	if drafts, _ := filepath.Glob(filepath.Join(dir, draftPrefix+"[0-9]*")); len(drafts) != 2 {
		t.Errorf("the live drafts are %q", drafts)
	}
	if _, err := os.Stat(filepath.Join(dir, draftPrefix+"dead")); err == nil {
		t.Error("the dead draft is still there")
	}
}
