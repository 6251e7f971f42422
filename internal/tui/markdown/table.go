package markdown

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/tui/ink"
)

const (
	columnGap = 3
	minColumn = 8 // a table whose columns would be squeezed below this becomes a list
)

type alignment int

const (
	left alignment = iota
	centre
	right
)

func cells(line string) []string {
	const escapedBar = "\n" // which no line holds
	line = strings.ReplaceAll(strings.TrimSpace(line), `\|`, escapedBar)
	row := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")
	for i, cell := range row {
		row[i] = strings.TrimSpace(strings.ReplaceAll(cell, escapedBar, "|"))
	}
	return row
}

// alignments reads the line under a table's head, and is nil for any other.
func alignments(line string) (columns []alignment) {
	for _, cell := range cells(line) {
		switch {
		case !strings.Contains(cell, "-") || strings.Trim(cell, ":-") != "":
			return nil
		case !strings.HasSuffix(cell, ":"):
			columns = append(columns, left)
		case strings.HasPrefix(cell, ":"):
			columns = append(columns, centre)
		default:
			columns = append(columns, right)
		}
	}
	return columns
}

func drawTable(pen ink.Pen, lines []string, width int) (rows []string) {
	align := alignments(lines[1])
	var grid [][]string
	var widths []int
	for i, line := range slices.Concat(lines[:1], lines[2:]) {
		row := cells(line)
		for column, cell := range row {
			if column == len(widths) {
				widths, align = append(widths, 1), append(align, left)
			}
			if row[column] = inline(pen, ink.Plain, cell); i == 0 {
				row[column] = inline(pen, ink.Bold, cell)
			}
			widths[column] = min(max(widths[column], ink.Width(row[column])), width)
		}
		grid = append(grid, row)
	}
	if !squeeze(widths, width-columnGap*(len(widths)-1)) {
		return drawRecords(grid, width)
	}
	for i, row := range grid {
		if rows = append(rows, drawRow(pen, row, widths, align)...); i == 0 {
			var dashes []string
			for _, size := range widths {
				dashes = append(dashes, strings.Repeat("─", size))
			}
			rows = append(rows, pen.Ink(ink.Dim, strings.Join(dashes, "─┼─")))
		}
	}
	return rows
}

// squeeze narrows the widest columns until all fit.
func squeeze(widths []int, room int) bool {
	if len(widths) > room {
		return false
	}
	for _, size := range widths {
		room -= size
	}
	for ; room < 0; room++ {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest]--; widths[widest] < minColumn {
			return false
		}
	}
	return true
}

func drawRow(pen ink.Pen, row []string, widths []int, align []alignment) []string {
	wrapped, height := make([][]string, len(widths)), 1
	for column, cell := range row {
		wrapped[column] = ink.Fit(ink.Wrap(cell, widths[column]), widths[column])
		height = max(height, len(wrapped[column]))
	}
	rows, parts := make([]string, height), make([]string, len(widths))
	for y := range rows {
		for column, size := range widths {
			part := ""
			if y < len(wrapped[column]) {
				part = wrapped[column][y]
			}
			parts[column] = ink.Pad(strings.Repeat(" ", max(size-ink.Width(part), 0)*int(align[column])/2)+part, size)
		}
		rows[y] = strings.TrimRight(strings.Join(parts, pen.Ink(ink.Dim, " │ ")), " ")
	}
	return rows
}

func drawRecords(grid [][]string, width int) (rows []string) {
	if len(grid) == 1 {
		return ink.Wrap(strings.Join(grid[0], ", "), width)
	}
	for _, row := range grid[1:] {
		bullet := "• "
		for column, cell := range row {
			if column < len(grid[0]) {
				cell = grid[0][column] + ": " + cell
			}
			rows, bullet = append(rows, ink.Hang(bullet, "    ", cell, width-2)...), "  "
		}
	}
	return rows
}
