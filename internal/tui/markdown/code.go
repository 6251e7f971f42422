package markdown

import (
	"strings"

	"github.com/assay-agent/assay/internal/tui/ink"
)

const (
	lookAhead  = 6  // lines that wait, since the end of a comment or a string decides how it starts
	lookBehind = 80 // lines that are read again, for the same reason
)

// codeBlock is fenced code that is still open.
type codeBlock struct {
	fence, language string
	indent          int
	lines           []string
	taken           int
}

// openCode returns the block that a line starts, or nil.
func openCode(line string) *codeBlock {
	body := strings.TrimSpace(line)
	if !strings.HasPrefix(body, "```") && !strings.HasPrefix(body, "~~~") {
		return nil
	}
	info := strings.TrimLeft(body, body[:1])
	if strings.Contains(info, "`") {
		return nil
	}
	return &codeBlock{fence: body[:len(body)-len(info)], language: strings.TrimSpace(info), indent: indentOf(line)}
}

func (c *codeBlock) closedBy(line string) bool {
	body := strings.TrimSpace(line)
	return strings.HasPrefix(body, c.fence) && strings.Trim(body, c.fence[:1]) == "" && indentOf(line) < c.indent+4
}

func (c *codeBlock) add(line string) {
	c.lines = append(c.lines, line[min(c.indent, len(line)-len(strings.TrimLeft(line, " "))):])
}

// take draws the lines that have not been taken, but for the last few.
func (c *codeBlock) take(pen ink.Pen, keep int) []string {
	end := len(c.lines) - keep
	if end <= c.taken {
		return nil
	}
	rows := highlight(pen, c.language, c.lines)[c.taken:end]
	if c.taken = end; end > lookBehind {
		start := end
		for i := end - 1; i > end-lookBehind/2; i-- { // a lexer starts best where a declaration does
			if c.lines[i-1] == "" && indentOf(c.lines[i]) == 0 {
				start = i
				break
			}
		}
		c.lines, c.taken = c.lines[start:], end-start
	}
	return rows
}
