package skill

import (
	"context"
	"slices"
	"strings"
)

// Survey reads whole each skill in root, which may be "", and in the extra folders, in the order
// of their IDs, and names the files that cannot be used. It neither builds nor reads an index.
func Survey(ctx context.Context, root string, extra []string) (skills []Skill, problems []Problem, err error) {
	l := Library{root: root}
	for _, dir := range extra {
		l.extra = append(l.extra, Source{Dir: dir})
	}
	shelves, err := l.shelves()
	named := map[string]int{}
	for _, shelf := range shelves {
		problems = append(problems, shelf.problems...)
		for _, f := range shelf.files {
			if ctx.Err() != nil {
				return nil, nil, ctx.Err()
			}
			s, err := load(shelf.Dir, f.file)
			if err != nil {
				problems = append(problems, Problem{Path: s.Path, Reason: reason(err)})
				continue
			}
			s.ID = shelf.at(f.file).ID
			skills = append(skills, s)
			named[s.Name]++
		}
	}
	for i, s := range skills {
		if named[s.Name] > 1 {
			skills[i].Ref = s.ID
		}
	}
	slices.SortFunc(skills, func(a, b Skill) int { return strings.Compare(a.ID, b.ID) })
	slices.SortFunc(problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
	return skills, problems, err
}
