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
	row := []string{""}
	for _, r := range spellLinks(line) {
		for i, part := range strings.Split(r.text, "|") {
			last := &row[len(row)-1]
			switch {
			case i == 0:
				*last += part
			case r.style&Code != 0 || strings.HasSuffix(*last, `\`):
				*last = strings.TrimSuffix(*last, `\`) + "|" + part
			default:
				row = append(row, part)
			}
		}
	}
	for i := range row {
		row[i] = strings.TrimSpace(row[i])
	}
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
