package snapshot

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestUndoSparesTheUsersEdits(t *testing.T) {
	r := newRig(t, Options{})
	r.write("edited", "old", "plain", "old", "deleted", "old", "mode", "old", "untouched", "old", "recreated", "old")
	before := r.take()
	r.write("edited", "agent", "plain", "agent", "deleted", "agent", "mode", "agent", "new/agents", "agent")
	r.remove("recreated")
	after := r.take()
	r.write("edited", "user", "untouched", "user", "new/users", "user", "recreated", "user")
	r.remove("deleted")
	r.must(os.Chmod(r.at("mode"), 0o700))

	restored := r.undo(before, after)
	r.equal("reverted", restored.Reverted, "new/agents", "plain")
	r.equal("spared", restored.Spared, "deleted", "edited", "mode", "new", "recreated")
	r.expect("edited", "user", "plain", "old", "deleted", "", "untouched", "user", "new/users", "user", "new/agents", "")
}

func TestUndoFollowsNoSymlink(t *testing.T) {
	r, outside := newRig(t, Options{}), newRig(t, Options{})
	outside.write("file", "agent", "added", "agent")
	want := outside.picture()
	swap := func(path, target string) {
		r.remove(path)
		r.must(os.Symlink(target, r.at(path)))
	}
	r.write("during/file", "old", "since/file", "old", "file", "old")
	before := r.take()
	r.write("since/file", "agent", "since/added", "agent")
	swap("during", outside.ws)
	swap("file", outside.at("file"))
	after := r.take()
	swap("since", outside.ws)

	r.equal("spared", r.undo(before, after).Spared, "since")
	r.expect("during/file", "old", "file", "old")
	outside.matches(want)
}

func TestUndoDoesNotWriteThroughAHardLink(t *testing.T) {
	r, outside := newRig(t, Options{}), newRig(t, Options{})
	r.write("file", "old")
	outside.write("file", "theirs")
	before := r.take()
	r.remove("file")
	r.must(os.Link(outside.at("file"), r.at("file")))
	r.undo(before, r.take())
	r.expect("file", "old")
	outside.expect("file", "theirs")
}

func TestWhatWasNotStoredIsNeverDeleted(t *testing.T) {
	r := newRig(t, Options{MaxFileBytes: 10})
	large := strings.Repeat("x", 11)
	r.write("shrinks", large, "grows", "old", "was-cache/CACHEDIR.TAG", "", "was-cache/x", "x", "now-cache/x", "x", "node_modules/x", "x")
	before, err := r.Take(t.Context(), r.ws)
	r.must(err)
	r.equal("skipped", before.Skipped, "shrinks")
	r.write("shrinks", "small", "grows", large, "download", large, "edited", large, "now-cache/CACHEDIR.TAG", "", "clone/.git/HEAD", "x", "__pycache__/x", "x")
	r.remove("was-cache/CACHEDIR.TAG", "node_modules")
	after := r.take()
	r.write("edited", large+"more")

	restored := r.undo(before.ID, after)
	r.equal("reverted", restored.Reverted, "download", "grows")
	r.equal("spared", restored.Spared, "edited")
	r.equal("uncovered", restored.Uncovered, "clone", "node_modules", "now-cache", "shrinks", "was-cache")
	r.expect("shrinks", "small", "grows", "old", "download", "", "was-cache/x", "x", "now-cache/x", "x", "clone/.git/HEAD", "x")
}

func TestUndoOfTakingAwayPermissions(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can read anything")
	}
	r := newRig(t, Options{})
	r.write("file", "old", "closed/x", "x", "unsearchable/x", "x")
	before, want := r.take(), r.picture()
	r.must(errors.Join(os.Chmod(r.at("file"), 0), os.Chmod(r.at("closed"), 0), os.Chmod(r.at("unsearchable"), 0o644)))
	after, err := r.Take(t.Context(), r.ws)
	r.must(err)
	r.equal("skipped", after.Skipped, "closed", "file", "unsearchable")
	r.undo(before, after.ID)
	r.matches(want)
}

func TestRootKeepsAFilesOwner(t *testing.T) {
	r := newRig(t, Options{})
	r.write("file", "old")
	if os.Geteuid() != 0 || os.Chown(r.at("file"), 1234, 1234) != nil {
		t.Skip("only root can give a file away")
	}
	before := r.take()
	r.write("file", "new")
	r.undo(before, r.take())
	info, err := os.Stat(r.at("file"))
	r.must(err)
	if uid := info.Sys().(*syscall.Stat_t).Uid; uid != 1234 {
		t.Errorf("the owner is now %d", uid)
	}
}

func TestADamagedSnapshotChangesNothingAndTheNextIsWhole(t *testing.T) {
	for name, damage := range map[string]func(path string) error{
		"missing": os.Remove,
		"short":   func(path string) error { return os.Truncate(path, 0) },
		"altered": func(path string) error { return os.WriteFile(path, make([]byte, len("old z")+sealOverhead), 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, Options{})
			r.write("a", "old a", "z", "old z", "twin", "old z")
			r.settle()
			before := r.take()
			r.write("a", "new", "z", "new")
			after := r.take()
			r.must(damage(r.dir + "/objects/" + r.keys.nameOf([]byte("old z")).String()))
			if _, err := r.Restore(t.Context(), r.ws, before, after); !errors.Is(err, ErrDamaged) {
				t.Fatalf("got %v", err)
			}
			r.expect("a", "new", "z", "new")

			before = r.take()
			r.remove("twin")
			r.undo(before, r.take())
			r.expect("twin", "old z")
		})
	}
}

func TestDiff(t *testing.T) {
	r := newRig(t, Options{})
	r.write("binary", "\x00\x01", "gone", "bye\n", "run", "#!\n", "src/text", "one\ntwo\n", "type", "was\n", "wide", "\xff\xfea\x00\n\x00")
	before := r.take()
	r.write("binary", "\x00\x02", "empty", "", "large", strings.Repeat("x", maxDiffBytes+1), "new/odd\nname", "hi", "src/text", "one\n2\n", "wide", "\xff\xfeb\x00\n\x00")
	r.remove("gone", "type")
	r.must(errors.Join(os.Chmod(r.at("run"), 0o755), os.Symlink("run", r.at("type")), os.Chmod(r.at("new"), 0o750)))
	got, err := r.Diff(before, r.take())
	r.must(err)
	want, err := os.ReadFile("testdata/changes.diff")
	r.must(err)
	if got != string(want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
