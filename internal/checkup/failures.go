package checkup

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/probe"
	"github.com/assay-agent/assay/internal/trust"
)

// failing reports the lines of skills that were run as written and proved wrong.
func (s *Subject) failing() []Finding {
	type failure struct {
		Item
		blame trust.Blame
	}
	var failures []failure
	for _, k := range s.Skills {
		blames := slices.DeleteFunc(slices.Clone(s.Blames[k.ID]), s.mended)
		if len(blames) == 0 {
			continue
		}
		worst := blames[0]
		detail := fmt.Sprintf("line %d failed in %s: %s", worst.Line, Count(len(worst.Conversations), "conversation"), worst.Cause())
		if len(blames) > 1 {
			var others []string
			for _, b := range blames[1:] {
				others = append(others, fmt.Sprint(b.Line))
			}
			detail += fmt.Sprintf("; so did %s %s", agree(len(others), "line", "lines"), some(others, 10))
		}
		failures = append(failures, failure{Item{Subject: k.Ref, Detail: detail, Quote: worst.Text, Path: k.Path, Line: worst.Line, Command: edit(k.Path, worst.Line)}, worst})
	}
	slices.SortStableFunc(failures, func(a, b failure) int { return len(b.blame.Conversations) - len(a.blame.Conversations) })
	var often, once []Item
	for _, f := range failures {
		if f.blame.Left() <= 0 {
			often = append(often, f.Item)
		} else {
			once = append(once, f.Item)
		}
	}
	const mend = "Mend the line, or install what it needs."
	return []Finding{{
		Check: "failing_skills", Level: High, Items: often,
		Title:  fmt.Sprintf("%s %s failing on %s own commands", Count(len(often), "skill"), agree(len(often), "keeps", "keep"), agree(len(often), "its", "their")),
		Remedy: mend + s.Kind.oneOf(" A mended skill leaves quarantine.", " Until then Hermes offers such a skill like any other; Assay would quarantine it.", ""),
	}, {
		Check: "failed_lines", Level: Medium, Items: once, Remedy: mend,
		Title: fmt.Sprintf("%s %s a line that failed when it last ran", Count(len(once), "skill"), agree(len(once), "has", "have")),
	}}
}

// mended reports whether what a line lacked is now on the machine.
func (s *Subject) mended(b trust.Blame) bool {
	what := map[journal.Fault]string{journal.FaultProgram: probe.Program, journal.FaultPath: probe.Path}[b.Fault]
	return what != "" && b.Subject != "" && s.Machine.Look(probe.Need{What: what, Name: b.Subject}, "") == probe.Present
}

// keepsFailing is how many runs in a row must fail before it is no accident.
const keepsFailing = 3

func (s *Subject) jobs() []Finding {
	var often, lately []Item
	slices.SortStableFunc(s.Jobs, func(a, b Job) int { return b.Failures - a.Failures })
	for _, job := range s.Jobs {
		item := Item{Subject: cmp.Or(job.Name, job.ID), Quote: job.Error, Detail: "its last run failed"}
		if job.Failures > 1 {
			item.Detail = fmt.Sprintf("its last %d runs failed", job.Failures)
		}
		if !job.LastRun.IsZero() {
			item.Detail += ", up to " + Date(job.LastRun)
		}
		if job.Failures >= keepsFailing {
			item.Command = s.own("cron pause", job.ID)
			often = append(often, item)
		} else {
			item.Command = s.own(s.Kind.oneOf("cron show", "cron run", ""), job.ID)
			lately = append(lately, item)
		}
	}
	return []Finding{{
		Check: "failing_jobs", Level: High, Items: often,
		Title:  fmt.Sprintf("%s %s failing", Count(len(often), "cron job"), agree(len(often), "keeps", "keep")),
		Remedy: "Pause each until its cause is mended.",
	}, {
		Check: "failed_jobs", Level: Low, Items: lately,
		Title:  Count(len(lately), "cron job") + " failed lately",
		Remedy: "It may pass by itself." + s.Kind.oneOf("", " Run the job again to see.", ""),
	}}
}
