package bundle

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

type entry struct {
	name, content string
	mode          fs.FileMode
}

func file(name string) entry         { return entry{name, "text of " + name, 0o644} }
func link(name, target string) entry { return entry{name, target, fs.ModeSymlink | 0o777} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func zipOf(t *testing.T, entries ...entry) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name}
		if len(e.content) > 1000 {
			header.Method = zip.Deflate
		}
		header.SetMode(e.mode)
		out, err := w.CreateHeader(header)
		must(t, err)
		_, err = out.Write([]byte(e.content))
		must(t, err)
	}
	must(t, w.Close())
	return b.Bytes()
}

func tarOf(t *testing.T, entries ...entry) []byte {
	var b bytes.Buffer
	deflated, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	w := tar.NewWriter(deflated)
	for _, e := range entries {
		header := &tar.Header{Name: e.name, Mode: int64(e.mode.Perm()), Linkname: e.content}
		header.Typeflag = map[fs.FileMode]byte{
			0: tar.TypeReg, fs.ModeDir: tar.TypeDir, fs.ModeSymlink: tar.TypeSymlink, fs.ModeDevice: tar.TypeBlock, fs.ModeNamedPipe: tar.TypeFifo, fs.ModeIrregular: tar.TypeLink,
		}[e.mode.Type()]
		if e.mode.IsRegular() {
			header.Size, header.Linkname = int64(len(e.content)), ""
		}
		must(t, w.WriteHeader(header))
		_, err := w.Write([]byte(e.content[:header.Size]))
		must(t, err)
	}
	must(t, w.Close())
	must(t, deflated.Close())
	return b.Bytes()
}

func unpack(data []byte, dir string) (Files, error) {
	tree, err := ReadArchive(data)
	if err != nil {
		return nil, err
	}
	files, _, err := tree.Extract(dir)
	return files, err
}

func TestBadArchivesAreRefusedByName(t *testing.T) {
	var many, copies []entry
	for i := range MaxEntries {
		many = append(many, entry{name: fmt.Sprint(i)})
	}
	for i := range 70 {
		copies = append(copies, link(fmt.Sprint(i), "big"))
	}
	for name, c := range map[string]struct {
		want    string
		entries []entry
	}{
		"dots":            {`"../x" has ..`, []entry{file("../x")}},
		"inner dots":      {"has ..", []entry{file("a/../x")}},
		"backslash dots":  {"has ..", []entry{file(`a\..\..\x`)}},
		"dots in clutter": {"has ..", []entry{file("__MACOSX/../../x")}},
		"dots of folder":  {"has ..", []entry{{"../a/", "", fs.ModeDir}}},
		"absolute":        {"absolute", []entry{file("/x")}},
		"drive":           {"absolute", []entry{file(`C:\x`)}},
		"link up":         {`link "a/l" leads outside`, []entry{link("a/l", "../../x")}},
		"link to root":    {"leads outside", []entry{link("l", "/x")}},
		"link by link":    {`link "l" leads outside`, []entry{link("a/up", ".."), link("l", "a/up/..")}},
		"through a link":  {"both a folder", []entry{link("l", "b"), file("l/x")}},
		"circle":          {"circle", []entry{link("a", "b"), link("b", "a")}},
		"folder circle":   {"circle", []entry{link("a/l", "../b"), link("b/l", "../a")}},
		"dangling":        {"leads to nothing", []entry{link("l", "gone")}},
		"device":          {`"d" is a device`, []entry{{"d", "", fs.ModeDevice}}},
		"pipe":            {"a pipe", []entry{{"p", "", fs.ModeNamedPipe}}},
		"twice":           {`"SKILL.md" is in it twice`, []entry{file("./SKILL.md")}},
		"twice by case":   {"one name", []entry{file("skill.md")}},
		"twice by accent": {"one name", []entry{file("\u00e9"), file("e\u0301")}},
		"line break":      {"cannot be shown", []entry{file("a\nb")}},
		"long":            {"too long", []entry{file(strings.Repeat("a", 256))}},
		"many":            {"more than 20000", many},
		"bomb":            {"more than 64 MiB", []entry{{"big", string(make([]byte, MaxBytes)), 0o644}}},
		"bomb of links":   {"more than 64 MiB", append(copies, entry{"big", string(make([]byte, 1<<20)), 0o644})},
	} {
		entries := append([]entry{file("SKILL.md")}, c.entries...)
		for _, data := range [][]byte{zipOf(t, entries...), tarOf(t, entries...)} {
			if _, err := unpack(data, "."); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s as %s: got %v, want %q", name, FormatOf(data), err, c.want)
			}
		}
	}
	if _, err := ReadArchive(tarOf(t, entry{"hard", "../x", fs.ModeIrregular})); err == nil || !strings.Contains(err.Error(), "leads outside") {
		t.Errorf("a hard link out of the archive: %v", err)
	}
}

func TestArchivesAsPeopleMakeThem(t *testing.T) {
	entries := []entry{
		{"./top/", "", fs.ModeDir}, file(`top\s\SKILL.md`), {"./top/s/run.sh", "#!/bin/sh", 0o755}, file("top/s/inner/SKILL.md"), file("top/shared/notes.md"),
		link("top/s/refs", "../shared"), file("top/other/skill.md"), file("__MACOSX/top/._s"), file("top/s/._run.sh"), file("top/s/.DS_Store"),
		file("top/s/.git/hooks/post-checkout"), link("top/s/.venv/bin/python", "/usr/bin/python3"),
	}
	for _, data := range [][]byte{zipOf(t, entries...), tarOf(t, entries...)} {
		tree, err := ReadArchive(data)
		must(t, err)
		if skills := tree.Skills("."); tree.Top() != "top" || !slices.Equal(skills, []string{"top/other", "top/s"}) {
			t.Errorf("top %q, skills %q", tree.Top(), skills)
		}
		files, _, err := tree.Extract("top/s")
		must(t, err)
		if !slices.Equal(files.Names(), []string{"SKILL.md", "inner/SKILL.md", "refs/notes.md", "run.sh"}) || !files["run.sh"].Executable || files["SKILL.md"].Executable {
			t.Errorf("got %v", files)
		}
	}
	files, err := unpack(tarOf(t, file("a"), entry{"b", "./a", fs.ModeIrregular}), ".")
	if err != nil || string(files["b"].Data) != "text of a" {
		t.Errorf("a hard link: %v, %v", files, err)
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	files := Files{"SKILL.md": {Data: []byte("a")}, "é/" + strings.Repeat("n", 200): {[]byte("b"), true}, "empty": {Data: []byte{}}}
	random := rand.New(rand.NewPCG(1, 2))
	for _, format := range []Format{Zip, Tar, TarGz} {
		data, err := files.Archive(format, "top")
		must(t, err)
		if got, err := unpack(data, "top"); err != nil || FormatOf(data) != format || !reflect.DeepEqual(got, files) {
			t.Errorf("%s: %v, %v", format, got, err)
		}
		for n := 0; format != Tar && n < len(data); n++ {
			if _, err := unpack(data[:n], "top"); err == nil {
				t.Errorf("%s: the first %d of %d bytes passed", format, n, len(data))
			}
		}
		for i := 0; format == TarGz && i < 200; i++ {
			damaged := slices.Clone(data)
			damaged[random.IntN(len(data))] ^= 1 << random.IntN(8)
			if got, err := unpack(damaged, "top"); err == nil && !reflect.DeepEqual(got, files) {
				t.Errorf("damage went unnoticed: %v", got)
			}
		}
	}
	dir := t.TempDir()
	must(t, files.WriteTo(dir))
	tree, err := ReadFolder(dir)
	must(t, err)
	if got, _, err := tree.Extract("."); err != nil || !reflect.DeepEqual(got, files) {
		t.Errorf("folder: %v, %v", got, err)
	}
	must(t, os.Symlink(t.TempDir(), filepath.Join(dir, "out")))
	tree, err = ReadFolder(dir)
	must(t, err)
	if _, _, err := tree.Extract("."); err == nil || !strings.Contains(err.Error(), `"out" leads outside`) {
		t.Errorf("a link out of a folder: %v", err)
	}
}
