package skills

import (
	"context"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
)

type lessonArgs struct {
	manageArgs
	Evidence []int64 `json:"evidence,omitempty" jsonschema:"numbers of the record's entries that bear it out"`
}

// basis finds the grounds for changing the text of a skill from before to after.
func (t toolbox) basis(id, before, after string, cites []int64) (basis ledger.Basis, err error) {
	if t.opts.Screen != nil {
		basis, err = t.opts.Screen(Lesson{Text: newLines(before, after), Changes: id, Cites: cites})
	}
	basis.By, basis.Source = journal.ByAgent, t.opts.Conversation
	return basis, err
}

// newLines keeps headings and fences too, since they say how a line is meant.
func newLines(before, after string) string {
	old := strings.Split(before, "\n")
	return strings.Join(slices.DeleteFunc(strings.Split(after, "\n"), func(line string) bool {
		mark := strings.TrimSpace(line)
		return slices.Contains(old, line) && !strings.HasPrefix(mark, "#") && !strings.HasPrefix(mark, "```")
	}), "\n")
}

// twinOf returns the skill that a new one would nearly repeat, if there is one.
func (t toolbox) twinOf(ctx context.Context, draft skill.Skill) (skill.Skill, bool) {
	const candidates = 5
	if same, err := t.book.Library.Get(ctx, draft.Name); err == nil {
		return same, true
	}
	related, _ := t.book.Library.Search(ctx, draft.Name+" "+draft.Description, candidates) // creating reports a library that cannot be read
	for _, match := range related {
		if other, err := match.Whole(); err == nil && skill.Compare(draft, other).Twins() {
			return other, true
		}
	}
	return skill.Skill{}, false
}

// keepPitfalls adds to a new text the pitfalls of the old one that it lacks: those were paid for.
func keepPitfalls(old, body string) string {
	const heading = "## Pitfalls\n"
	_, section, _ := strings.Cut(old, heading)
	section, _, _ = strings.Cut(section, "\n#")
	kept := ""
	for line := range strings.Lines(section) {
		if line = strings.TrimRight(line, "\n"); !strings.Contains(body, strings.TrimSpace(line)) {
			kept += line + "\n"
		}
	}
	switch {
	case kept == "":
		return body
	case strings.Contains(body, heading):
		return strings.Replace(body, heading, heading+kept, 1)
	}
	return strings.TrimRight(body, "\n") + "\n\n" + heading + kept
}
