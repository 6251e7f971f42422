package checkup

import (
	"fmt"
	"slices"

	"github.com/assay-agent/assay/internal/learn/curate"
	"github.com/assay-agent/assay/internal/trust"
)

// knowsUse is false where nothing could have recorded a load.
func (s *Subject) knowsUse() bool {
	return len(s.Skills) > 0 && (s.History.Messages > 0 || slices.ContainsFunc(s.Skills, func(k curate.Skill) bool { return k.Loads > 0 }))
}

// shipped skills are as their agent came with them. Their text is not the user's to answer for.
func shipped(k curate.Skill) bool { return k.Owner == trust.OwnerBundled }

// disuse sorts the skills that earn little. Each is in one finding at most.
func (s *Subject) disuse(judged curate.Report) []Finding {
	if !s.knowsUse() {
		return nil
	}
	var retire, never, barely, stock []Item
	for i, d := range judged.Skills {
		k := s.Skills[i]
		item := Item{Subject: k.Ref, Path: k.Path, Command: s.archive(k), Detail: "never loaded in " + Count(d.AgeDays, "day") + " of use"}
		if k.Loads > 0 {
			item.Detail = fmt.Sprintf("loaded %s, and not in the last %s of use", Count(k.Loads, "time"), Count(d.UnusedDays, "day"))
		} else if d.AgeDays == 0 {
			item.Detail = "never loaded, but new"
		}
		switch {
		case k.Pinned, len(k.NeededBy) > 0:
		case shipped(k):
			if s.Kind == Hermes && k.Loads == 0 && k.RunsHere() { // Assay lists none, so there they cost nothing
				stock = append(stock, Item{Subject: k.Ref, Path: k.Path})
			}
		case d.State == curate.Spared:
		case d.State == curate.Candidate, d.State == curate.Review:
			retire = append(retire, item)
		case k.Loads == 0:
			never = append(never, item)
		case k.Loads <= 2 && d.State == curate.Idle:
			barely = append(barely, item)
		}
	}
	aside := s.Kind.oneOf("`assay curator restore` brings one back.", "`hermes curator restore` brings one back.", "")
	return []Finding{{
		Check: "retire", Level: Low, Items: retire, Brief: true,
		Title:  Count(len(retire), "skill") + " could retire: long unused, by the curator's rules",
		Remedy: "Archive those that you do not miss. " + aside,
	}, {
		Check: "never_loaded", Level: Low, Items: never, Brief: true,
		Title:  fmt.Sprintf("%s %s never been loaded", Count(len(never), "skill"), agree(len(never), "has", "have")),
		Remedy: "It is too soon to be sure. Make each description say when to use the skill, or archive it.",
	}, {
		Check: "barely_used", Level: Low, Items: barely, Brief: true,
		Title:  fmt.Sprintf("%s %s barely used: once or twice, and not lately", Count(len(barely), "skill"), agree(len(barely), "is", "are")),
		Remedy: "Archive those that were for one occasion. " + aside,
	}, {
		Check: "unused_bundled", Level: Low, Items: stock, Brief: true, Command: Command(s.Program, "skills", "config"),
		Title:  fmt.Sprintf("%s that came with Hermes %s never been loaded", Count(len(stock), "skill"), agree(len(stock), "has", "have")),
		Remedy: "Every request lists them. Turn off those that you will not need.",
	}}
}

func (s *Subject) twins(judged curate.Report) []Finding {
	byID := map[string]curate.Skill{}
	for _, k := range s.Skills {
		byID[k.ID] = k
	}
	var copies, conflicts []Item
	for _, d := range judged.Duplicates {
		if k, kept := byID[d.ID], byID[d.Of]; !shipped(k) && slices.Equal(k.Platforms, kept.Platforms) && d.SamePurpose {
			copies = append(copies, Item{Subject: k.Ref, Path: k.Path, Command: Command("diff", kept.Path, k.Path), Detail: "much the same as " + kept.Ref})
		}
	}
	for _, c := range judged.Conflicts {
		if first, second := byID[c.IDs[0]], byID[c.IDs[1]]; !shipped(first) || !shipped(second) {
			conflicts = append(conflicts, Item{
				Subject: first.Ref + " vs " + second.Ref, Path: second.Path, Detail: c.Reason, Command: Command("diff", first.Path, second.Path),
			})
		}
	}
	return []Finding{{
		Check: "conflicts", Level: Low, Items: conflicts,
		Title:  fmt.Sprintf("%s of skills %s", Count(len(conflicts), "pair"), agree(len(conflicts), "conflicts", "conflict")),
		Remedy: "The model may follow either. Compare them, then keep one or give each a name and purpose of its own.",
	}, {
		Check: "duplicates", Level: Low, Items: copies,
		Title:  Count(len(copies), "skill") + agree(len(copies), " may duplicate another", " may duplicate others"),
		Remedy: "Compare them. If they are for one job, move what the copy adds into the other, and remove it.",
	}}
}
