package curate

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/assay-agent/assay/internal/skill"
)

func corpus(tb testing.TB) []Skill {
	root := os.Getenv("ASSAY_CORPUS")
	if root == "" {
		tb.Skip("set ASSAY_CORPUS to the folder of public skills")
	}
	library := skill.Open(filepath.Join(root, "skills"), "")
	defer library.Close()
	all, err := library.List(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	skills := make([]Skill, len(all))
	for i, s := range all {
		if skills[i].Skill, err = s.Whole(); err != nil {
			tb.Fatal(err)
		}
	}
	return skills
}

// TestCorpus lists, with -v, what the rules find among the public skills.
func TestCorpus(t *testing.T) {
	skills := corpus(t)
	skills = append(skills, skills[0])
	skills[len(skills)-1].ID = "planted"
	report, merges, planted := Judge(skills, Calendar{}), 0, false
	for _, d := range report.Duplicates {
		merges, planted = merges+count(d.Merge), planted || d.ID == "planted"
		t.Log("duplicate", d)
	}
	for _, c := range report.Conflicts {
		t.Log("conflict", c)
	}
	t.Logf("%d duplicates, %d to merge, %d conflicts", len(report.Duplicates), merges, len(report.Conflicts))
	if !planted {
		t.Error("a copy of a skill was not found")
	}
}

// BenchmarkJudge repeats the corpus to reach each size.
func BenchmarkJudge(b *testing.B) {
	all := corpus(b)
	for _, size := range []int{272, 2720, 27200} {
		skills := make([]Skill, size)
		for i := range skills {
			skills[i] = all[i%len(all)]
			skills[i].ID = fmt.Sprint(i/len(all), "/", skills[i].ID)
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				Judge(skills, Calendar{})
			}
		})
	}
}
