package curate

import (
	"fmt"
	"path"
	"strings"

	"github.com/assay-agent/assay/internal/skill"
)

// mergedDir holds, in a merged skill, all the files of each that it absorbed.
const mergedDir = "merged"

// Merge is the edit that folds skills into one. It rewrites nothing: the keeper's
// text stays, the paragraphs that it lacks follow, and every file comes along.
func Merge(keeper skill.Skill, absorbed []skill.Skill) func(*skill.Revision) error {
	return func(r *skill.Revision) error {
		body := strings.TrimRight(keeper.Body, "\n")
		for _, other := range absorbed {
			file, err := r.Include(other, mergedDir)
			if err != nil {
				return err
			}
			body += addition(body, other, file)
		}
		return r.Edit(skill.Draft{Content: body + "\n"})
	}
}

func addition(body string, other skill.Skill, file string) string {
	known := map[string]bool{}
	for _, paragraph := range paragraphs(body) {
		known[paragraph] = true
	}
	home := skill.DirVariable + "/" + path.Dir(file)
	added := fmt.Sprintf("\n\n## Merged from %s\n\n%s\n\nIts whole text is in `%s/%s`, beside its own files.", other.Name, other.Description, home, path.Base(file))
	for _, paragraph := range paragraphs(other.Body) {
		if !known[paragraph] {
			added += "\n\n" + strings.NewReplacer(skill.DirVariable, home, other.Dir(), home).Replace(paragraph)
		}
	}
	return added
}

// paragraphs splits a text at the blank lines that are outside blocks of code.
func paragraphs(body string) (all []string) {
	open := ""
	for part := range strings.SplitSeq(body, "\n\n") {
		open += part
		if strings.Count(open, "```")%2 == 1 || strings.Count(open, "~~~")%2 == 1 {
			open += "\n\n"
		} else if open = strings.Trim(open, "\n"); open != "" {
			all, open = append(all, open), ""
		}
	}
	if open != "" {
		all = append(all, strings.Trim(open, "\n"))
	}
	return all
}
