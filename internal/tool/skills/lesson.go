package skills

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/trust"
)

type lessonArgs struct {
	manageArgs
	Evidence []int64 `json:"evidence,omitempty" jsonschema:"numbers of the record's entries that bear it out"`
}

// basis finds the grounds for operations that change a skill from before to after.
func (t toolbox) basis(ctx context.Context, before, after skill.Skill, ops []operation, cites []int64) (basis ledger.Basis, err error) {
	if t.opts.Screen != nil {
		basis, err = t.opts.Screen(Lesson{
			Text: newLines(before.Body, after.Body), Aside: newLines(before.Description, after.Description) + supportText(ops),
			Removed: newLines(after.Body, before.Body), Retires: ops[0].Action == "delete", Changes: before.ID, Cites: cites,
		})
	}
	basis.By, basis.Source = journal.ByAgent, t.opts.Conversation
	basis.Untrusted = tool.AddSources(basis.Untrusted, agent.Untrusted(ctx)...)
	return basis, err
}

// supportText is what operations write into support files.
func supportText(ops []operation) (all string) {
	for _, op := range ops {
		if op.file() == skill.FileName {
			continue
		}
		written := *cmp.Or(op.FileContent, op.NewString, &op.Content)
		if ext := path.Ext(op.FilePath); ext == ".sh" || ext == ".bash" {
			written = "```sh\n" + written + "\n```"
		}
		all += "\n# " + op.FilePath + "\n" + written
	}
	return all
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

// isQuarantined tells the skills that must not get a clean record by being written again.
func (t toolbox) isQuarantined(s skill.Skill) bool {
	records, err := t.book.Judge(s)
	return err == nil && records[0].Tier == trust.Quarantined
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
