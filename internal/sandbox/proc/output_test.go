package proc

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestClean(t *testing.T) {
	for raw, want := range map[string]string{
		"\x1b[1;31mred\x1b[0m\n":       "red\n",
		"a\n 10%\r 50%\r\x1b[K100%\nb": "a\n100%\nb",
		"done\r":                       "done",
		"one\r\ntwo\r\r\n":             "one\ntwo\n",
		"\x1b]0;title\atext":           "text",
		"\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\ end": "link end",
		"\x1b(Bplain\x1b=":    "plain",
		"\x1b]unclosed\nnext": "\nnext",
		"é\b/\b-":             "-",
		"caf\xe9 a\x00b\x1b":  "caf\uFFFD a␀b",
	} {
		if got := clean([]byte(raw)); got != want {
			t.Errorf("clean(%q) = %q, want %q", raw, got, want)
		}
	}
}

func TestFitAlwaysFits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"word ", "日本", "\n", "\r", "\x1b", "[", "]", "m", "\x00", "\xff", "\b", "🙂"}
	spill := NewSpill(filepath.Join(t.TempDir(), "spill"))
	for range 300 {
		var raw []byte
		kinds := 1 + random.IntN(len(pieces))
		for range random.IntN(3000) {
			raw = append(raw, pieces[random.IntN(kinds)]...)
		}
		limit := 1 + random.IntN(2500)
		if got, _ := spill.Fit(raw, limit); len(got) > limit || !utf8.ValidString(got) || strings.ContainsAny(got, "\x1b\r\x00") {
			t.Fatalf("Fit(%q, %d) = %q", raw, limit, got)
		}
	}
	if saved, _ := os.ReadDir(spill.dir); len(saved) != MaxSpills {
		t.Errorf("%d outputs are kept, want %d", len(saved), MaxSpills)
	}
}

func TestFitKnowsBinaryFromText(t *testing.T) {
	spill := NewSpill(filepath.Join(t.TempDir(), "spill"))
	if got, cut := spill.Fit(bytes.Repeat([]byte("\x00\x01\xfeA"), 2000), 30_000); !cut || !strings.HasPrefix(got, "[Binary") {
		t.Errorf("binary output gave %q", got)
	}
	if got, cut := spill.Fit(bytes.Repeat([]byte("./日本語.txt\x00"), 1000), 30_000); cut {
		t.Errorf("a list of names gave %q", got)
	}
}

func TestFitOnAFullDisk(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("needs /dev/full")
	}
	spill := &Spill{dir: t.TempDir(), made: true}
	if err := os.Symlink("/dev/full", spill.path(1)); err != nil {
		t.Fatal(err)
	}
	if got, _ := spill.Fit(bytes.Repeat([]byte("line\n"), 1000), 2000); !strings.Contains(got, "could not be saved (no space") {
		t.Errorf("got %q", got)
	}
}

func TestUnreadSplitsNothing(t *testing.T) {
	const raw = "é\x1b[31m日本\x1b[0m🙂"
	var output Output
	var got string
	for i := range len(raw) {
		_, _ = output.Write([]byte{raw[i]})
		got += clean(output.Unread())
	}
	if got != "é日本🙂" || string(output.All()) != raw {
		t.Errorf("got %q", got)
	}
}

func TestUnreadAdmitsWhatWasDropped(t *testing.T) {
	var output Output
	_, _ = output.Write(make([]byte, KeepFirst+10))
	output.Unread()
	_, _ = output.Write(make([]byte, KeepLast+7))
	if got := output.Unread(); !bytes.HasPrefix(got, []byte("\n[... 7 bytes were not kept")) || len(output.Unread()) != 0 {
		t.Errorf("got %q", got[:40])
	}
}
