package learn

import (
	"cmp"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/skill/lines"
	"github.com/assay-agent/assay/internal/tool/skills"
	"github.com/assay-agent/assay/internal/trust/evidence"
)

const maxCites = 20

// Screen holds a lesson against the entries that it was drawn from, and returns
// the grounds on which it may be saved. Its errors are for the model to read.
func Screen(entries []journal.Entry, lesson skills.Lesson, now time.Time) (ledger.Basis, error) {
	t := newTestimony(entries)
	cites, err := t.resolve(lesson.Cites)
	if err != nil {
		return ledger.Basis{}, err
	}
	if len(cites) == 0 {
		cites = t.infer(lesson)
	}
	if err := cmp.Or(t.fromOutage(lesson, cites), t.neverWorked(lesson.Text), t.neverWorked(lesson.Aside), t.unproven(lesson, cites)); err != nil {
		return ledger.Basis{}, err
	}
	slices.Sort(cites)
	cites = slices.Compact(cites)
	return ledger.Basis{Cites: cites[max(0, len(cites)-maxCites):], Limits: t.limits(lesson.Text, now)}, nil
}

// following returns the record's runs of each line of a text.
func (t testimony) following(body string) map[string][]evidence.Run {
	return evidence.Following(evidence.Skill{Lines: lines.Of(skill.Skill{Body: body})}, t.runs)
}

func commandsIn(body string) []lines.Line {
	return slices.DeleteFunc(lines.Of(skill.Skill{Body: body}), func(l lines.Line) bool {
		return len(l.Commands) == 0 || l.Form == lines.Inline && len(l.Commands[0].Words) < 2 // a name
	})
}
