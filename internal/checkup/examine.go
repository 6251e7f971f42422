package checkup

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/learn/curate"
)

// Examine makes every check. Its only error is that of the context.
func (s *Subject) Examine(ctx context.Context, now time.Time) (Result, error) {
	calendar := curate.NewCalendar(s.Uses, now)
	s.History.DaysOfUse = calendar.Days()

	// The three slow parts share nothing that they change.
	var judged curate.Report
	var read []Finding
	var group sync.WaitGroup
	group.Go(func() { judged = curate.Judge(s.Skills, calendar) })
	group.Go(func() { read = s.readSkills(ctx) })
	secrets := s.secrets(ctx)
	group.Wait()
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}

	findings := slices.Concat(secrets, s.failing(), s.lostRules(), s.jobs(), s.unread(), read, s.disuse(judged), s.twins(judged), s.heavyPrefix())
	findings = slices.DeleteFunc(findings, func(f Finding) bool { return len(f.Items) == 0 })
	slices.SortStableFunc(findings, func(a, b Finding) int { return a.Level.rank() - b.Level.rank() })
	result := Result{
		Target: s.Target, Findings: findings, History: s.History, Skills: s.uses(), Histogram: []Bar{},
		Prefixes: append([]Prefix{}, s.Prefixes...), Notes: append([]string{}, s.Notes...),
	}
	if s.knowsUse() {
		for _, bar := range judged.Histogram {
			result.Histogram = append(result.Histogram, Bar(bar))
		}
	}
	result.Counts.add(findings)
	result.mask(s.Keys.Text)
	return result, nil
}

func (s *Subject) uses() []SkillUse {
	uses := make([]SkillUse, len(s.Skills))
	for i, k := range s.Skills {
		uses[i] = SkillUse{Name: k.Name, Path: k.Path, Owner: string(k.Owner), Loads: k.Loads, LastLoad: k.LastLoad}
	}
	slices.SortStableFunc(uses, func(a, b SkillUse) int { return cmp.Compare(b.Loads, a.Loads) })
	return uses
}

func (s *Subject) unread() []Finding {
	return []Finding{{
		Check: "unread", Level: Medium, Items: s.Unread,
		Title:  Count(len(s.Unread), "part") + " could not be read, so this report may miss something",
		Remedy: "Mend each, or restore it from a backup, and check again. All the rest was read.",
	}}
}
