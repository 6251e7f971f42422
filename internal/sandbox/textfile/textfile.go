// Package textfile shows a text file as UTF-8 with \n line ends, however it was
// saved, and edits it through that view without touching any other byte.
package textfile

import (
	"slices"
	"strings"
)

const bom = "\uFEFF"

// File is a decoded text file. The zero File is an empty one in UTF-8.
type File struct {
	// Text has no byte-order mark and only \n line ends. Stray bytes in a file
	// that is otherwise UTF-8 are left in it.
	Text string

	encoding encoding
	marked   bool   // it starts with a byte-order mark
	raw      string // Text with the file's own line ends
	newline  string // the line end for new lines, if not \n
}

// Decode reports false if data is not text.
func Decode(data []byte) (File, bool) {
	f := File{encoding: detect(data)}
	decoded, ok := f.encoding.decode(data)
	if !ok || strings.Contains(decoded[:min(len(decoded), SniffSize)], "\x00") {
		return File{}, false
	}
	f.raw, f.marked = strings.CutPrefix(decoded, bom)
	f.Text = strings.ReplaceAll(f.raw, "\r\n", "\n")
	crlf, all := len(f.raw)-len(f.Text), strings.Count(f.Text, "\n")
	switch {
	case crlf > all-crlf:
		f.newline = "\r\n"
	case all == 0 && strings.Contains(f.raw, "\r"):
		f.newline, f.Text = "\r", strings.ReplaceAll(f.raw, "\r", "\n")
	}
	return f, true
}

// SniffSize is how far into a file a NUL marks it as binary.
const SniffSize = 8000

// Edit replaces Text[Start:End] with New.
type Edit struct {
	Start, End int
	New        string
}

// Apply returns the file's bytes after edits, which must be in order and must
// not overlap. It fails if the file's encoding cannot hold the new text.
func (f File) Apply(edits ...Edit) ([]byte, error) {
	var out strings.Builder
	if f.marked {
		out.WriteString(bom)
	}
	at, rawAt := 0, 0
	advance := func(to int) string {
		from := rawAt
		for ; at < to; at, rawAt = at+1, rawAt+1 {
			if strings.HasPrefix(f.raw[rawAt:], "\r\n") {
				rawAt++
			}
		}
		return f.raw[from:rawAt]
	}
	for _, edit := range edits {
		edit = f.narrow(edit)
		out.WriteString(advance(edit.Start))
		advance(edit.End)
		if f.newline != "" {
			edit.New = strings.ReplaceAll(edit.New, "\n", f.newline)
		}
		out.WriteString(edit.New)
	}
	out.WriteString(f.raw[rawAt:])
	return f.encoding.encode(out.String())
}

// narrow drops from an edit the text at either end that it leaves as it is,
// whose line ends may differ from the file's usual ones.
func (f File) narrow(e Edit) Edit {
	if f.newline != "" {
		e.New = strings.ReplaceAll(e.New, "\r\n", "\n")
	}
	if f.marked && e.Start == 0 {
		e.New = strings.TrimPrefix(e.New, bom)
	}
	for e.Start < e.End && e.New != "" && f.Text[e.Start] == e.New[0] {
		e.Start, e.New = e.Start+1, e.New[1:]
	}
	for e.Start < e.End && e.New != "" && f.Text[e.End-1] == e.New[len(e.New)-1] {
		e.End, e.New = e.End-1, e.New[:len(e.New)-1]
	}
	return e
}

// Format names what sets the file apart from plain UTF-8, such as
// "UTF-16LE, BOM, CRLF". It is empty if nothing does.
func (f File) Format() string {
	traits := []string{string(f.encoding), "", map[string]string{"\r\n": "CRLF", "\r": "CR"}[f.newline]}
	if f.marked {
		traits[1] = "BOM"
	}
	return strings.Join(slices.DeleteFunc(traits, func(s string) bool { return s == "" }), ", ")
}
