package curate

import (
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/trust"
)

func TestEvolvingIsSuggestedForAMuchUsedSkillThatFails(t *testing.T) {
	for _, c := range []struct {
		loads, unusedDays, passes, fails int
		want                             bool
	}{{10, 1, 3, 2, true}, {9, 1, 3, 2, false}, {10, 1, 0, 4, false}, {10, 1, 6, 2, false}, {10, 40, 3, 2, false}} {
		s := named("deploy", "", "")
		s.Loads, s.LastLoad, s.Recent = c.loads, ago(c.unusedDays), trust.Tally{Passes: c.passes, Fails: c.fails}
		if advice := Decide([]Skill{s}, daily(300, 0))[0].Evolve; strings.Contains(advice, "assay skills evolve deploy") != c.want {
			t.Errorf("%+v: %q", c, advice)
		}
	}
}
