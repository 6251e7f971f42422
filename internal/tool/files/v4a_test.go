package files

import (
	"math/rand/v2"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/sandbox/textfile"
	"github.com/assay-agent/assay/internal/tool"
)

func v4a(body string) args {
	return args{"mode": "patch", "patch": "*** Begin Patch\n" + body + "\n*** End Patch\n"}
}

func TestV4AChangesSeveralFiles(t *testing.T) {
	f := newFixture(t, tree{"edit": "a\r\n\r\nb\r\n", "old": "x\n", "kept": "k", "image": "\x00\x00"})
	f.must(os.Symlink("kept", f.path("link")))
	f.must(os.Chmod(f.path("old"), 0o755))
	patch := v4a("*** Update File: edit\n@@\n a\n\n-b\n+c\n\n*** Add File: dir/new\n+1\n+\n*** Delete File: link\n" +
		"*** Update File: old\n*** Move to: moved\n-x\n+y\n*** Move File: image -> picture")
	want := tool.Effects{
		Reads:   []string{f.path("edit"), f.path("old"), f.path("image")},
		Writes:  []string{f.path("edit"), f.path("dir/new"), f.path("moved"), f.path("picture")},
		Removes: []string{f.path("link"), f.path("old"), f.path("image")},
	}
	if got, _ := f.prepare("patch", patch); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	f.call("patch", patch, tool.StatusOK, "Patched edit", "Created dir/new", "Deleted link", "Moved old to moved")
	for name, content := range (tree{"edit": "a\r\n\r\nc\r\n", "dir/new": "1\n\n", "kept": "k", "moved": "y\n", "picture": "\x00\x00"}) {
		f.holds(name, content)
	}
	f.lacks("link")
	f.lacks("old")
	if info, _ := os.Stat(f.path("moved")); info.Mode() != 0o755 {
		t.Errorf("the moved file has mode %v", info.Mode())
	}
}

func TestV4AIsAllOrNothing(t *testing.T) {
	f := newFixture(t, tree{"a": "one\n", "b": "same\nother line\nsame\n", "locked": "x\n"})
	f.must(os.Chmod(f.path("locked"), 0o444))
	const good = "*** Update File: a\n-one\n+two\n*** Add File: dir/new\n+x\n"
	for bad, want := range map[string]string{
		"*** Update File: b\n-other lime\n+x":              "2|other line",
		"*** Update File: b\n-same\n+x":                    "2 places",
		"*** Update File: b\n@@ absent\n+x":                "has no place",
		"*** Update File: b\n-other line\n@@\n-other line": "in order",
		"*** Update File: b\nbare":                         "must start with",
		"*** Update File: b":                               "no changes",
		"*** Update File: locked\n-x\n+y":                  "read-only",
		"*** Add File: b\n+x":                              "already exists",
		"*** Move File: a -> b":                            "already exists",
		"*** Delete File: absent":                          "no such file",
	} {
		f.call("patch", v4a(good+bad), tool.StatusFailed, want)
	}
	f.call("patch", args{"patch": "*** Begin Patch\n" + good}, tool.StatusFailed, "cut off")
	f.call("patch", args{"patch": "--- a\n+++ a\n"}, tool.StatusFailed, "A patch looks like")
	f.holds("a", "one\n")
	if entries, _ := os.ReadDir(f.dir); len(entries) != 3 {
		t.Errorf("left behind: %v", entries)
	}
}

func patched(t *testing.T, content, hunks string) string {
	t.Helper()
	sections, err := parseV4A("*** Update File: f\n" + hunks)
	if err != nil {
		t.Fatal(err)
	}
	edits, err := locate(content, sections[0].hunks)
	if err != nil {
		t.Fatalf("%q on %q: %v", hunks, content, err)
	}
	file, _ := textfile.Decode([]byte(content))
	data, _ := file.Apply(edits...)
	return string(data)
}

func TestV4APlacesHunks(t *testing.T) {
	const twins = "def a():\n  x\ndef b():\n  x\n"
	for _, test := range []struct{ content, hunks, want string }{
		{twins, "@@ def b():\n-  x\n+  y", "def a():\n  x\ndef b():\n  y\n"},
		{twins, "@@ def b @@\n def b():\n-  x", "def a():\n  x\ndef b():\n"},
		{twins, "@@ def a():\n+  first", "def a():\n  first\n  x\ndef b():\n  x\n"},
		{twins, "-  x\n+  y\n*** End of File", "def a():\n  x\ndef b():\n  y\n"},
		{"a  \nb\n", "@@ -1,2 +1,2 @@\n a\n-b\n+c", "a  \nc\n"},
		{"a\nb\n", "@@ a loose hint @@\n-b\n+c", "a\nc\n"},
		{"a", "+b", "a\nb"},
		{"", "+b", "b\n"},
	} {
		if got := patched(t, test.content, test.hunks); got != test.want {
			t.Errorf("%q on %q gave %q, want %q", test.hunks, test.content, got, test.want)
		}
	}
}

func TestV4AMatchesItsMeaning(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for round := range 2000 {
		before, after, hunks := []string{"top"}, []string{"top"}, " top\n"
		for i := range random.IntN(8) {
			line, sign := strconv.Itoa(i), " -+"[random.IntN(3)]
			if sign != '+' {
				before = append(before, line)
				hunks += []string{"", "@@\n"}[random.IntN(2)]
			}
			if sign != '-' {
				after = append(after, line)
			}
			hunks += string(sign) + line + "\n"
		}
		end := []string{"", "\n"}[round%2]
		if got, want := patched(t, strings.Join(before, "\n")+end, hunks), strings.Join(after, "\n")+end; got != want {
			t.Fatalf("%q gave %q, want %q", hunks, got, want)
		}
	}
}
