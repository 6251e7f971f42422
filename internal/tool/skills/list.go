package skills

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// The size of a page of skills_list.
const (
	listPage        = 50
	searchPage      = 10
	listDescription = 200 // characters
)

type listArgs struct {
	Query    string `json:"query,omitempty" jsonschema:"words for the task"`
	Category string `json:"category,omitempty"`
	Offset   int    `json:"offset,omitempty" jsonschema:"skills to skip"`
	Limit    int    `json:"limit,omitempty" hidden:"true"`
}

func (t toolbox) list(ctx context.Context, args listArgs) tool.Result {
	query := strings.TrimSpace(args.Query)
	found, err := t.find(ctx, query)
	if err != nil {
		return failure(err)
	}
	found = slices.DeleteFunc(found, func(r ledger.Record) bool { return r.Skill.Unfit() != "" || r.Withheld() })
	limit := tool.OutputLimit(ctx)
	switch {
	case len(found) == 0 && query != "":
		return tool.OK("No skill matches those words.")
	case len(found) == 0:
		return tool.OK("There are no skills yet.")
	}
	if category := strings.ToLower(strings.Trim(args.Category, "/ ")); category != "" {
		others := categories(found)
		found = slices.DeleteFunc(found, func(r ledger.Record) bool {
			return !strings.HasPrefix(strings.ToLower(r.Skill.Category)+"/", category+"/")
		})
		if len(found) == 0 {
			return tool.OK(text.Head("No skill was found in that category. Leave it out"+others, limit))
		}
	}
	if args.Offset < 0 || args.Offset >= len(found) {
		return tool.Failf(tool.ClassLasting, "The offset must be from 0 to %d.", len(found)-1)
	}

	size := listPage
	if args.Limit > 0 {
		size = args.Limit
	} else if query != "" {
		size = searchPage
	}
	return listing(found, args.Offset, size, limit)
}

func (t toolbox) find(ctx context.Context, query string) ([]ledger.Record, error) {
	if query == "" {
		all, err := t.book.Library.List(ctx)
		if err != nil {
			return nil, err
		}
		return t.book.Judge(all...)
	}
	const mostMatches = 200
	matches, err := t.book.Search(ctx, query, mostMatches)
	found := make([]ledger.Record, len(matches))
	for i, m := range matches {
		found[i] = m.Record
	}
	return found, err
}

// categories ends a sentence with the categories that found has.
func categories(found []ledger.Record) string {
	var names []string
	for _, r := range found {
		if r.Skill.Category != "" {
			names = append(names, r.Skill.Category)
		}
	}
	if len(names) == 0 {
		return "."
	}
	slices.Sort(names)
	return ", or try: " + strings.Join(slices.Compact(names), ", ")
}

func listing(found []ledger.Record, offset, size, limit int) tool.Result {
	const note = "[%d more. Repeat this call with offset=%d, or narrow it with a query.]"
	limit -= len(fmt.Sprintf(note, len(found), len(found)))
	var b strings.Builder
	fmt.Fprintf(&b, "%s, each with its tier. Load one with skill_view.\n", text.Count(len(found), "skill"))
	next := offset
	for ; next < len(found) && next-offset < size; next++ {
		s := found[next].Skill
		line := "- " + s.Ref
		if s.Category != "" && s.Ref != s.ID {
			line += " [" + s.Category + "]"
		}
		line += ": " + text.Line(s.Description, listDescription) + " [" + found[next].Label() + "]" + s.Caveat() + "\n"
		if b.Len()+len(line) > limit && next > offset {
			break
		}
		b.WriteString(line)
	}
	if next < len(found) {
		fmt.Fprintf(&b, note, len(found)-next, next)
	}
	result := tool.OK(b.String())
	result.Truncated = next < len(found)
	return result
}
