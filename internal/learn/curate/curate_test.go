package curate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/trust"
)

func ago(days int) time.Time {
	return time.Date(2030, 6, 1, 12, 0, 0, 0, time.UTC).AddDate(0, 0, -days)
}

// daily is a calendar with use on each day in a range of days ago.
func daily(from, to int) Calendar {
	var uses []time.Time
	for day := from; day >= to; day-- {
		uses = append(uses, ago(day), ago(day).Add(-time.Hour))
	}
	return NewCalendar(uses, ago(0))
}

func named(name, description, body string) Skill {
	return Skill{Skill: skill.Skill{Name: name, ID: name, Description: description, Body: body, BodyLine: 1}, Owner: trust.OwnerAgent, Born: ago(200)}
}

func TestRulesOfUse(t *testing.T) {
	const agent, user = trust.OwnerAgent, trust.OwnerUser
	for name, c := range map[string]struct {
		skill Skill
		want  string
	}{
		"just made":             {Skill{Owner: agent, Born: ago(29)}, "new keep"},
		"unused in its grace":   {Skill{Owner: agent, Born: ago(59)}, "idle keep"},
		"loaded 29 days ago":    {Skill{Owner: agent, Born: ago(200), Loads: 5, LastLoad: ago(29)}, "active keep"},
		"loaded 30 days ago":    {Skill{Owner: agent, Born: ago(200), Loads: 5, LastLoad: ago(30)}, "idle keep"},
		"never loaded in 60":    {Skill{Owner: agent, Born: ago(60)}, "candidate keep"},
		"loaded 89 days ago":    {Skill{Owner: agent, Born: ago(200), Loads: 2, LastLoad: ago(89)}, "candidate keep"},
		"loaded 90 days ago":    {Skill{Owner: agent, Born: ago(200), Loads: 2, LastLoad: ago(90)}, "candidate archive"},
		"the user's":            {Skill{Owner: user, Born: ago(200), Loads: 2, LastLoad: ago(90)}, "candidate suggest"},
		"installed":             {Skill{Owner: trust.OwnerInstalled, Born: ago(90)}, "review suggest"},
		"one load, untouched":   {Skill{Owner: user, Born: ago(90), Loads: 1, LastLoad: ago(40)}, "review keep"},
		"one load, edited":      {Skill{Owner: user, Born: ago(90), Touched: ago(89), Loads: 1, LastLoad: ago(40)}, "idle keep"},
		"restored":              {Skill{Owner: agent, Born: ago(200), Revived: ago(3)}, "active keep"},
		"pinned":                {Skill{Owner: agent, Born: ago(200), Pinned: true}, "spared keep"},
		"bundled":               {Skill{Owner: trust.OwnerBundled, Born: ago(200)}, "spared keep"},
		"in another's folder":   {Skill{Owner: user, Born: ago(200), ReadOnly: true}, "spared keep"},
		"needed by a timed job": {Skill{Owner: agent, Born: ago(200), NeededBy: []string{"the job backup"}}, "spared keep"},
	} {
		d := Decide([]Skill{c.skill}, daily(300, 0))[0]
		if got := fmt.Sprint(d.State, " ", d.Action); got != c.want || d.Reason == "" {
			t.Errorf("%s: %s (%s), want %s", name, got, d.Reason, c.want)
		}
	}
}

func TestOnlyDaysOfUseCount(t *testing.T) {
	for name, c := range map[string]struct {
		calendar Calendar
		want     int
	}{
		"no record":               {NewCalendar(nil, ago(0)), 0},
		"a short record":          {daily(9, 0), 10},
		"a long holiday":          {daily(300, 190), 10},
		"ahead, with no record":   {NewCalendar(nil, ago(0)).Ahead(ago(-100)), 100},
		"ahead, after a holiday":  {daily(300, 190).Ahead(ago(-100)), 300},
		"what is yet to be known": {daily(4, -50), 5},
	} {
		if got := c.calendar.Since(ago(200)); got != c.want {
			t.Errorf("%s: %d days, want %d", name, got, c.want)
		}
	}
}

func TestDue(t *testing.T) {
	hour := func(n int) time.Time { return ago(0).Add(time.Duration(n) * time.Hour) }
	for name, c := range map[string]struct {
		uses []time.Time
		now  time.Time
		want bool
	}{
		"within the week":          {[]time.Time{hour(1)}, hour(167), false},
		"idle":                     {[]time.Time{hour(166)}, hour(168), true},
		"at work since before":     {[]time.Time{hour(1), hour(167), hour(168), hour(169)}, hour(170), false},
		"just back from the night": {[]time.Time{hour(160), hour(170)}, hour(170), true},
	} {
		if got := Due(hour(0), c.uses, c.now); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestSuitesAndNeeds(t *testing.T) {
	var skills []Skill
	for name := range strings.FieldsSeq("lark-mail lark-doc lark-chat old-a old-b old-c create-a create-b create-c sign-build pdf git self-made") {
		s := named(name, "", "See self-made.")
		if s.Body = map[string]string{"lark-mail": "First follow `sign-build`, and the pdf skill. Run `git`.", "self-made": s.Body}[name]; name == "lark-mail" || name == "create-a" {
			s.Loads, s.LastLoad = 1, ago(1)
		}
		skills = append(skills, s)
	}
	var spared []string
	for _, d := range Decide(skills, daily(300, 0)) {
		if d.State == Spared {
			spared = append(spared, d.Name)
		}
	}
	if want := []string{"lark-doc", "lark-chat", "sign-build", "pdf"}; !slices.Equal(spared, want) {
		t.Errorf("spared %v, want %v", spared, want)
	}
}

func TestUseIsCounted(t *testing.T) {
	skills := []Skill{{}, {Offers: 3}, {Loads: 1}, {Loads: 2}, {Loads: 4}, {Loads: 5}, {Loads: 49}, {Loads: 50}}
	report := Judge(skills, Calendar{})
	if got := fmt.Sprint(report.Histogram); got != "[{0 2} {1 1} {2-4 2} {5-9 1} {10-49 1} {50+ 1}]" {
		t.Error(got)
	}
	if d := report.Skills; d[0].Reception != NeverOffered || d[1].Reception != PassedOver || d[2].Reception != Loaded {
		t.Errorf("%+v", d[:3])
	}
}

func TestDuplicatesAndConflicts(t *testing.T) {
	const steps = "1. Build the pages with hugo.\n2. Copy them with rsync to the %s server.\n3. Purge the cache, and open the front page."
	site := func(name, server string) Skill {
		return named(name, "Publish the website to the web server.", fmt.Sprintf(steps, server))
	}
	with := func(s Skill, change func(*Skill)) Skill { change(&s); return s }
	a, b := site("publish-site", "web"), site("publish-website", "main")
	for name, c := range map[string]struct {
		skills []Skill
		want   string
	}{
		"the used one stays": {[]Skill{a, with(b, func(s *Skill) { s.Loads = 1 })}, "publish-site of publish-website true;"},
		"pinned":             {[]Skill{a, with(b, func(s *Skill) { s.Pinned = true })}, "publish-site of publish-website false;"},
		"quarantined":        {[]Skill{with(a, func(s *Skill) { s.Tier = trust.Quarantined }), b}, "publish-site of publish-website false;"},
		"siblings":           {[]Skill{site("publish-staging", "staging"), site("publish-prod", "prod")}, ""},
		"unrelated":          {[]Skill{a, named("brew-tea", "Make tea.", "Boil water.")}, ""},
		"one name":           {[]Skill{a, with(named(a.Name, "Print a book.", "Fold."), func(s *Skill) { s.ID = "x" })}, "they have one name, and say different things;"},
		"one purpose":        {[]Skill{a, with(b, func(s *Skill) { s.Name, s.Body = "publish-web", "Drag it into FTP." })}, "they claim the same purpose, with different steps;"},
		"opposite orders": {
			[]Skill{with(a, func(s *Skill) { s.Body += "\nNever run `git push --force`." }), with(b, func(s *Skill) { s.Body += "\n4. Run `git push --force origin`." })},
			"publish-site forbids `git push --force`, which line 4 of publish-website runs;",
		},
	} {
		report, got := Judge(c.skills, Calendar{}), ""
		for _, d := range report.Duplicates {
			got += fmt.Sprintf("%s of %s %t;", d.ID, d.Of, d.Merge)
		}
		for _, conflict := range report.Conflicts {
			got += conflict.Reason + ";"
		}
		if got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestRubric(t *testing.T) {
	good := named("ship", "Publish the website. Use when asked to release it.", "1. Run `make ship`.\n2. Check the front page.")
	bad := named("Ship It", "Ships.", strings.Repeat("Go to /home/kim.\n", 501))
	if score := Rubric(good.Skill); score.Points != score.Of {
		t.Errorf("%+v", score)
	}
	if score := Rubric(bad.Skill); score.Points != 0 || len(score.Advice) != score.Of {
		t.Errorf("%+v", score)
	}
}

func TestMergeLosesNothing(t *testing.T) {
	root := t.TempDir()
	files := map[string]string{
		"a/SKILL.md": "---\nname: a\ndescription: First.\nlicense: MIT\n---\nShared.\n\n```sh\none\n\ntwo\n```\n", "a/scripts/go": "a's",
		"b/SKILL.md": "---\nname: b\ndescription: Second.\n---\nShared.\n\n```sh\none\n\n${HERMES_SKILL_DIR}/scripts/go\n```\n", "b/scripts/go": "\x00b's", "b/original.md": "b's own",
	}
	for name, content := range files {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755)
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	library := skill.Open(root, "")
	a, _ := library.Get(t.Context(), "a")
	b, _ := library.Get(t.Context(), "b")
	_, version, err := library.Revise(a, Merge(a, []skill.Skill{b}))
	if err != nil {
		t.Fatal(err)
	}
	merged, _ := library.At(a, version)
	if !strings.HasPrefix(merged.Body, a.Body) || strings.Count(merged.Body, "Shared.") != 1 || !strings.Contains(merged.Body, "Second.") ||
		!strings.Contains(merged.Body, "```sh\none\n\n${HERMES_SKILL_DIR}/merged/b/scripts/go\n```") || !strings.Contains(merged.Body, "merged/b/original-2.md") {
		t.Errorf("the merged text is:\n%s", merged.Body)
	}
	for name, from := range map[string]string{"scripts/go": "a/scripts/go", "merged/b/scripts/go": "b/scripts/go", "merged/b/original.md": "b/original.md", "merged/b/original-2.md": "b/SKILL.md"} {
		data, _ := os.ReadFile(filepath.Join(merged.Dir(), name))
		if info, _ := os.Stat(filepath.Join(merged.Dir(), name)); string(data) != files[from] || info.Mode()&0o100 == 0 {
			t.Errorf("%s holds %q", name, data)
		}
	}
}
