package parcel

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/learn/scratch"
	"github.com/assay-agent/assay/internal/secret/redact"
)

func file(name, data string) File   { return File{Path: name, Mode: 0o644, Data: []byte(data)} }
func folder(name string) File       { return File{Path: name, Mode: fs.ModeDir | 0o755} }
func link(name, target string) File { return File{Path: name, Mode: fs.ModeSymlink, Target: target} }

func maker() scratch.Maker { return scratch.Maker{Secrets: redact.New()} }

func unpack(t *testing.T, tree Tree) string {
	t.Helper()
	dir := t.TempDir()
	if _, err := maker().Export(t.Context(), tree.Walk, dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// filesIn leaves out folders, and the permissions that git does not keep.
func filesIn(t *testing.T, dir string) (all []string) {
	t.Helper()
	tree, err := (&Packer{Maker: maker()}).Tree(t.Context(), cases.FolderFiles(dir), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range tree {
		if !f.Mode.IsDir() {
			all = append(all, fmt.Sprintf("%q %s %q", f.Path, gitMode(&f), blob(&f)))
		}
	}
	return all
}

func TestNothingIsUnpackedOfATreeThatLeadsOut(t *testing.T) {
	for name, tree := range map[string]Tree{
		"a parent":           {file("../x", "")},
		"an absolute path":   {file("/x", "")},
		"no name":            {file("", "")},
		"a hook":             {folder(".GIT"), file(".GIT/config", "")},
		"an absolute link":   {link("x", "/etc")},
		"a climbing link":    {folder("a"), link("a/x", "../..")},
		"a chain of links":   {link("a", "."), link("b", "a/..")},
		"a file in a link":   {folder("a"), link("b", "a"), file("b/x", "")},
		"a link, then data":  {link("a", "b"), file("a", "")},
		"a device":           {{Path: "x", Mode: fs.ModeDevice}},
		"a set-user-id file": {{Path: "x", Mode: fs.ModeSetuid | 0o755}},
		"too many bytes":     {{Path: "x", Data: make([]byte, MaxFileBytes+1)}},
	} {
		dir := t.TempDir()
		tree = append(Tree{file("first", "")}, tree...)
		_, unpacked := maker().Export(t.Context(), tree.Walk, dir)
		_, patched := Changes{New: tree}.Patch()
		applied := Changes{New: tree}.Apply(dir)
		if left, _ := os.ReadDir(dir); unpacked == nil || patched == nil || applied == nil || len(left) > 0 {
			t.Errorf("%s: %v, %v, %v, and %d files were written", name, unpacked, patched, applied, len(left))
		}
	}
	unpack(t, Tree{folder("a"), link("a/up", "../b/c"), link("self", ".")})
}

func TestWhatIsTooLargeStays(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "big"), make([]byte, MaxFileBytes/2+1), 0o600); err != nil {
		t.Fatal(err)
	}
	packer := &Packer{Maker: maker()}
	_, first := packer.Tree(t.Context(), cases.FolderFiles(dir), nil)
	if _, second := packer.Tree(t.Context(), cases.FolderFiles(dir), nil); first != nil || !errors.Is(second, ErrStays) {
		t.Errorf("%v, and then %v", first, second)
	}
}

func TestOpenRefusesWhatItCannotRead(t *testing.T) {
	zip := func(data []byte) []byte {
		var zipped bytes.Buffer
		w, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed)
		_, _ = w.Write(data)
		_ = w.Close()
		return zipped.Bytes()
	}
	for want, sealed := range map[string][]byte{
		"in format 2, and this version of Assay reads up to 1": zip([]byte(`{"format":2,"kind":{"now":"an object"}}`)),
		"more than 64 MiB":  zip(make([]byte, maxBytes+1)),
		"damaged: gzip":     []byte("it is plain text"),
		"damaged: unexpect": zip([]byte(`{"format":1}`))[:20],
	} {
		if _, err := Open[Job](sealed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

func randomTree(random *rand.Rand, prefix string) (tree Tree) {
	for _, name := range []string{"a", "b c", "é\"\n"} {
		name = prefix + name
		var data strings.Builder
		for range random.IntN(12) {
			data.WriteString([]string{"one\n", "two\n", "-- three\r\n", "\n", "four"}[random.IntN(5)])
		}
		switch kind := random.IntN(8); {
		case kind == 0 && prefix == "":
			tree = slices.Concat(tree, Tree{folder(name)}, randomTree(random, name+"/"))
		case kind == 1:
			tree = append(tree, link(name, []string{"x", "y"}[random.IntN(2)]))
		case kind == 2:
			tree = append(tree, file(name, fmt.Sprint("\x00\xff", random.Perm(random.IntN(80)))))
		case kind == 3:
			tree = append(tree, File{Path: name, Mode: 0o755, Data: []byte(data.String())})
		case kind < 7:
			tree = append(tree, file(name, data.String()))
		}
	}
	return tree
}

func TestApplyAndGitAgreeOnRandomChanges(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("git is not installed")
	}
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		changes := Changes{Old: randomTree(random, ""), New: randomTree(random, "")}
		want, applied, patched := filesIn(t, unpack(t, changes.New)), unpack(t, changes.Old), unpack(t, changes.Old)
		for range 2 {
			if err := changes.Apply(applied); err != nil || !reflect.DeepEqual(filesIn(t, applied), want) {
				t.Fatalf("seed %d: %v\n%q\nwant %q", seed, err, filesIn(t, applied), want)
			}
		}
		patch, err := changes.Patch()
		git := exec.Command("git", "apply", "--allow-empty")
		git.Dir, git.Stdin, git.Env = patched, bytes.NewReader(patch), []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(patched)}
		if said, failed := git.CombinedOutput(); err != nil || failed != nil || !reflect.DeepEqual(filesIn(t, patched), want) {
			t.Fatalf("seed %d: %v, %s\n%s\n%q\nwant %q", seed, err, said, patch, filesIn(t, patched), want)
		}
	}
}

func TestApplyChangesNothingThatTheWorkDidNotSee(t *testing.T) {
	for name, c := range map[string]Changes{
		"a newer edit":      {Old: Tree{file("edited", "old")}, New: Tree{file("added", ""), file("edited", "theirs")}},
		"a newer file":      {New: Tree{file("added", ""), file("edited", "theirs")}},
		"a link's far side": {Old: Tree{folder("door")}, New: Tree{file("added", ""), folder("door"), file("door/x", "")}},
		"a link as a file":  {Old: Tree{file("door", "")}, New: Tree{folder("door"), file("door/x", "")}},
	} {
		dir := unpack(t, Tree{file("edited", "mine"), folder("private"), link("door", "private")})
		before := filesIn(t, dir)
		if err := c.Apply(dir); err == nil || !reflect.DeepEqual(filesIn(t, dir), before) {
			t.Errorf("%s: %v, and now %q", name, err, filesIn(t, dir))
		}
	}
}
