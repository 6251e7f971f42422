package claims

import (
	"slices"
	"strings"
)

// deedOf reads a heading such as "Files changed" or "I modified these files".
// It returns what is said to have been done to the files under it, or "".
func deedOf(heading string) string {
	const deeds, filler = writing + " touched new changes", "file files the these following i i've have made of list summary and or key what was were"
	parts := split(strings.ReplaceAll(heading, "/", " "))
	if len(parts) != 1 {
		return ""
	}
	c := slices.DeleteFunc(parts[0], func(w word) bool { return isCount(w.lower) })
	for i := range c {
		if !c.is(i, deeds) && !c.is(i, filler) {
			return ""
		}
	}
	switch {
	case c.has(0, len(c), "deleted removed renamed"):
		return "deleted"
	case c.has(0, len(c), deeds):
		return "changed"
	}
	return ""
}

// listedFiles returns a clause for each of the files that an entry of a list starts with.
func listedFiles(deed, entry string) (listed []clause) {
	parts := split(entry)
	if deed == "" || len(parts) == 0 {
		return nil
	}
	for _, c := range parts {
		if c.deniesChange() {
			return nil
		}
		if c.has(0, len(c), "deleted removed renamed") {
			deed = "deleted"
		}
	}
	for i, c := 0, parts[0]; c.isFile(i) || c.is(i, "and"); i++ {
		if file := c[i]; c.isFile(i) {
			file.listed = true
			listed = append(listed, clause{{text: deed, lower: deed}, file})
		}
	}
	return listed
}

// deniesChange recognises "needed no edit" and "was left as it is".
func (c clause) deniesChange() bool {
	for i := range c {
		if c.is(i, negations) && c.has(i+1, i+4, "change changes changed edit edits edited modified touched needed") || c.is(i, "left") && c.has(i, i+3, "as alone") {
			return true
		}
	}
	return c.has(0, len(c), "unchanged untouched unmodified")
}

func startsWithFile(line string) bool {
	parts := split(line)
	return len(parts) > 0 && parts[0].isFile(0)
}
