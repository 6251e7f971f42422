package textfile

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func wide(s string, zeroFirst bool) string {
	var out []byte
	for _, r := range s {
		if zeroFirst {
			out = append(out, byte(r>>8), byte(r))
		} else {
			out = append(out, byte(r), byte(r>>8))
		}
	}
	return string(out)
}

func TestEditKeepsTheFormat(t *testing.T) {
	for _, test := range []struct{ format, before, after string }{
		{"", "café\nold\nend", "café\nnew\né\nend"},
		{"BOM, CRLF", bom + "café\r\nold\r\nend", bom + "café\r\nnew\r\né\r\nend"},
		{"CR", "café\rold\rend", "café\rnew\ré\rend"},
		{"", "café\r\nold\nend", "café\r\nnew\né\nend"},
		{"Windows-1252", "caf\xe9\nold\nend", "caf\xe9\nnew\n\xe9\nend"},
		{"UTF-16LE, BOM, CRLF", wide(bom+"café\r\nold\r\nend", false), wide(bom+"café\r\nnew\r\né\r\nend", false)},
		{"UTF-16BE", wide("café\nold\nend", true), wide("café\nnew\né\nend", true)},
	} {
		f, ok := Decode([]byte(test.before))
		if !ok || f.Text != "café\nold\nend" || f.Format() != test.format {
			t.Errorf("%q is seen as %q in %q", test.before, f.Text, f.Format())
			continue
		}
		if got, err := f.Apply(Edit{End: len(f.Text), New: "café\nnew\né\nend"}); err != nil || string(got) != test.after {
			t.Errorf("%q became %q, %v; want %q", test.before, got, err, test.after)
		}
	}
}

func TestEditRefusesWhatTheEncodingLacks(t *testing.T) {
	f, _ := Decode([]byte("caf\xe9"))
	if data, err := f.Apply(Edit{New: "日"}); err == nil {
		t.Errorf("wrote %q", data)
	}
}

func TestBinary(t *testing.T) {
	for _, data := range []string{"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "\x00\x01\x00\x02\x00\x03", "\xff\xfe\x00\xd8a\x00", "\x00\x00\x00\x00"} {
		if f, ok := Decode([]byte(data)); ok {
			t.Errorf("%q is seen as the text %q", data, f.Text)
		}
	}
}

func TestUntouchedBytesStay(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a", "é", "\n", "\r\n", "\r", "\xe9", "\x81", bom, "\x1a"}
	for range 5000 {
		var sides [2]string
		for i := range sides {
			for range random.IntN(8) {
				sides[i] += pieces[random.IntN(len(pieces))]
			}
		}
		f, ok := Decode([]byte(sides[0] + "OLD" + sides[1]))
		at := strings.Index(f.Text, "OLD")
		got, err := f.Apply(Edit{Start: at, End: at + 3, New: "NEWER"})
		if want := sides[0] + "NEWER" + sides[1]; !ok || err != nil || string(got) != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
}
