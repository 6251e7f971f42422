// Package markdown draws a reply while it arrives. It goes line by line, since
// a row that has entered the terminal's scrollback cannot be drawn again.
package markdown

import (
	"slices"
	"strings"
	"unicode"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tui/ink"
)

const (
	maxLiveBytes = 8 << 10 // of an unfinished line
	maxTableRows = 500
	maxQuoting   = 8
)

// Stream is one reply.
type Stream struct {
	Pen ink.Pen

	unread []byte
	code   *codeBlock
	table  []string // lines that are, or may become, a table
	begun  bool
	gap    bool // a blank line is owed
}

// Add takes the next piece of the reply.
func (s *Stream) Add(piece string) { s.unread = append(s.unread, piece...) }

// Settled returns the rows that later text cannot change, each once.
func (s *Stream) Settled(width int) (rows []string) {
	for {
		end := slices.Index(s.unread, '\n')
		if end < 0 {
			break
		}
		rows = append(rows, s.line(strings.TrimSuffix(string(s.unread[:end]), "\r"), width)...)
		s.unread = s.unread[end+1:]
	}
	if s.code != nil {
		rows = append(rows, s.code.take(s.Pen, lookAhead)...)
	}
	return rows
}

// Live draws what is left after Settled, as it now stands.
func (s *Stream) Live(width int) []string {
	draft := *s
	draft.unread, draft.table = []byte(text.Tail(string(s.unread), maxLiveBytes)), slices.Clone(s.table)
	if s.code != nil {
		code := *s.code
		code.lines, draft.code = slices.Clone(code.lines), &code
	}
	return draft.End(width)
}

// End returns all the rows that are left, and readies the stream for another reply.
func (s *Stream) End(width int) []string {
	if len(s.unread) > 0 {
		s.Add("\n")
	}
	rows := slices.Concat(s.Settled(width), s.endTable(width), s.endCode(width))
	*s = Stream{Pen: s.Pen}
	return rows
}

func (s *Stream) line(line string, width int) []string {
	body := strings.TrimSpace(line)
	if s.code != nil {
		if s.code.closedBy(line) {
			return s.endCode(width)
		}
		s.code.add(line)
		return nil
	}
	var rows []string
	opened := openCode(line)
	inTable := opened == nil && strings.Contains(body, "|")
	if !inTable || len(s.table) == maxTableRows || len(s.table) == 1 && alignments(body) == nil {
		rows = s.endTable(width)
	}
	switch {
	case inTable:
		s.table = append(s.table, line)
	case body == "":
		s.gap = s.begun
	case opened != nil:
		s.code = opened
		rows = append(rows, s.spaced(s.rule(opened.language, width))...)
	default:
		rows = append(rows, s.spaced(s.prose(line, width)...)...)
	}
	return rows
}

func (s *Stream) spaced(rows ...string) []string {
	if s.gap {
		rows = append([]string{""}, rows...)
	}
	s.begun, s.gap = true, false
	return rows
}

// rule marks where code starts or ends. The code itself has no margin, so that it can be copied.
func (s *Stream) rule(label string, width int) string {
	if label != "" {
		label = "── " + text.Line(label, 20) + " "
	}
	return s.Pen.Ink(ink.Dim, label+strings.Repeat("─", max(min(width, 40)-ink.Width(label), 0)))
}

func (s *Stream) endCode(width int) []string {
	if s.code == nil {
		return nil
	}
	rows := append(s.code.take(s.Pen, 0), s.rule("", width))
	s.code = nil
	return rows
}

func (s *Stream) endTable(width int) []string {
	lines := s.table
	switch s.table = nil; len(lines) {
	case 0:
		return nil
	case 1:
		return s.spaced(s.prose(lines[0], width)...)
	}
	return s.spaced(drawTable(s.Pen, lines, width)...)
}

func (s *Stream) prose(line string, width int) []string {
	margin, style := "", ink.Plain
	for range maxQuoting {
		rest, quoted := strings.CutPrefix(strings.TrimLeft(line, " "), ">")
		if !quoted {
			break
		}
		line, margin, style = strings.TrimPrefix(rest, " "), margin+s.Pen.Ink(ink.Dim, "│ "), ink.Italic
	}
	body := strings.TrimSpace(line)
	margin += strings.Repeat(" ", min(indentOf(line), width/3))
	mark, rest, _ := strings.Cut(body, " ")
	bullet := ""
	switch number := strings.TrimLeftFunc(mark, unicode.IsDigit); {
	case isRule(body):
		return []string{margin + s.rule("", width)}
	case rest == "":
	case len(mark) <= 6 && strings.Trim(mark, "#") == "":
		if style = ink.Bold; len(mark) <= 2 {
			style = style.With(ink.Magenta)
		}
		if s.Pen.Colour {
			body = rest
		}
	case mark == "-" || mark == "*":
		bullet, body = "• ", rest
		if box, task, _ := strings.Cut(rest, "] "); box == "[ " {
			bullet, body = "☐ ", task
		} else if strings.EqualFold(box, "[x") {
			bullet, body = "☑ ", task
		}
	case mark == "+", number != mark && len(mark) < 10 && (number == "." || number == ")"):
		bullet, body = mark+" ", rest
	}
	return ink.Hang(margin+s.Pen.Ink(ink.Cyan, bullet), margin+strings.Repeat(" ", ink.Width(bullet)), inline(s.Pen, style, body), width)
}

func indentOf(line string) int {
	lead := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	return len(lead) + 3*strings.Count(lead, "\t")
}

func isRule(body string) bool {
	marks := strings.ReplaceAll(body, " ", "")
	return len(marks) >= 3 && strings.ContainsAny(marks[:1], "-*_") && strings.Trim(marks, marks[:1]) == ""
}
