package redact

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
)

// JSON masks the secrets in a document's string values and changes no other
// byte. Whatever is under one of skipKeys, at any depth, is left alone. Data
// that is not JSON is masked as text.
func (r *Redactor) JSON(data []byte, skipKeys ...string) []byte {
	doc := string(data)
	if !json.Valid(data) {
		return []byte(r.Text(doc))
	}
	var out []byte
	copied, key := 0, ""
	for i := 0; i < len(doc); i++ {
		if doc[i] == '}' {
			key = ""
		}
		if doc[i] != '"' {
			continue
		}
		end := stringEnd(doc, i)
		text := unquote(doc[i:end])
		if next := skip(doc, end, space); at(doc, next) == ':' {
			if key = text; slices.Contains(skipKeys, key) {
				end = valueEnd(doc, next+1)
			}
		} else if clean := r.member(key, text); clean != text {
			out = append(append(out, doc[copied:i+1]...), escapeJSON(clean)...)
			copied = end - 1
		}
		i = end - 1
	}
	if out == nil {
		return data
	}
	return append(out, doc[copied:]...)
}

// member masks a value, which its key may be the only evidence against.
func (r *Redactor) member(key, text string) string {
	if len(key) <= maxNameLength && mayBeSensitive(key) && sensitivityOf(key) != harmless {
		label := key + `: "`
		line := label + text + `"`
		text = masked(line, r.findAndRemember(line), len(label), len(line)-1)
	}
	return r.Text(text)
}

// stringEnd returns the end of the string that opens at doc[i].
func stringEnd(doc string, i int) int {
	for i++; doc[i] != '"'; i++ {
		if doc[i] == '\\' {
			i++
		}
	}
	return i + 1
}

// valueEnd returns the end of the member's value that starts at doc[i].
func valueEnd(doc string, i int) int {
	for depth := 0; ; i++ {
		switch c := doc[i]; {
		case c == '"':
			i = stringEnd(doc, i) - 1
		case depth == 0 && (c == ',' || c == '}'):
			return i
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
}

func unquote(literal string) string {
	if !strings.Contains(literal, `\`) {
		return literal[1 : len(literal)-1]
	}
	var text string
	_ = json.Unmarshal([]byte(literal), &text) // the document is valid
	return text
}

// escapeJSON returns s as it stands between the quotes of a JSON string.
func escapeJSON(s string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return string(out.Bytes()[1 : out.Len()-len("\"\n")])
}

// asciiOnly escapes all else, as Python's json module does.
func asciiOnly(s string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		if unit < 0x80 {
			out = append(out, byte(unit))
		} else {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}
