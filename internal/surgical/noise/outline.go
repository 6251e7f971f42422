package noise

import (
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/surgical/block"
	"github.com/assay-agent/assay/internal/text"
)

const (
	maxLandmarks = 30
	openingLines = 3
	lineRunes    = 72
)

// Outline returns a few numbered lines from which to find one's way in a text:
// its start, and the first line of each definition, table or section. Of too
// many, an even spread is kept.
func Outline(s string) []string {
	var opening, landmarks []string
	number, last := 0, ""
	for line := range strings.Lines(s) {
		number++
		line = text.Head(line, 4*lineRunes)
		mark := landmark(line)
		switch {
		case strings.TrimSpace(line) == "":
		case len(opening) < openingLines:
			opening = append(opening, numbered(number, line))
		case mark != "" && mark != last:
			landmarks = append(landmarks, numbered(number, line))
		}
		if mark != "" {
			last = mark
		}
	}
	shown := min(len(landmarks), maxLandmarks)
	for i := range shown {
		opening = append(opening, landmarks[i*len(landmarks)/shown])
	}
	return opening
}

func numbered(number int, line string) string {
	return fmt.Sprintf("%d|%s", number, text.Line(line, lineRunes))
}

// landmark names the part of a file that line begins or belongs to, or is "".
func landmark(line string) string {
	trimmed := strings.TrimSpace(line)
	shallow := len(line)-len(strings.TrimLeft(line, " \t")) <= 4
	switch {
	case startsFold(trimmed, "insert into "), strings.HasPrefix(trimmed, "COPY "):
		table, _, _ := strings.Cut(trimmed, "(")
		return table
	case !shallow:
		return ""
	case strings.HasPrefix(trimmed, `"`), strings.HasPrefix(trimmed, "msgid "):
		section, _, _ := strings.Cut(strings.TrimPrefix(trimmed, "msgid ")+":", ":")
		section, _, _ = strings.Cut(section, ".")
		return section
	case strings.HasSuffix(trimmed, ":"), strings.HasPrefix(trimmed, `name = "`):
		return trimmed
	}
	name, _ := block.Declared(trimmed)
	return name
}
