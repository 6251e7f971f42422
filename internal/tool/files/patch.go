package files

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/sandbox/textfile"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// patchArgs advertises only the replace mode, which small models get right.
// Skills that use the other one spell it out.
type patchArgs struct {
	Path       string  `json:"path,omitempty"`
	OldString  string  `json:"old_string,omitempty" jsonschema:"Exact text from the file, enough to be unique"`
	NewString  *string `json:"new_string,omitempty" jsonschema:"Text to put in its place"`
	ReplaceAll bool    `json:"replace_all,omitempty"`
	Mode       string  `json:"mode,omitempty" enum:"replace,patch" hidden:"true"`
	Patch      string  `json:"patch,omitempty" hidden:"true"`
}

// isV4A goes by the arguments that are there when the mode disagrees with them.
func (args patchArgs) isV4A() bool {
	if (args.Patch != "") != (args.OldString != "") {
		return args.Patch != ""
	}
	return args.Mode == "patch"
}

func (f *files) patchTool() *tool.Tool {
	return tool.New(tool.Def[patchArgs]{
		Name:        "patch",
		Description: "Edit a file: in path, replace old_string with new_string. Give all three. Read the file first.",
		Keywords:    "edit change modify replace diff",
		Effects: func(args patchArgs) tool.Effects {
			if args.isV4A() {
				return f.v4aEffects(args.Patch)
			}
			if args.Path == "" {
				return tool.Effects{}
			}
			path := f.helper.Resolve(args.Path)
			return tool.Effects{Reads: []string{path}, Writes: []string{path}}
		},
		Run: func(ctx context.Context, args patchArgs) tool.Result {
			return f.edit(ctx, func(d *draft) (string, error) {
				if args.isV4A() {
					return d.applyV4A(ctx, args.Patch)
				}
				return d.replace(ctx, args)
			})
		},
	})
}

func (d *draft) replace(ctx context.Context, args patchArgs) (summary string, err error) {
	switch {
	case args.Path == "":
		return "", errNoPath
	case args.OldString == "":
		return "", errors.New(`"old_string" is empty; give the text to replace, or use write_file to write a whole file`)
	case args.NewString == nil:
		return "", errors.New(`"new_string" is required; to delete the text, give ""`)
	case args.OldString == *args.NewString:
		return "", errors.New(`"old_string" and "new_string" are the same`)
	}
	file, err := d.open(ctx, d.helper.Resolve(args.Path), true)
	if err != nil {
		return "", err
	}
	current, err := file.text()
	if err != nil {
		return "", err
	}
	old, replacement := args.OldString, *args.NewString
	if !strings.Contains(current.Text, old) {
		old, replacement = strings.ReplaceAll(old, "\r\n", "\n"), strings.ReplaceAll(replacement, "\r\n", "\n")
	}
	starts := occurrences(current.Text, old, !args.ReplaceAll)
	switch {
	case len(starts) == 0:
		return "", fmt.Errorf("old_string is not in %s. %s", file.name, nearest(current.Text, old))
	case len(starts) > 1 && !args.ReplaceAll:
		return "", fmt.Errorf("old_string is in %s %d times. Add nearby text to make it unique, or set replace_all=true.\n%s",
			file.name, len(starts), linesAt(current.Text, starts))
	}
	edits := make([]textfile.Edit, len(starts))
	for i, start := range starts {
		edits[i] = textfile.Edit{Start: start, End: start + len(old), New: replacement}
	}
	summary = fmt.Sprintf("Patched %s: %s, from line %d.", file.name, text.Count(len(edits), "replacement"), lineAt(current.Text, starts[0]))
	return summary, file.change(current, edits...)
}

// occurrences returns the offsets of part in s. Those that overlap count when
// the question is whether a place is unique.
func occurrences(s, part string, overlapping bool) []int {
	step := len(part)
	if overlapping {
		step = 1
	}
	var starts []int
	for from := 0; ; from += step {
		i := strings.Index(s[from:], part)
		if i < 0 {
			return starts
		}
		from += i
		starts = append(starts, from)
	}
}
