package proc

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/text"
)

const escape = 0x1b

// clean turns raw output into valid UTF-8 with no escape sequences. Of a line
// that was redrawn after \r, as a progress bar is, only the last version stays.
func clean(raw []byte) string {
	out := make([]byte, 0, len(raw))
	lineStart, returned := 0, false
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; c {
		case escape:
			i += escapeLength(raw[i:]) - 1
		case '\a':
		case '\r':
			returned = true
		case '\b':
			_, size := utf8.DecodeLastRune(out[lineStart:])
			out = out[:len(out)-size]
		case '\n':
			out = append(out, c)
			lineStart, returned = len(out), false
		default:
			if returned {
				out, returned = out[:lineStart], false
			}
			out = append(out, c)
		}
	}
	return text.Printable(strings.ToValidUTF8(string(out), "\uFFFD"))
}

// escapeLength measures the escape sequence that s starts with. A broken one
// never reaches past the end of its line.
func escapeLength(s []byte) int {
	if len(s) < 2 {
		return 1
	}
	n, lastMiddle := 1, byte('/')
	switch s[1] {
	case '[':
		n, lastMiddle = 2, '?'
	case ']', 'P', '_', '^': // a string, such as a title or a link
		const longest = 4096
		end := 2 + bytes.IndexAny(s[2:min(len(s), longest)], "\a\x1b\n")
		return max(end, 2) // its terminator is dropped in its turn
	}
	for n < len(s) && s[n] >= ' ' && s[n] <= lastMiddle {
		n++
	}
	if n < len(s) && s[n] > lastMiddle && s[n] <= '~' {
		n++
	}
	return n
}

// isBinary tells data from text that merely has NULs in it, as from find -print0.
func isBinary(raw []byte) bool {
	sample := raw[:min(len(raw), 4096)]
	if bytes.IndexByte(sample, 0) < 0 {
		return false
	}
	odd := 0
	for _, r := range string(sample) {
		if r == utf8.RuneError || r < '\a' {
			odd++
		}
	}
	return odd > len(sample)/4
}
