package skill

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Flaws says what is wrong with the front matter of a skill that Assay reads all
// the same. Other agents may pass such a skill over. Extra keys are no flaw.
func Flaws(s Skill) (flaws []string) {
	source, err := readSource(s.Path)
	if err != nil {
		return []string{reason(err)}
	}
	doc := parse(source)
	if !doc.hasFront {
		return []string{"it has no front matter"}
	}
	_, rest, _ := strings.Cut(strings.TrimLeft(source, " \t\n"), "\n")
	if front, _, closed := cutAtFence(rest); !closed {
		flaws = append(flaws, "its front matter is never closed")
	} else if _, ok := yamlPairs(front); !ok {
		flaws = append(flaws, "its front matter is not valid YAML")
	}
	if doc.name == "" {
		flaws = append(flaws, "it has no name")
	}
	if doc.description == "" {
		flaws = append(flaws, "it has no description")
	} else if utf8.RuneCountInString(doc.description) > MaxDescription {
		flaws = append(flaws, fmt.Sprintf("its description is over %d characters", MaxDescription))
	}
	return flaws
}
