package trust

import (
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/journal"
)

func TestCasesThatAVersionWasFittedToCountOnlyAgainstIt(t *testing.T) {
	at := func(version string) journal.SkillRef { return journal.SkillRef{Name: "s", ID: "s", Version: version} }
	var entries []journal.Entry
	add := func(body journal.Body) {
		entries = append(entries, journal.Entry{Seq: int64(len(entries) + 1), Body: body})
	}
	add(&journal.SkillChange{SkillRef: at("old"), Change: journal.ChangeSeen})
	add(&journal.SkillChange{SkillRef: at("new"), Change: journal.ChangeProposed, Parent: "old", Fitted: []string{"a", "lost"}})
	add(&journal.SkillChange{SkillRef: at("new"), Change: journal.ChangeProposed, Parent: "old", Fitted: []string{"b"}})
	add(&journal.SkillChange{SkillRef: at("later"), Change: journal.ChangeEdited, Parent: "new"})
	for version, passes := range map[string]int{"old": 3, "new": 1, "later": 1} {
		for _, against := range []string{"", "other"} {
			for _, id := range []string{"a", "b", "unseen", "lost"} {
				add(&journal.Pair{SkillRef: at(version), Against: against, Case: id, With: journal.Rollout{Pass: id != "lost"}, Without: journal.Rollout{Pass: id == "lost"}})
			}
		}
		standing := Judge(Subject{SkillRef: at(version)}, entries, time.Now())
		want := Comparison{Pairs: passes + 1, Wins: passes, Losses: 1}
		if got := HeadToHead(standing, "other", entries); got != want || standing.Trials != want || standing.Recent != (Tally{passes, 1}) {
			t.Errorf("%s: %+v against another, %+v against none, outcomes %+v", version, got, standing.Trials, standing.Recent)
		}
	}
}
