// Package ink styles and measures text for a terminal. Text becomes safe in
// Pen.Ink, so that the only escape sequences in a row are those made here.
package ink

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/assay-agent/assay/internal/text"
)

// Style is the parameters of an SGR sequence.
type Style string

// The colours are the terminal's own, on its own background, and so suit a light theme and a dark one.
const (
	Plain     Style = ""
	Bold      Style = "1"
	Dim       Style = "2"
	Italic    Style = "3"
	Underline Style = "4"
	Red       Style = "31"
	Green     Style = "32"
	Yellow    Style = "33"
	Blue      Style = "34"
	Magenta   Style = "35"
	Cyan      Style = "36"
)

// Reset ends every style.
const Reset = "\x1b[0m"

// With adds another style.
func (s Style) With(other Style) Style { return Style(strings.Trim(string(s+";"+other), ";")) }

// Pen writes styles, or with Colour false none.
type Pen struct{ Colour bool }

// Ink makes any text into one safe, styled line.
func (p Pen) Ink(style Style, s string) string {
	s = strings.ReplaceAll(strings.ReplaceAll(text.Printable(s), "\t", "    "), "\n", " ")
	if !p.Colour || style == Plain || s == "" {
		return s
	}
	return "\x1b[" + string(style) + "m" + s + Reset
}

// Lines is Ink for each line of s.
func (p Pen) Lines(style Style, s string) (lines []string) {
	for line := range strings.Lines(s) {
		lines = append(lines, p.Ink(style, strings.TrimRight(line, "\r\n")))
	}
	return lines
}

// Width is the number of cells that a styled line takes.
func Width(line string) int { return ansi.StringWidth(line) }

// Clip cuts a styled line to a width, and marks the cut.
func Clip(line string, width int) string { return ansi.Truncate(line, max(width, 1), "…") }

// Pad fills a styled line up to a width.
func Pad(line string, width int) string { return line + strings.Repeat(" ", max(width-Width(line), 0)) }

// Wrap breaks a styled line between words. A word that is too long stays whole, so that an address can be copied.
func Wrap(line string, width int) []string { return wrap(line, width, width) }

func wrap(line string, width, later int) []string {
	var rows []string
	start, end, used := 0, 0, 0
	for word := range strings.SplitSeq(line, " ") {
		size := Width(word)
		if used > 0 && size > 0 && used+size > width {
			rows, start, used, width = append(rows, strings.TrimRight(line[start:end], " ")), end, 0, later
		}
		end, used = end+len(word)+1, used+size+1
	}
	return carry(append(rows, line[start:]))
}

// Hang wraps a line behind a margin: first on its first row, and rest on the others.
func Hang(first, rest, line string, width int) []string {
	rows := wrap(line, max(width-Width(first), 8), max(width-Width(rest), 8))
	for i := range rows {
		rows[i], first = first+rows[i], rest
	}
	return rows
}

// Fit breaks whatever is still wider than width.
func Fit(lines []string, width int) (rows []string) {
	for _, line := range lines {
		if len(line) <= width {
			rows = append(rows, line)
		} else {
			rows = append(rows, carry(strings.Split(ansi.Hardwrap(line, max(width, 2), true), "\n"))...)
		}
	}
	return rows
}

// carry ends a style with its row, and starts it again on the next.
func carry(rows []string) []string {
	open := ""
	for i, row := range rows {
		row, open = open+row, ""
		if at := strings.LastIndex(row, "\x1b["); at >= 0 && !strings.HasPrefix(row[at:], Reset) {
			open = row[at : at+strings.IndexByte(row[at:], 'm')+1]
			row += Reset
		}
		rows[i] = row
	}
	return rows
}
