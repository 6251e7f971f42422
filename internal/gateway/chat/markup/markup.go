// Package markup turns a model's Markdown into what chat platforms take.
//
// It departs from CommonMark wherever that would lose something that was written: line breaks and
// indentation stay, raw HTML and entities are text, and so are the stars of a glob, the underscores
// of a name and the backslashes of a path. Only http, https and mailto addresses become links.
package markup

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Style is a way to show text.
type Style uint8

// The styles. A heading is Bold, and a table is a Block.
const (
	Bold Style = 1 << iota
	Italic
	Strike
	Code  // monospace, within a line
	Block // monospace, whole lines
	quote
)

// run is a stretch of text with one look. Every format is written from a list of them.
type run struct {
	text     string
	style    Style
	link     string
	language string
}

// Range gives one style to a part of a text. It counts UTF-16 code units. Ranges may overlap.
type Range struct {
	Style         Style
	Start, Length int
}

// Plain returns the text with no styles. A link's address follows its label.
func Plain(markdown string) string {
	return join(markQuotes(spellLinks(parse(markdown))))
}

// Styled returns what [Plain] does, and the styles of its parts, in the order of their starts.
func Styled(markdown string) (string, []Range) {
	runs := markQuotes(spellLinks(parse(markdown)))
	var ranges []Range
	latest := map[Style]int{}
	at := 0
	for _, r := range runs {
		length := Units(r.text)
		for style := Bold; style <= Block; style <<= 1 {
			if r.style&style == 0 {
				continue
			}
			if i, ok := latest[style]; ok && ranges[i].Start+ranges[i].Length == at {
				ranges[i].Length += length
				continue
			}
			latest[style] = len(ranges)
			ranges = append(ranges, Range{style, at, length})
		}
		at += length
	}
	return join(runs), ranges
}

// Units is the length of s in UTF-16 code units.
func Units(s string) int {
	n := 0
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// Disarm puts a zero-width space after each @ that starts a word, so that it names nobody.
func Disarm(s string) string {
	var out strings.Builder
	for {
		start, end := mention(s)
		if start < 0 {
			return out.String() + s
		}
		out.WriteString(s[:start+1] + zeroWidth + s[start+1:end])
		s = s[end:]
	}
}

const zeroWidth = "\u200b"

// mention finds the first @name in s that is not part of a mail or web address. Its start is -1 if there is none.
func mention(s string) (start, end int) {
	inURL := false
	for i, r := range s {
		switch {
		case unicode.IsSpace(r):
			inURL = false
		case r == ':' && (strings.HasSuffix(s[:i], "http") || strings.HasSuffix(s[:i], "https")):
			inURL = strings.HasPrefix(s[i:], "://")
		case r == '@':
			before, _ := utf8.DecodeLastRuneInString(s[:i])
			if before < utf8.RuneSelf && alphanumeric(before) || inURL && before == '/' {
				continue
			}
			rest := strings.TrimLeftFunc(s[i+1:], func(r rune) bool { return r == '_' || alphanumeric(r) })
			if end := len(s) - len(rest); end > i+1 {
				return i, end
			}
		}
	}
	return -1, -1
}

func alphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func join(runs []run) string {
	var out strings.Builder
	for _, r := range runs {
		out.WriteString(r.text)
	}
	return out.String()
}

// spellLinks writes each link's address after its label, for formats that have no links.
func spellLinks(runs []run) []run {
	out := make([]run, 0, len(runs))
	first := 0
	for i, r := range runs {
		link := r.link
		r.link = ""
		out = append(out, r)
		if i+1 < len(runs) && runs[i+1].link == link {
			continue
		}
		if link != "" {
			if label := join(runs[first : i+1]); label != link && "mailto:"+label != link {
				out = append(out, run{text: " (" + link + ")", style: r.style & quote})
			}
		}
		first = i + 1
	}
	return out
}

// linkBare makes links of the web addresses that stand in the text.
func linkBare(runs []run) []run {
	var out []run
	for _, r := range runs {
		rest, from := r.text, 0
		for r.link == "" && r.style&(Code|Block) == 0 {
			i := strings.Index(rest[from:], "http")
			if i < 0 {
				break
			}
			from += i
			address := webAddress(rest[from:])
			if address == "" {
				from++
				continue
			}
			out = append(out, run{text: rest[:from], style: r.style}, run{text: address, style: r.style, link: address})
			rest, from = rest[from+len(address):], 0
		}
		r.text = rest
		out = append(out, r)
	}
	return slices.DeleteFunc(out, func(r run) bool { return r.text == "" })
}

// webAddress returns the address that s starts with, less the punctuation of its sentence.
func webAddress(s string) string {
	if !strings.HasPrefix(s, "http://") && !strings.HasPrefix(s, "https://") {
		return ""
	}
	if end := strings.IndexFunc(s, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(`<>"，。`, r)
	}); end >= 0 {
		s = s[:end]
	}
	trailing := ".,:;!?']"
	if !strings.Contains(s, "(") {
		trailing += ")"
	}
	if s = strings.TrimRight(s, trailing); !linkable(s) {
		return ""
	}
	return s
}

// markQuotes starts each quoted line with "> ".
func markQuotes(runs []run) []run {
	out := make([]run, 0, len(runs))
	fresh := true
	for _, r := range runs {
		if r.style&quote == 0 {
			out, fresh = append(out, r), true
			continue
		}
		r.style &^= quote
		for line := range strings.Lines(r.text) {
			if fresh {
				out = append(out, run{text: "> "})
			}
			r.text = line
			out, fresh = append(out, r), strings.HasSuffix(line, "\n")
		}
	}
	return out
}
