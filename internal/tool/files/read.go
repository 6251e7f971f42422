package files

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/sandbox/disk"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// defaultLines is how many lines read_file returns unless told otherwise.
const defaultLines = 2000

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"First line, from 1"`
	Limit  int    `json:"limit,omitempty" jsonschema:"Number of lines"`
}

func (f *files) readTool() *tool.Tool {
	return tool.New(tool.Def[readArgs]{
		Name:        "read_file",
		Description: "Read a text file or list a folder. Lines are shown as NUMBER|text; the number is not in the file.",
		Keywords:    "open view show cat contents directory",
		Effects: func(args readArgs) tool.Effects {
			return tool.Effects{Reads: []string{f.helper.Resolve(args.Path)}}
		},
		Run: f.read,
	})
}

func (f *files) read(ctx context.Context, args readArgs) tool.Result {
	span := disk.Span{Path: f.helper.Resolve(args.Path), First: max(args.Offset, 1), Count: args.Limit, Bytes: tool.OutputLimit(ctx)}
	if span.Count <= 0 {
		span.Count = defaultLines
	}
	if args.Offset <= 0 && args.Limit <= 0 {
		span.Outline = f.inProject(span.Path)
	}
	page, err := f.helper.ReadPage(ctx, span)
	if err != nil {
		return failure(ctx, err)
	}
	name, what, unit := f.namer()(span.Path), "file", "line"
	if page.Folder {
		what, unit = "folder", "name"
	}
	switch {
	case page.Noise != "":
		return outline(ctx, name, page)
	case page.Total == 0:
		tool.Share(ctx, func() any { return pageFacts{} })
		return tool.OK(fit(ctx, fmt.Sprintf("%s is an empty %s.", name, what)))
	case len(page.Lines) == 0:
		return failure(ctx, fmt.Errorf("offset %d is past the end: %s has %s", span.First, name, text.Count(page.Total, unit)))
	}

	var out strings.Builder
	if page.Folder {
		fmt.Fprintf(&out, "%s is a folder. It holds:\n", name)
	}
	shown, lineCut := writeLines(&out, page, span.First, tool.OutputLimit(ctx)-noteRoom)
	last, content := span.First+shown-1, out.String()
	tool.Share(ctx, func() any {
		return pageFacts{strings.TrimSuffix(content, "\n"), page.Total, page.Size, lineCut || last != page.Total}
	})
	if last != page.Total {
		total := "a very large file"
		if page.Total > 0 {
			total = fmt.Sprint(page.Total)
		}
		fmt.Fprintf(&out, "[Showing %ss %d-%d of %s. For more, use offset=%d.]\n", unit, span.First, last, total, last+1)
	}
	result := tool.OK(fit(ctx, strings.TrimSuffix(out.String(), "\n")))
	result.Truncated = lineCut || last != page.Total && shown != args.Limit
	return result
}

// inProject names a file without the folders above its project, which say nothing about it.
func (f *files) inProject(path string) string {
	if relative, err := filepath.Rel(f.helper.Workspace(), path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return filepath.Base(path)
}

func outline(ctx context.Context, name string, page disk.Page) tool.Result {
	size, part := fmt.Sprintf("%d bytes", page.Size), "its start"
	if page.Total > 0 {
		size, part = text.Count(page.Total, "line")+", "+size, "it"
	}
	head := fmt.Sprintf("%s holds %s (%s). This is an outline of %s:\n", name, page.Noise, size, part)
	lines := text.Clip(strings.Join(page.Lines, "\n"), tool.OutputLimit(ctx)-len(head)-noteRoom)
	result := tool.OK(fit(ctx, head+lines+"\n[For the lines themselves, give offset and limit, or use search_files with this file as path.]"))
	result.Truncated = true
	return result
}

// writeLines writes as many whole lines as fit. It cuts only a first line that
// would never fit.
func writeLines(out *strings.Builder, page disk.Page, first, room int) (shown int, lineCut bool) {
	for i, line := range page.Lines {
		prefix := ""
		if !page.Folder {
			prefix = fmt.Sprintf("%d|", first+i)
		}
		line = valid(line)
		left := room - out.Len() - len(prefix) - len("\n")
		switch {
		case len(line) <= left:
			out.WriteString(prefix + line + "\n")
		case i > 0:
			return i, false
		default:
			head := text.Head(line, left)
			fmt.Fprintf(out, "%s%s\n[Line %d is cut here. For the rest, run: sed -n %[3]dp FILE | tail -c +%d]\n", prefix, head, first, len(head)+1)
			return 1, true
		}
	}
	return len(page.Lines), false
}
