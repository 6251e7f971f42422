package cli

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// definitions prints pairs of a term and its meaning, wrapped to the terminal.
// A long term has a line to itself, so that it does not squeeze every meaning.
func (c *console) definitions(rows [][]string) {
	const column = 22
	for _, row := range rows {
		line := strings.TrimSpace(row[0])
		if utf8.RuneCountInString(line) >= column {
			c.printf("%s", line)
			line = ""
		}
		line = fmt.Sprintf("%-*s", column, line)
		for word := range strings.FieldsSeq(row[1]) {
			if used := utf8.RuneCountInString(line); used > column && used+1+utf8.RuneCountInString(word) > c.out.width() {
				c.printf("%s", line)
				line = strings.Repeat(" ", column)
			}
			line += " " + word
		}
		c.printf("%s", line)
	}
}
