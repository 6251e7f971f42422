package shellscan

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The parser's sister package, expand, does these two jobs too, but importing
// it compiles regular expressions each time that the program starts.

// Braces that pass either limit are left unknown, as are ranges such as {1..9}.
const (
	maxBraceWords = 64
	maxBraceBytes = 512
)

// braces returns the parts of each word that w's braces expand to.
func braces(w *syntax.Word) [][]syntax.WordPart {
	size, found := len(w.Parts), false
	for _, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			size += len(lit.Value)
			found = found || strings.Contains(lit.Value, "{")
		}
	}
	if !found {
		return [][]syntax.WordPart{w.Parts}
	}
	if size <= maxBraceBytes {
		split := *w // a function's words are expanded once for each call
		syntax.SplitBraces(&split)
		if words := alternatives(split.Parts); len(words) <= maxBraceWords {
			return words
		}
	}
	// The parts are kept, so that any substitution among them is still scanned.
	return [][]syntax.WordPart{append([]syntax.WordPart{&syntax.Lit{Value: Unknown}}, w.Parts...)}
}

// alternatives gives up, with what it has, once that is over maxBraceWords.
func alternatives(parts []syntax.WordPart) [][]syntax.WordPart {
	words := [][]syntax.WordPart{nil}
	for _, part := range parts {
		var endings [][]syntax.WordPart
		switch brace, ok := part.(*syntax.BraceExp); {
		case !ok:
			endings = append(endings, []syntax.WordPart{part})
		case brace.Sequence:
			endings = append(endings, []syntax.WordPart{&syntax.Lit{Value: Unknown}})
		default:
			for _, elem := range brace.Elems {
				endings = append(endings, alternatives(elem.Parts)...)
			}
		}
		var longer [][]syntax.WordPart
		for _, word := range words {
			for _, ending := range endings {
				if longer = append(longer, slices.Concat(word, ending)); len(longer) > maxBraceWords {
					return longer
				}
			}
		}
		words = longer
	}
	return words
}

// unescape interprets backslashes as $'...' does.
func unescape(text string) string {
	const letters, meanings = `abeEfnrtv\'"?`, "\a\b\x1b\x1b\f\n\r\t\v\\'\"?"
	var out strings.Builder
	for {
		plain, rest, _ := strings.Cut(text, `\`)
		out.WriteString(plain)
		if rest == "" {
			result, _, _ := strings.Cut(out.String(), "\x00")
			return result
		}
		if i := strings.IndexByte(letters, rest[0]); i >= 0 {
			out.WriteByte(meanings[i])
			text = rest[1:]
			continue
		}
		switch code, length := numericEscape(rest); {
		case length == 0:
			out.WriteByte('\\')
			text = rest
		case rest[0] == 'u' || rest[0] == 'U':
			out.WriteRune(rune(code))
			text = rest[length:]
		default:
			out.WriteByte(byte(code))
			text = rest[length:]
		}
	}
}

// numericEscape reads an escape such as 101, x41 or u0041 from the start of text.
func numericEscape(text string) (code uint64, length int) {
	from, base, most := 0, 8, 3
	if i := strings.IndexByte("xuU", text[0]); i >= 0 {
		from, base, most = 1, 16, 2<<i
	}
	for length = min(len(text), from+most); length > from; length-- {
		if code, err := strconv.ParseUint(text[from:length], base, 32); err == nil {
			return code, length
		}
	}
	return 0, 0
}
