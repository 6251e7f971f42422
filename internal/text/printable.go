package text

import (
	"fmt"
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
		case steers(r):
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

// PrintableJSON escapes the characters that encoding/json lets through although
// they could steer a terminal. The value stays the same.
func PrintableJSON(encoded string) string {
	var b strings.Builder
	for _, r := range encoded {
		if r >= 0x20 && steers(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func steers(r rune) bool {
	return unicode.IsControl(r) || r >= 0x202A && r <= 0x202E || r >= 0x2066 && r <= 0x2069
}
