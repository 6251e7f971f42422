package files

import (
	"context"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/sandbox/textfile"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content" jsonschema:"The whole text of the file"`
}

func (f *files) writeTool() *tool.Tool {
	return tool.New(tool.Def[writeArgs]{
		Name:        "write_file",
		Description: "Create a file, or replace all of it. Makes missing folders. To change part of a file, use patch.",
		Keywords:    "save new overwrite",
		Effects: func(args writeArgs) tool.Effects {
			return tool.Effects{Writes: []string{f.helper.Resolve(args.Path)}}
		},
		Run: func(ctx context.Context, args writeArgs) tool.Result {
			return f.edit(ctx, func(d *draft) (string, error) { return d.write(ctx, args.Path, args.Content) })
		},
	})
}

func (d *draft) write(ctx context.Context, path, content string) (summary string, err error) {
	switch {
	case path == "":
		return "", errNoPath
	case strings.HasSuffix(path, "/"):
		return "", fmt.Errorf("%s names a folder; give the file's name too", path)
	}
	file, err := d.open(ctx, d.helper.Resolve(path), false)
	if err != nil {
		return "", err
	}
	verb := "Created"
	if file.after.Exists {
		verb = "Overwrote"
	}
	current, _ := textfile.Decode(file.after.Data) // a binary file has no format to keep
	if err := file.change(current, textfile.Edit{End: len(current.Text), New: content}); err != nil {
		return "", err
	}
	details := text.Count(len(splitLines(content)), "line")
	if format := current.Format(); format != "" {
		details += "; kept as " + format
	}
	return fmt.Sprintf("%s %s (%s).", verb, file.name, details), nil
}

// splitLines returns the lines of s without their ends.
func splitLines(s string) []string {
	if s == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(s, "\n"), "\n")
}
