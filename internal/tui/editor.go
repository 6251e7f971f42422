package tui

import (
	"slices"
	"strings"
	"unicode"

	"github.com/assay-agent/assay/internal/tui/ink"
)

// editor is text with a cursor. The text holds no control character but the line break.
type editor struct {
	text   []rune
	at     int
	killed []rune
}

func (e *editor) String() string { return string(e.text) }

func (e *editor) set(s string) {
	e.text = []rune(s)
	e.at = len(e.text)
}

func (e *editor) insert(s string) { e.replace(e.at, e.at, s) }

func (e *editor) replace(from, to int, s string) {
	added := []rune(s)
	e.text, e.at = slices.Replace(e.text, from, to, added...), from+len(added)
}

func (e *editor) kill(from, to int) {
	if from < to {
		e.killed = slices.Clone(e.text[from:to])
	}
	e.replace(from, to, "")
}

// back returns where the run of such characters before a place starts, and ahead where the one after it ends.
func (e *editor) back(at int, such func(rune) bool) int {
	for at > 0 && such(e.text[at-1]) {
		at--
	}
	return at
}

func (e *editor) ahead(at int, such func(rune) bool) int {
	for at < len(e.text) && such(e.text[at]) {
		at++
	}
	return at
}

func inLine(r rune) bool    { return r != '\n' }
func inWord(r rune) bool    { return unicode.IsLetter(r) || unicode.IsDigit(r) }
func outOfWord(r rune) bool { return !inWord(r) }
func inField(r rune) bool   { return !unicode.IsSpace(r) }
func combines(r rune) bool  { return unicode.Is(unicode.M, r) }

// edit obeys one of readline's keys.
func (e *editor) edit(key string) {
	before, after := max(e.back(e.at, combines)-1, 0), e.ahead(min(e.at+1, len(e.text)), combines)
	wordStart, wordEnd := e.back(e.back(e.at, outOfWord), inWord), e.ahead(e.ahead(e.at, outOfWord), inWord)
	switch key {
	case "left", "ctrl+b":
		e.at = before
	case "right", "ctrl+f":
		e.at = after
	case "alt+left", "ctrl+left", "alt+b":
		e.at = wordStart
	case "alt+right", "ctrl+right", "alt+f":
		e.at = wordEnd
	case "home", "ctrl+a":
		e.at = e.back(e.at, inLine)
	case "end", "ctrl+e":
		e.at = e.ahead(e.at, inLine)
	case "backspace", "shift+backspace", "ctrl+h":
		e.replace(before, e.at, "")
	case "delete", "ctrl+d":
		e.replace(e.at, after, "")
	case "alt+backspace", "ctrl+backspace":
		e.kill(wordStart, e.at)
	case "ctrl+w":
		e.kill(e.back(e.back(e.at, unicode.IsSpace), inField), e.at)
	case "alt+d":
		e.kill(e.at, wordEnd)
	case "ctrl+u":
		e.kill(min(e.back(e.at, inLine), before), e.at)
	case "ctrl+k":
		e.kill(e.at, max(e.ahead(e.at, inLine), after))
	case "ctrl+y":
		e.insert(string(e.killed))
	}
}

// starts returns where each row begins, when rows break between words.
func (e *editor) starts(width int) []int {
	starts, used := []int{0}, 0
	for i, r := range e.text {
		size, start := ink.Width(string(r)), starts[len(starts)-1]
		switch {
		case r == '\n':
			starts, used = append(starts, i+1), 0
		case used+size > width && i > start:
			next := e.back(i, inField)
			if next <= start {
				next = i
			}
			starts, used = append(starts, next), ink.Width(string(e.text[next:i+1]))
		default:
			used += size
		}
	}
	return starts
}

// layout returns the rows, and the cursor's place in them: its row, and the text to its left.
func (e *editor) layout(width int) (rows []string, y int, left string) {
	starts := e.starts(width)
	for i, end := range append(slices.Clone(starts[1:]), len(e.text)) {
		if rows = append(rows, strings.TrimSuffix(string(e.text[starts[i]:end]), "\n")); starts[i] <= e.at {
			y = i
		}
	}
	return rows, y, string(e.text[starts[y]:e.at])
}

// climb moves the cursor up or down a row, if there is one.
func (e *editor) climb(step, width int) bool {
	_, y, left := e.layout(width)
	starts := append(e.starts(width), len(e.text)+1)
	if y += step; y < 0 || y+1 >= len(starts) {
		return false
	}
	e.at = min(starts[y]+len([]rune(left)), starts[y+1]-1)
	return true
}
