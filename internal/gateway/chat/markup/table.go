package markup

import "strings"

// A longer cell juts out, so that one cell cannot widen every row.
const maxColumnWidth = 40

// table lays out the table that lines start with, for a monospace font, and says how many lines it took.
func table(lines [][]run) (grid string, used int) {
	if len(lines) < 2 {
		return "", 0
	}
	if rule := join(lines[1]); !strings.Contains(rule, "|") || !strings.Contains(rule, "-") || strings.Trim(rule, "|-: ") != "" {
		return "", 0
	}
	var rows [][]string
	var widths []int
	for ; used < len(lines) && strings.Contains(join(lines[used]), "|"); used++ {
		if used == 1 {
			continue
		}
		row := cells(lines[used])
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(width(cell), maxColumnWidth))
		}
		rows = append(rows, row)
	}
	var out []string
	for n, row := range rows {
		var rule []string
		for i, cell := range row {
			row[i] += strings.Repeat(" ", max(widths[i]-width(cell), 0))
			rule = append(rule, strings.Repeat("-", widths[i]))
		}
		out = append(out, strings.TrimRight(strings.Join(row, " | "), " "))
		if n == 0 {
			out = append(out, strings.Join(rule, "-+-"))
		}
	}
	return strings.Join(out, "\n"), used
}

func cells(line []run) []string {
	var row []string
	var cell []byte
	for _, r := range spellLinks(line) {
		for _, b := range []byte(r.text) {
			switch escaped := len(cell) > 0 && cell[len(cell)-1] == '\\'; {
			case b == '|' && escaped:
				cell[len(cell)-1] = b
			case b == '|' && r.style&Code == 0:
				row, cell = append(row, strings.TrimSpace(string(cell))), cell[:0]
			default:
				cell = append(cell, b)
			}
		}
	}
	row = append(row, strings.TrimSpace(string(cell)))
	if len(row) > 1 && row[0] == "" {
		row = row[1:]
	}
	if len(row) > 1 && row[len(row)-1] == "" {
		row = row[:len(row)-1]
	}
	return row
}

func width(s string) int {
	n := 0
	for _, r := range s {
		if n++; wide(r) {
			n++
		}
	}
	return n
}
