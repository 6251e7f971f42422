package text

import (
	"strings"
	"unicode"
)

// Printable makes untrusted text safe for a terminal. Characters that could
// move the cursor, start an escape sequence or reorder the line become visible
// marks. Newlines and tabs stay. It works rune by rune, so it can be applied
// to the pieces of a stream.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r < 0x20:
			return 0x2400 + r // the Control Pictures block
		case unicode.IsControl(r), r >= 0x202A && r <= 0x202E, r >= 0x2066 && r <= 0x2069:
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}
