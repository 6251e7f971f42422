package ledger

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/trust"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// desk is a ledger in a scratch folder.
type desk struct {
	Ledger
	t *testing.T
}

func newDesk(t *testing.T) desk {
	dir := t.TempDir()
	d := desk{Ledger{Store: must(journal.Open(filepath.Join(dir, "assay.db"))), Library: skill.Open(filepath.Join(dir, "skills"), "")}, t}
	t.Cleanup(func() { _, _ = d.Store.Close(), d.Library.Close() })
	return d
}

func (d desk) create(name string, by journal.Actor) Record {
	_, _, err := d.Create(d.t.Context(), skill.Draft{Name: name, Description: "Do it.", Content: "first"}, nil, Basis{By: by})
	check(err)
	return d.live(name)
}

func (d desk) live(name string) Record { return must(d.Open(must(d.Library.Get(d.t.Context(), name)))) }

func (d desk) text(name string) string { return strings.TrimSpace(d.live(name).Skill.Body) }

func rewrite(content string) Edit {
	return func(r *skill.Revision) error { return r.Edit(skill.Draft{Content: content}) }
}

// trials records enough pairs for a verdict, all won or all lost by the changed version.
func (d desk) trials(change *journal.SkillChange, won bool) {
	for i := range 7 {
		check(d.Store.AppendToHome(&journal.Pair{
			SkillRef: change.SkillRef, Against: change.Parent, Case: fmt.Sprint(i), With: journal.Rollout{Pass: won}, Without: journal.Rollout{Pass: !won},
		}))
	}
}

func TestPinsCover(t *testing.T) {
	s := skill.Skill{Name: "AWS-deploy", ID: "ops/cloud/deploy"}
	for pattern, want := range map[string]bool{
		"aws-deploy": true, "aws-*": true, "ops": true, "ops/cloud": true, "ops/*": true, "ops/cloud/deploy": true, "*": true,
		"aws": false, "op": false, "ops/cloud/deploy/more": false, "[": false,
	} {
		if got := (Pins{pattern}).Cover(s); got != want {
			t.Errorf("%q: got %v", pattern, got)
		}
	}
}

func TestSettleAfterTrials(t *testing.T) {
	for name, c := range map[string]struct {
		owner               journal.Actor
		repair, won, pinned bool
		text, news          string
		waiting             int
	}{
		"a winner lands":          {owner: journal.ByAgent, won: true, text: "second", news: "is now live"},
		"a loser is declined":     {owner: journal.ByAgent, text: "first", news: "Declined"},
		"the user's skill waits":  {owner: journal.ByUser, won: true, text: "first", waiting: 1},
		"a pinned skill waits":    {owner: journal.ByAgent, won: true, pinned: true, text: "first", waiting: 1},
		"a worse repair goes":     {owner: journal.ByAgent, repair: true, text: "first", news: "Rolled back"},
		"a better repair stays":   {owner: journal.ByAgent, repair: true, won: true, text: "second"},
		"a pinned repair is kept": {owner: journal.ByAgent, repair: true, pinned: true, text: "second", news: "still offered"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			s, basis := d.create("ship", c.owner).Skill, Basis{By: journal.ByAgent}
			if c.repair {
				d.trials(must(d.Change(t.Context(), s, rewrite("second"), basis)), c.won)
			} else {
				d.trials(must(d.Propose(s, rewrite("second"), basis)), c.won)
			}
			check(d.Pin(journal.Pin{Pattern: "ship", Removed: !c.pinned}))
			news := strings.Join(must(d.Settle(t.Context(), s)), " ")
			if waiting := len(d.live("ship").Proposals); d.text("ship") != c.text || !strings.Contains(news, c.news) || waiting != c.waiting {
				t.Errorf("it says %q, with %d waiting, after: %s", d.text("ship"), waiting, news)
			}
			if again := must(d.Settle(t.Context(), s)); len(again) > 0 {
				t.Errorf("there is news again: %q", again)
			}
		})
	}
}

func TestAcceptArchivesOnlyWhatTheMergeHolds(t *testing.T) {
	d, user := newDesk(t), Basis{By: journal.ByUser}
	keeper, same, edited := d.create("keeper", journal.ByUser), d.create("same", journal.ByUser), d.create("edited", journal.ByUser)
	check(d.Rule(keeper.Skill, journal.Verdict{Ruling: journal.RuleApprove}))
	must(d.Propose(keeper.Skill, rewrite("merged"), Basis{By: journal.ByCurator, Absorbs: []journal.SkillRef{same.SkillRef, edited.SkillRef}}))
	must(d.Change(t.Context(), edited.Skill, rewrite("newer"), user))

	check(d.Accept(t.Context(), must(d.Proposals(t.Context()))[0], user))
	if d.text("keeper") != "merged" || d.live("keeper").Tier != trust.Recommended || d.text("edited") != "newer" {
		t.Errorf("the keeper is %+v", d.live("keeper"))
	}
	if _, err := d.Library.Get(t.Context(), "same"); err == nil || len(must(d.Proposals(t.Context()))) > 0 {
		t.Error("the absorbed skill or the proposal is still there")
	}
}
