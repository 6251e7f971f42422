package evolve

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

// maxSections keeps the round of sections short enough for a small budget to reach each.
const maxSections = 6

// sections cuts a skill's instructions before each heading. Joined, they are the text again.
func sections(body string) []string {
	parts, hasProse := []string{""}, false
	var code fence
	for line := range strings.Lines(body) {
		if !code.covers(line) && isHeading(line) {
			if hasProse {
				parts, hasProse = append(parts, ""), false
			}
		} else if strings.TrimSpace(line) != "" {
			hasProse = true
		}
		parts[len(parts)-1] += line
	}
	for len(parts) > maxSections {
		least := 0
		for i := range len(parts) - 1 {
			if len(parts[i])+len(parts[i+1]) < len(parts[least])+len(parts[least+1]) {
				least = i
			}
		}
		parts = slices.Replace(parts, least, least+2, parts[least]+parts[least+1])
	}
	return parts
}

func isHeading(line string) bool {
	title := strings.TrimLeft(line, "#")
	return title != line && strings.HasPrefix(title, " ")
}

// heading is what a section is called in a report.
func heading(section string) string {
	name := "the opening"
	for line := range strings.Lines(strings.TrimSpace(section)) {
		if isHeading(line) {
			name = text.Line(strings.TrimLeft(line, "# "), 28)
		} else if strings.TrimSpace(line) != "" {
			break
		}
	}
	return name
}

// fence is the marker of the code block that is open, if one is.
type fence string

// covers takes in the next line, and reports whether it is part of a code block.
func (f *fence) covers(line string) bool {
	line = strings.TrimSpace(line)
	if *f != "" {
		if strings.HasPrefix(line, string(*f)) && strings.Trim(line, string(*f)[:1]) == "" {
			*f = ""
		}
		return true
	}
	for _, mark := range []string{"`", "~"} {
		if rest := strings.TrimLeft(line, mark); len(line)-len(rest) >= 3 && !strings.Contains(rest, "`") {
			*f = fence(line[:len(line)-len(rest)])
		}
	}
	return *f != ""
}

func leavesCodeOpen(section string) bool {
	var code fence
	for line := range strings.Lines(section) {
		code.covers(line)
	}
	return code != ""
}

// inPlaceOf gives a new section the old one's heading, if it lacks one, and its spacing.
func inPlaceOf(section, old string) string {
	section, core := strings.TrimSpace(section), strings.TrimSpace(old)
	if first, _, _ := strings.Cut(core, "\n"); isHeading(first) && !isHeading(section) {
		section = first + "\n\n" + section
	}
	return strings.Replace(old, core, section, 1)
}

// squeezed is a text without the differences of spacing.
func squeezed(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}
