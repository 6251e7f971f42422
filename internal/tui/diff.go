package tui

import (
	"iter"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/tui/ink"
)

// diffLines yields the lines of a unified diff with their styles. It counts
// each hunk's lines, so that a removed "-- x" does not pass for a file's name.
func diffLines(diff string) iter.Seq2[ink.Style, string] {
	return func(yield func(ink.Style, string) bool) {
		left := 0 // of the hunk's old and new lines together
		for line := range strings.Lines(diff) {
			style := ink.Plain
			switch {
			case strings.HasPrefix(line, "@@ "):
				style, left = ink.Cyan, hunkSize(line)
			case left <= 0 || line[0] == '\\':
				style = ink.Dim
			case line[0] == '+':
				style, left = ink.Green, left-1
			case line[0] == '-':
				style, left = ink.Red, left-1
			default:
				left -= 2
			}
			if !yield(style, strings.TrimRight(line, "\r\n")) {
				return
			}
		}
	}
}

func hunkSize(header string) (size int) {
	fields := strings.Fields(header)
	for _, span := range fields[1:min(3, len(fields))] {
		count := 1
		if _, digits, found := strings.Cut(span, ","); found {
			count, _ = strconv.Atoi(digits)
		}
		size += count
	}
	return size
}

func drawDiff(pen ink.Pen, diff string) (rows []string) {
	for style, line := range diffLines(diff) {
		rows = append(rows, pen.Ink(style, line))
	}
	return rows
}

func countChanges(diff string) (added, removed int) {
	for style := range diffLines(diff) {
		switch style {
		case ink.Green:
			added++
		case ink.Red:
			removed++
		}
	}
	return added, removed
}
