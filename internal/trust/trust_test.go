package trust

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/journal"
)

// life is the record of one skill, written a day at a time.
type life struct {
	entries []journal.Entry
	now     time.Time
	ref     journal.SkillRef
	lines   map[string]int // of the live version
	model   string
}

func newLife() *life {
	l := &life{now: time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC), ref: journal.SkillRef{Name: "ship", ID: "ship", Version: "v1"}, model: "m"}
	l.lines = map[string]int{"ship --all": 7}
	return l.add("", &journal.SkillChange{SkillRef: l.ref, Change: journal.ChangeCreated, By: journal.ByAgent, Source: "author"})
}

func (l *life) add(conversation string, bodies ...journal.Body) *life {
	for _, body := range bodies {
		l.entries = append(l.entries, journal.Entry{Seq: int64(len(l.entries) + 1), Conversation: conversation, Time: l.now, Body: body})
	}
	return l
}

func (l *life) turn() int64 { return int64(len(l.entries) + 1) }

// play takes a word for each event. Each is a conversation of its own, on a day of its own.
func (l *life) play(events string) *life {
	for event := range strings.FieldsSeq(events) {
		l.now = l.now.Add(24 * time.Hour)
		conversation, turn := fmt.Sprint("c", l.turn()), l.turn()
		outcome := func(pass bool, origin journal.Origin) *journal.Outcome {
			return &journal.Outcome{SkillRef: l.ref, Turn: turn, Pass: pass, Origin: origin, Check: "check", Model: l.model}
		}
		line := func(fault journal.Fault) *journal.LineRun {
			return &journal.LineRun{SkillRef: l.ref, Turn: turn, Line: 7, Text: "ship --all", Fault: fault, Subject: "ship"}
		}
		pair := func(with, without bool) *journal.Pair {
			return &journal.Pair{SkillRef: l.ref, Case: conversation, With: journal.Rollout{Pass: with}, Without: journal.Rollout{Pass: without}}
		}
		switch event {
		case "pass", "fail":
			l.add(conversation, outcome(event == "pass", journal.OriginUser))
		case "own-pass", "own-fail":
			l.add(conversation, outcome(event == "own-pass", journal.OriginAgent))
		case "author-pass":
			l.add("author", outcome(true, journal.OriginUser))
		case "good", "bad":
			l.add(conversation, outcome(event == "good", journal.OriginVerdict))
		case "pass+bad":
			l.add(conversation, outcome(true, journal.OriginUser), outcome(false, journal.OriginVerdict))
		case "blame+pass":
			l.add(conversation, line(journal.FaultProgram), outcome(true, journal.OriginUser))
		case "blame":
			l.add(conversation, line(journal.FaultProgram))
		case "works":
			l.add(conversation, line(""))
		case "used", "corrected":
			l.add(conversation, &journal.SkillUse{SkillRef: l.ref, Turn: turn, Done: true, Corrected: event == "corrected"})
		case "win", "loss", "tie", "neither":
			l.add("", pair(event == "win" || event == "tie", event == "loss" || event == "tie"))
		case "found", "lost", "vacuous":
			probe := map[string]*journal.Probe{"found": {Present: []string{"ship"}}, "lost": {Missing: []journal.Missing{{What: "program", Name: "ship"}}}, "vacuous": {}}[event]
			probe.SkillRef, probe.Model = l.ref, l.model
			l.add("", probe)
		case "hold", "praise":
			l.add("", &journal.SkillReview{SkillRef: l.ref, Holds: event == "hold", Reasons: []string{"why"}})
		case "edit", "mend", "hand-edit":
			parent := l.ref.Version
			if l.ref.Version = fmt.Sprint("v", turn); event == "mend" {
				l.lines = nil
			}
			if event != "hand-edit" {
				l.add("", &journal.SkillChange{SkillRef: l.ref, Change: journal.ChangeEdited, By: journal.ByAgent, Parent: parent})
			}
		case "move":
			l.ref.ID = "ops/ship"
		case "month":
			l.now = l.now.Add(Freshness)
		case "new-model":
			l.model += "2"
		default:
			l.add("", &journal.Verdict{SkillRef: l.ref, Ruling: journal.Ruling(event)})
		}
	}
	return l
}

func (l *life) judge() Standing {
	return Judge(Subject{SkillRef: l.ref, Model: l.model, LineOf: func(text string) int { return l.lines[text] }}, l.entries, l.now)
}

func times(n int, event string) string { return strings.Repeat(event+" ", n) }

func TestTiers(t *testing.T) {
	for events, want := range map[string]Tier{
		"":                                    Experimental,
		"pass pass":                           Experimental,
		"pass pass pass":                      Recommended,
		"good good pass":                      Recommended,
		"pass pass pass fail":                 Experimental,
		times(5, "pass") + "fail":             Recommended,
		"pass pass pass+bad":                  Experimental,
		"pass pass blame+pass":                Experimental,
		"pass pass author-pass":               Experimental,
		times(30, "own-pass"):                 Experimental,
		times(30, "used praise"):              Experimental,
		times(30, "found"):                    Experimental,
		times(4, "own-fail"):                  Quarantined,
		"fail fail bad":                       Experimental,
		"fail fail bad fail":                  Quarantined,
		times(30, "pass"):                     Recommended,
		"pass pass pass edit":                 Experimental,
		"pass pass pass hand-edit":            Experimental,
		"pass pass pass move":                 Recommended,
		"pass pass pass hold":                 Experimental,
		"pass pass pass hold approve":         Recommended,
		times(20, "fail") + times(16, "pass"): Recommended,

		"blame":                                Experimental,
		"blame blame":                          Quarantined,
		"works blame blame":                    Experimental,
		"works blame blame blame":              Quarantined,
		"works blame blame works pass blame":   Experimental,
		"blame edit blame":                     Quarantined,
		"blame blame hand-edit":                Quarantined,
		"blame blame mend":                     Experimental,
		"blame blame found":                    Experimental,
		"blame blame approve":                  Recommended,
		"approve blame blame":                  Quarantined,
		times(9, "fail") + "approve fail":      Recommended,
		"approve":                              Recommended,
		"approve hand-edit":                    Experimental,
		"approve withdraw":                     Experimental,
		"pass pass pass reject":                Quarantined,
		"reject mend pass pass pass":           Quarantined,
		"reject move hand-edit":                Experimental, // nothing is left to know it by
		"reject move pass hand-edit":           Quarantined,
		"reject withdraw":                      Experimental,
		times(7, "win"):                        Recommended,
		times(10, "win"):                       Core,
		times(10, "win") + "hold":              Experimental,
		times(10, "tie"):                       Recommended,
		times(13, "tie") + times(7, "loss"):    Quarantined,
		times(7, "win") + times(20, "neither"): Recommended,
	} {
		if got := newLife().play(events).judge(); got.Tier != want || got.Reason == "" || (got.Next == "") != (want == Core) {
			t.Errorf("%s: %s (%s; %s), want %s", events, got.Tier, got.Reason, got.Next, want)
		}
	}
}

func TestRepeatsCountOnceAndMeasureConsistency(t *testing.T) {
	l := newLife()
	for _, pass := range []bool{true, true, false, true, true} {
		l.add(fmt.Sprint("c", l.turn()), &journal.Outcome{SkillRef: l.ref, Turn: l.turn(), Pass: pass, Origin: journal.OriginUser, Check: "x", Folder: "/p"})
	}
	for range 9 {
		l.add("", &journal.Pair{SkillRef: l.ref, Case: "one", With: journal.Rollout{Pass: true}})
	}
	l.add("", &journal.Pair{SkillRef: l.ref, Case: "two", From: "author", With: journal.Rollout{Pass: true}})
	if s := l.judge(); s.Executions != 2 || s.Repeats != (Tally{11, 1}) || s.Trials.Pairs != 1 || s.Tier != Experimental {
		t.Errorf("got %+v", s)
	}
}

func TestStale(t *testing.T) {
	for events, want := range map[string]string{
		"":                     "",
		"month used":           "for 32 days",
		"month vacuous":        "for 32 days",
		"month own-pass":       "for 32 days",
		"month found":          "",
		"month pass":           "",
		"month approve":        "",
		"lost":                 "the program ship",
		"lost found":           "",
		"lost mend":            "",
		"pass new-model":       "the model is now m2",
		"pass new-model found": "",
	} {
		if got := newLife().play(events).judge().Stale; !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: %q, want %q", events, got, want)
		}
	}
}

func TestTheUserIsAskedOnce(t *testing.T) {
	for events, want := range map[string]bool{
		"used used": false, "used used used": true, "used corrected used": false, "used used used asked used": false,
		"used used used blame": false, "used used edit used": false, "used used used approve": false,
	} {
		if got := newLife().play(events).judge().AskApproval; got != want {
			t.Errorf("%s: %v", events, got)
		}
	}
}

func TestOwner(t *testing.T) {
	for events, want := range map[string]Owner{"": OwnerAgent, "edit edit": OwnerAgent, "move": OwnerAgent, "hand-edit": OwnerUser, "hand-edit edit": OwnerUser} {
		if got := newLife().play(events).judge(); got.Owner != want || !got.ModelCreated {
			t.Errorf("%s: %s, model_created %v", events, got.Owner, got.ModelCreated)
		}
	}
}

func TestLaterFactsAreNotKnownYet(t *testing.T) {
	l := newLife().play("pass pass pass")
	then := l.now
	l.play("blame blame").now = then
	if got := l.judge().Tier; got != Recommended {
		t.Errorf("got %s", got)
	}
}

func TestNextStepIsEnough(t *testing.T) {
	for _, events := range []string{"", "fail", "pass fail", "pass pass pass fail fail"} {
		l := newLife().play(events)
		var more int
		if _, err := fmt.Sscanf(l.judge().Next, "To be recommended it needs %d", &more); err != nil {
			t.Fatal(err)
		}
		if l.play(times(more-1, "pass")).judge().Tier != Experimental || l.play("pass").judge().Tier != Recommended {
			t.Errorf("%s: %d more is not the number", events, more)
		}
	}
}

func TestStatistics(t *testing.T) {
	lower, upper := Tally{8, 2}.Bounds()
	for got, want := range map[float64]float64{lower: 0.4902, upper: 0.9433, SignTest(7, 0): 1.0 / 128, SignTest(9, 1): 11.0 / 1024, SignTest(0, 0): 1} {
		if math.Abs(got-want) > 1e-4 {
			t.Errorf("got %f, want %f", got, want)
		}
	}
	for events, want := range map[string]Finding{
		times(6, "win"): Undecided, "loss " + times(8, "win"): Undecided, "loss " + times(9, "win"): Lift, times(7, "loss"): Harm,
	} {
		if got := newLife().play(events).judge().Trials; got.Finding != want || want == Undecided && !strings.Contains(got.String(), "too few cases") {
			t.Errorf("%s: %s", events, got)
		}
	}
}

func TestWithdrawingAnApprovalTakesBackItsPardon(t *testing.T) {
	l := newLife().play("blame blame")
	for _, c := range []struct {
		ruling journal.Ruling
		want   Tier
	}{{journal.RuleApprove, Recommended}, {journal.RuleWithdraw, Quarantined}} {
		l.add("", &journal.Verdict{SkillRef: l.ref, Ruling: c.ruling})
		if got := Judge(Subject{SkillRef: l.ref}, l.entries, l.now).Tier; got != c.want {
			t.Errorf("after %s it is %s", c.ruling, got)
		}
	}
}
