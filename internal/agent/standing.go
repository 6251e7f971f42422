package agent

import (
	"fmt"
	"slices"
	"strings"
)

// maxTouchedBytes bounds the list of changed files, which would otherwise grow for ever.
const maxTouchedBytes = 1000

// touch moves paths to the end of the list of changed files.
func (c *Conversation) touch(paths []string) {
	for _, path := range paths {
		path = strings.TrimPrefix(path, c.Folder+"/")
		c.touched = append(slices.DeleteFunc(c.touched, func(known string) bool { return known == path }), path)
	}
}

// standing is what code, and no model, carries over a summary.
func (c *Conversation) standing() string {
	var parts []string
	for _, view := range c.views {
		if part := view.Standing(); part != "" {
			parts = append(parts, part)
		}
	}
	if len(c.touched) > 0 {
		parts = append(parts, "Files changed, the latest first: "+c.listTouched())
	}
	return strings.Join(parts, "\n\n")
}

func (c *Conversation) listTouched() string {
	var names []string
	room := maxTouchedBytes
	for i, path := range slices.Backward(c.touched) {
		if room -= len(path) + len(", "); room < 0 {
			names = append(names, fmt.Sprintf("and %d more", i+1))
			break
		}
		names = append(names, path)
	}
	return strings.Join(names, ", ")
}
