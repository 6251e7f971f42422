package skill

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Diff compares two kept versions of a skill. An empty version has no files.
func (l *Library) Diff(s Skill, from, to string) (string, error) {
	var kept [2]Skill
	for i, version := range []string{from, to} {
		var err error
		if version == "" {
			continue
		} else if kept[i], err = l.At(s, version); err != nil {
			return "", err
		}
	}
	return Difference(kept[0], kept[1])
}

// Difference returns the differences between the files of two skills. The zero Skill has none.
func Difference(from, to Skill) (string, error) {
	var sides [2]map[string]string
	var names []string
	for i, kept := range []Skill{from, to} {
		if kept.Path == "" {
			continue
		}
		files, err := allFiles(kept)
		if err != nil {
			return "", err
		}
		sides[i], names = map[string]string{}, append(names, files...)
		for _, name := range files {
			if sides[i][name], err = ReadFile(kept, name); err != nil {
				sides[i][name] = "(not shown as text; its hash is " + hashOf(kept, name) + ")\n"
			}
		}
	}
	slices.Sort(names)
	var diff strings.Builder
	for _, name := range slices.Compact(names) {
		diff.WriteString(udiff.Unified(name, name, sides[0][name], sides[1][name]))
	}
	return diff.String(), nil
}
