package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/sandbox/disk"
	"github.com/assay-agent/assay/internal/sandbox/textfile"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// v4aEffects returns none for a patch that does not parse, since it will do nothing.
func (f *files) v4aEffects(patch string) tool.Effects {
	var effects tool.Effects
	add := func(list *[]string, path string) {
		if !slices.Contains(*list, path) {
			*list = append(*list, path)
		}
	}
	sections, _ := parseV4A(patch)
	for _, s := range sections {
		path := f.helper.Resolve(s.path)
		if s.action == "Update" && !slices.Contains(effects.Writes, path) {
			add(&effects.Reads, path)
		}
		switch {
		case s.action == "Delete":
			add(&effects.Removes, f.helper.ResolveEntry(s.path))
		case s.moveTo != "" && f.helper.Resolve(s.moveTo) != path:
			add(&effects.Removes, f.helper.ResolveEntry(s.path))
			add(&effects.Writes, f.helper.Resolve(s.moveTo))
		default:
			add(&effects.Writes, path)
		}
	}
	return effects
}

func (d *draft) applyV4A(ctx context.Context, patch string) (summary string, err error) {
	sections, err := parseV4A(patch)
	if err != nil {
		return "", err
	}
	lines := make([]string, len(sections))
	for i, s := range sections {
		apply := d.update
		switch s.action {
		case "Add":
			apply = d.add
		case "Delete":
			apply = d.delete
		}
		if lines[i], err = apply(ctx, s); err != nil {
			return "", err
		}
	}
	return strings.Join(lines, "\n"), nil
}

func (d *draft) add(ctx context.Context, s section) (summary string, err error) {
	if _, err := d.vacant(ctx, s.path); err != nil {
		return "", err
	}
	var content strings.Builder
	for _, h := range s.hunks {
		for _, line := range h.without('-') {
			content.WriteString(line + "\n")
		}
	}
	return d.write(ctx, s.path, content.String())
}

// vacant opens a path that a new file is to take.
func (d *draft) vacant(ctx context.Context, path string) (*draftFile, error) {
	file, err := d.open(ctx, d.helper.Resolve(path), false)
	if err == nil && file.after.Exists {
		return nil, fmt.Errorf("%s already exists; update it, or delete it earlier in the patch", file.name)
	}
	return file, err
}

func (d *draft) delete(ctx context.Context, s section) (summary string, err error) {
	file, err := d.open(ctx, d.helper.ResolveEntry(s.path), true)
	if err != nil {
		return "", err
	}
	file.after = disk.Content{}
	return fmt.Sprintf("Deleted %s.", file.name), nil
}

func (d *draft) update(ctx context.Context, s section) (summary string, err error) {
	file, err := d.open(ctx, d.helper.Resolve(s.path), true)
	if err != nil {
		return "", err
	}
	if s.hunks == nil && s.moveTo == "" {
		return "", fmt.Errorf("the patch has no changes for %s", file.name)
	}
	summary = fmt.Sprintf("Patched %s.", file.name)
	if s.moveTo != "" && d.helper.Resolve(s.moveTo) != file.path {
		source := file
		if file, err = d.move(ctx, source, s); err != nil {
			return "", err
		}
		summary = fmt.Sprintf("Moved %s to %s.", source.name, file.name)
	}
	if s.hunks == nil {
		return summary, nil
	}
	current, err := file.text()
	if err != nil {
		return "", err
	}
	edits, err := locate(current.Text, s.hunks)
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.path, err)
	}
	return summary, file.change(current, edits...)
}

func (d *draft) move(ctx context.Context, source *draftFile, s section) (*draftFile, error) {
	if d.helper.ResolveEntry(s.path) != source.path || source.after.Mode == fs.ModeSymlink {
		return nil, fmt.Errorf("%s is a symlink; move it with mv in the terminal", s.path)
	}
	target, err := d.vacant(ctx, s.moveTo)
	if err != nil {
		return nil, err
	}
	target.after, source.after = source.after, disk.Content{}
	return target, nil
}

// locate turns hunks, which come in the file's order, into edits of content.
func locate(content string, hunks []hunk) ([]textfile.Edit, error) {
	lines := splitLines(content)
	offsets := make([]int, len(lines)+1) // as if the last line had its \n
	for i, line := range lines {
		offsets[i+1] = offsets[i] + len(line) + 1
	}
	var edits []textfile.Edit
	next := 0
	for n, h := range hunks {
		at, err := h.find(lines, next)
		if err != nil {
			return nil, fmt.Errorf("change %d %w", n+1, err)
		}
		for _, line := range h.lines {
			if line[0] != ' ' && (edits == nil || edits[len(edits)-1].End != offsets[at]) {
				edits = append(edits, textfile.Edit{Start: offsets[at], End: offsets[at]})
			}
			switch line[0] {
			case '+':
				edits[len(edits)-1].New += line[1:] + "\n"
			case '-':
				at++
				edits[len(edits)-1].End = offsets[at]
			default:
				at++
			}
		}
		next = at
	}
	if last := len(edits) - 1; last >= 0 && edits[last].End > len(content) {
		edits[last] = withoutFinalNewline(edits[last], len(content))
	}
	return edits, nil
}

// withoutFinalNewline fits an edit of the last line to a file that does not
// end in \n, and keeps it so.
func withoutFinalNewline(edit textfile.Edit, size int) textfile.Edit {
	switch {
	case edit.Start > size:
		edit.Start, edit.New = size, "\n"+edit.New
	case edit.New == "" && edit.Start > 0:
		edit.Start--
	}
	edit.End, edit.New = size, strings.TrimSuffix(edit.New, "\n")
	return edit
}

// find returns the line at which the hunk applies, at or after from. Spaces at
// the end of a line may differ. Nothing else may.
func (h hunk) find(lines []string, from int) (int, error) {
	want := h.without('+')
	start, anchored := h.afterAnchors(lines, from)
	switch {
	case len(want) == 0 && (h.anchors == nil || h.atEnd):
		return len(lines), nil
	case len(want) == 0 && anchored:
		return start + 1, nil
	case len(want) == 0:
		return 0, errors.New("has no place: its @@ text is not on exactly one line. Add unchanged lines around it")
	}
	places := placesOf(want, lines, start)
	if len(places) == 0 { // the anchor was a loose hint, so the lines alone must decide
		places, anchored = placesOf(want, lines, from), false
	}
	switch {
	case len(places) == 0 && len(placesOf(want, lines, 0)) > 0:
		return 0, errors.New("comes before the previous one in the file. Give the changes in order, without overlap")
	case len(places) == 0:
		return 0, fmt.Errorf("does not match the file. %s", nearest(strings.Join(lines, "\n"), strings.Join(want, "\n")))
	case h.atEnd && places[len(places)-1]+len(want) == len(lines):
		return places[len(places)-1], nil
	case len(places) == 1 || anchored:
		return places[0], nil
	}
	return 0, fmt.Errorf("fits in %s, such as lines %d and %d. Add unchanged lines around it, or an @@ line that names its function",
		text.Count(len(places), "place"), places[0]+1, places[1]+1)
}

// afterAnchors returns the line that the last anchor names. It reports false,
// with from, unless the anchors settle on one line.
func (h hunk) afterAnchors(lines []string, from int) (int, bool) {
	at := 0
	for depth, anchor := range h.anchors {
		var whole, partial []int
		for i := at; i < len(lines); i++ {
			if strings.TrimSpace(lines[i]) == anchor {
				whole = append(whole, i)
			} else if strings.Contains(lines[i], anchor) {
				partial = append(partial, i)
			}
		}
		if whole == nil {
			whole = partial
		}
		if len(whole) == 0 || len(whole) > 1 && depth == 0 {
			return from, false
		}
		at = whole[0]
	}
	if at < from { // an earlier change was in the same function
		return from, h.anchors != nil && len(h.without('+')) > 0
	}
	return at, h.anchors != nil
}

// placesOf returns where want is in lines, from start on.
func placesOf(want, lines []string, start int) []int {
	var exact, loose []int
	sameButForEnd := func(a, b string) bool { return strings.TrimRight(a, " \t") == strings.TrimRight(b, " \t") }
	for i := start; i+len(want) <= len(lines); i++ {
		if here := lines[i : i+len(want)]; slices.Equal(here, want) {
			exact = append(exact, i)
		} else if slices.EqualFunc(here, want, sameButForEnd) {
			loose = append(loose, i)
		}
	}
	if exact != nil {
		return exact
	}
	return loose
}
