package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/sandbox/disk"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// The limits of search_files.
const (
	defaultHits   = 50
	maxHits       = 1000
	maxContext    = 20
	searchTimeout = time.Minute
)

type searchArgs struct {
	Pattern    string `json:"pattern" jsonschema:"Regex; with target=files, a glob such as *.py"`
	Target     string `json:"target,omitempty" enum:"content,files"`
	Path       string `json:"path,omitempty" jsonschema:"Folder or file to search"`
	FileGlob   string `json:"file_glob,omitempty" jsonschema:"Only files like *.go"`
	Context    int    `json:"context,omitempty" jsonschema:"Lines around each match"`
	Offset     int    `json:"offset,omitempty"`
	Limit      int    `json:"limit,omitempty" hidden:"true"`
	OutputMode string `json:"output_mode,omitempty" enum:"content,files_only,count" hidden:"true"`
}

func (f *files) searchTool() *tool.Tool {
	return tool.New(tool.Def[searchArgs]{
		Name:        "search_files",
		Description: "Search inside files, or with target=files find files by name. Skips what git ignores.",
		Keywords:    "grep find glob list regex",
		Effects: func(args searchArgs) tool.Effects {
			return tool.Effects{Reads: []string{f.helper.Resolve(args.Path)}}
		},
		Run: f.search,
	})
}

func (f *files) search(ctx context.Context, args searchArgs) tool.Result {
	if args.Pattern == "" && args.Target != "files" {
		return failure(ctx, errors.New(`"pattern" is empty; to list files, use target=files with the pattern *`))
	}
	query, notes := args.query(f.helper.Resolve(args.Path))
	limited, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	found, err := f.helper.Search(limited, query)
	if err != nil && limited.Err() == nil {
		return failure(ctx, err)
	}

	result := tool.Result{Status: tool.StatusOK}
	listing, shown := listHits(found.Hits, args, f.namer(), tool.OutputLimit(ctx)-2*noteRoom)
	tool.Share(ctx, func() any { return factsOf(found.Hits[:shown], args, f.namer()) })
	if result.Truncated = found.More || shown < len(found.Hits); result.Truncated {
		notes = append(notes, fmt.Sprintf("[There are more. Narrow the search, or use offset=%d.]", query.Offset+shown))
	}
	if slices.ContainsFunc(found.Hits[:shown], func(hit disk.Hit) bool { return hit.Noise != "" && hit.Lines != nil }) {
		notes = append(notes, "[For all matches in a file marked like that, give it as path.]")
	}
	switch {
	case ctx.Err() != nil:
		result.Status, notes = tool.StatusCancelled, append(notes, "[Cancelled before it finished.]")
	case limited.Err() != nil:
		result.Status, result.Class, result.TimedOut = tool.StatusFailed, tool.ClassTransient, true
		notes = append(notes, fmt.Sprintf("[Timed out after %v. Search a smaller folder.]", searchTimeout))
	case shown == 0:
		listing = noMatches(args, found)
	}
	if found.Skipped > 0 {
		notes = append(notes, fmt.Sprintf("[Skipped %s: unreadable, or over %d MiB.]", text.Count(found.Skipped, "path"), disk.MaxFileSize>>20))
	}
	result.Text = fit(ctx, strings.TrimSpace(listing+"\n"+strings.Join(notes, "\n")))
	return result
}

func (args searchArgs) query(root string) (query disk.Query, notes []string) {
	query = disk.Query{
		Root:    root,
		PerFile: args.OutputMode == "files_only" || args.OutputMode == "count",
		Context: min(max(args.Context, 0), maxContext),
		Offset:  max(args.Offset, 0),
		Limit:   min(cmp.Or(max(args.Limit, 0), defaultHits), maxHits),
	}
	if args.FileGlob != "" {
		query.Globs = []string{args.FileGlob}
	}
	switch {
	case args.Target != "files":
		query.Regexp = args.Pattern
		if _, err := regexp.Compile(args.Pattern); err != nil {
			query.Regexp = regexp.QuoteMeta(args.Pattern)
			notes = []string{fmt.Sprintf("[The pattern was taken as plain text: %s]", text.Line(err.Error(), 100))}
		}
	case strings.ContainsAny(args.Pattern, "*?[{"):
		query.Globs = append(query.Globs, args.Pattern)
	default:
		query.NamePart = strings.TrimPrefix(args.Pattern, "./")
	}
	return query, notes
}

func noMatches(args searchArgs, found disk.Findings) string {
	message := "No matches."
	switch {
	case args.Offset > 0:
		message = fmt.Sprintf("No matches after the first %d.", args.Offset)
	case args.Target != "files" && strings.HasPrefix(args.Pattern, "*"):
		message += " To find files by name, use target=files."
	}
	if found.Ignored > 0 {
		message += fmt.Sprintf(" Not searched: %s that git ignores. To search one, give it as path.", text.Count(found.Ignored, "path"))
	}
	return message
}

// listHits writes hits as grep does, as many as fit and at least one.
func listHits(hits []disk.Hit, args searchArgs, name func(string) string, room int) (listing string, shown int) {
	var out strings.Builder
	for i, hit := range hits {
		var entry string
		switch {
		case hit.Lines != nil && hit.Noise != "":
			entry = fmt.Sprintf("%s:%d:%s [%s, 1 of %d]\n", name(hit.Path), hit.Line, hit.Lines[0], hit.Noise, hit.Count)
		case hit.Lines != nil:
			entry = hitLines(hits, i, name(hit.Path))
		case hit.Count > 0 && args.OutputMode == "count":
			entry = fmt.Sprintf("%s:%d\n", name(hit.Path), hit.Count)
		default:
			entry = name(hit.Path) + "\n"
		}
		if entry = valid(entry); i > 0 && out.Len()+len(entry) > room {
			break
		}
		out.WriteString(text.Clip(entry, room))
		shown++
	}
	return strings.TrimSuffix(out.String(), "\n"), shown
}

// hitLines writes hit i, less the context that its neighbours show.
func hitLines(hits []disk.Hit, i int, name string) string {
	hit := hits[i]
	from, to := hit.First, hit.First+len(hit.Lines)
	if i > 0 && hits[i-1].Path == hit.Path {
		from = min(max(from, hits[i-1].First+len(hits[i-1].Lines)), hit.Line)
	}
	if i+1 < len(hits) && hits[i+1].Path == hit.Path {
		to = min(to, hits[i+1].Line)
	}
	var out strings.Builder
	for number := from; number < to; number++ {
		mark := "-"
		if number == hit.Line {
			mark = ":"
		}
		fmt.Fprintf(&out, "%s%s%d%s%s\n", name, mark, number, mark, hit.Lines[number-hit.First])
	}
	return out.String()
}
