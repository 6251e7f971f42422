package screen

import (
	"strings"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/text"
)

// Widths, in columns.
const (
	widest     = 100 // longer lines are hard to read
	roomy      = 60  // from here on, a finding's level stands beside its title
	longestBar = 36
)

// Tone is how a span should look. No meaning rests on it alone.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Strong
	Faint
	Bad
	Doubtful
	Good
	Typed
)

// Span is a piece of a line. Its text holds nothing that could steer a terminal.
type Span struct {
	Tone Tone
	Text string
}

// Line is one row of the screen.
type Line []Span

type sheet struct {
	Options
	lines     []Line
	shortened bool
}

func (s *sheet) add(spans ...Span) {
	for i := range spans {
		spans[i].Text = strings.NewReplacer("\n", "␊", "\t", "␉").Replace(text.Printable(spans[i].Text))
	}
	s.lines = append(s.lines, spans)
}

func (s *sheet) blank() {
	if len(s.lines) > 0 {
		s.add()
	}
}

func (s *sheet) wrap(margin int, tone Tone, said string) {
	s.wrapWith(strings.Repeat(" ", margin), tone, said)
}

// hang wraps a text that starts with a mark.
func (s *sheet) hang(margin int, mark string, tone Tone, said string) {
	first := len(s.lines)
	s.wrap(margin+utf8.RuneCountInString(mark), tone, said)
	s.lines[first][0].Text = strings.Repeat(" ", margin) + mark
}

// wrapWith adds at least one line. The first span of each is the margin.
func (s *sheet) wrapWith(margin string, tone Tone, said string) {
	room, line := s.Width-utf8.RuneCountInString(margin), ""
	for word := range strings.FieldsSeq(said) {
		switch {
		case line == "":
			line = word
		case utf8.RuneCountInString(line)+1+utf8.RuneCountInString(word) > room:
			s.add(Span{Plain, margin}, Span{tone, line})
			line = word
		default:
			line += " " + word
		}
	}
	s.add(Span{Plain, margin}, Span{tone, line})
}

// bar draws a row of a chart. Anything but zero shows, if there is room at all.
func (s *sheet) bar(label string, value, most int, block string) {
	room := min(longestBar, s.Width-utf8.RuneCountInString(label))
	if value == 0 || room < 4 {
		s.add(Span{Plain, strings.TrimRight(label, " ")})
		return
	}
	s.add(Span{Plain, label}, Span{Typed, strings.Repeat(block, max(1, value*room/most))})
}

func pad(name string, width int) string {
	if runes := []rune(name); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return name + strings.Repeat(" ", width-utf8.RuneCountInString(name))
}
