package trust

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/journal"
)

// Window is how many of the latest outcomes decide a tier.
const Window = 20

// cleanUsesToAsk is how often a skill is used with no blame or correction before the user is asked to approve it.
const cleanUsesToAsk = 3

// A turn has one outcome: that of the highest rank.
const (
	rankPassedCheck = iota
	rankFailedCheck
	rankBlame
	rankVerdict
)

// outcome is a pass or a fail that may count.
type outcome struct {
	entry journal.Entry
	item  Item
	pass  bool
	turn  int64  // 0 for a trial
	rank  int    // within the turn
	same  string // shared by repeats of one piece of work
}

func (c *court) countOutcomes() {
	s := &c.standing
	all := c.outcomes()
	decisive := map[int64]*outcome{}
	for _, o := range all {
		if best := decisive[o.turn]; o.item.Discounted == "" && (best == nil || o.rank >= best.rank) {
			decisive[o.turn] = o
		}
	}
	var counted []*outcome
	first := map[string]bool{}
	c.failedTurns = map[int64]bool{}
	for _, o := range all {
		switch earlier, repeat := first[o.same]; {
		case o.item.Discounted != "":
		case o.turn != 0 && decisive[o.turn] != o:
			o.item.Discounted = "a turn has one outcome"
		case repeat:
			o.item.Discounted = "it repeats earlier work"
			s.Repeats.add(o.pass == earlier)
		default:
			if counted = append(counted, o); o.same != "" {
				first[o.same] = o.pass
			}
		}
		c.failedTurns[o.turn] = decisive[o.turn] != nil && !decisive[o.turn].pass
		o.item.Outcome = passOrFail(o.pass)
		c.note(o.entry, o.item)
	}
	s.Executions = len(counted)
	for _, o := range counted[max(0, len(counted)-Window):] {
		if s.Recent.add(o.pass); o.entry.Seq > c.pardon {
			c.sincePardon.add(o.pass)
		}
	}
	s.Trials = c.compare("", 0)
	c.harm = c.compare("", c.pardon).Finding == Harm
}

func (c *court) outcomes() []*outcome {
	var all []*outcome
	for _, entry := range c.facts {
		var o *outcome
		from, caseID := entry.Conversation, ""
		switch fact := entry.Body.(type) {
		case *journal.Outcome:
			if c.current(fact) {
				o = liveOutcome(entry, fact)
			}
		case *journal.LineRun:
			if line := c.lineHere(fact); fact.Fault != "" && line > 0 {
				detail := fmt.Sprintf("`%s`: %s", fact.Text, cmp.Or(fact.Error, string(fact.Fault)))
				o = &outcome{turn: fact.Turn, rank: rankBlame, item: Item{Kind: "blame", Line: &line, Detail: detail, Discounted: c.lifted[entry.Seq]}}
			}
		case *journal.Pair:
			if c.current(fact) {
				detail := fmt.Sprintf("trial of %q; the other side was a %s", fact.Title, passOrFail(fact.Without.Pass))
				o = &outcome{pass: fact.With.Pass, same: "case " + fact.Case, item: Item{Kind: "outcome", Detail: detail}}
				from, caseID = fact.From, fact.Case
			}
		}
		if o == nil {
			continue
		}
		if o.entry = entry; o.pass && c.standing.LearnedFrom(caseID, from) {
			o.item.Discounted = "the skill was learned from that work"
		}
		all = append(all, o)
	}
	return all
}

func liveOutcome(entry journal.Entry, fact *journal.Outcome) *outcome {
	o := &outcome{pass: fact.Pass, turn: fact.Turn, rank: rankPassedCheck}
	if fact.Origin == journal.OriginVerdict {
		o.rank, o.item = rankVerdict, Item{Kind: "verdict", Detail: "you said /bad"}
		if fact.Pass {
			o.item.Detail = "you said /good"
		}
		return o
	}
	o.item = Item{Kind: "outcome", Detail: fmt.Sprintf("%s check `%s`", fact.Origin, fact.Check)}
	o.same = fact.Work() + " " + entry.Time.In(time.UTC).Format(time.DateOnly)
	if !fact.Pass {
		o.rank = rankFailedCheck
	} else if fact.Origin == journal.OriginAgent {
		o.item.Discounted = "a model wrote that check"
	}
	return o
}

// compare takes the first pair of each case since an entry, against another version or none.
func (c *court) compare(against string, since int64) Comparison {
	var comparison Comparison
	seen := map[string]bool{}
	for _, entry := range c.facts {
		pair, ok := entry.Body.(*journal.Pair)
		if !ok || !c.current(pair) || pair.Against != against || entry.Seq <= since || seen[pair.Case] {
			continue
		}
		seen[pair.Case] = true
		if !pair.With.Pass || !c.standing.LearnedFrom(pair.Case, pair.From) {
			comparison.Add(pair.With.Pass, pair.Without.Pass)
		}
	}
	return comparison
}

// HeadToHead compares a version with another by the trials between the two.
func HeadToHead(standing Standing, against string, entries []journal.Entry) Comparison {
	c := court{Subject: Subject{SkillRef: standing.SkillRef}, standing: standing, facts: entries}
	return c.compare(against, 0)
}

// cleanUses counts the finished turns that used this version with no fail and no correction.
func (c *court) cleanUses() (count int) {
	clean := map[int64]bool{}
	for _, entry := range c.facts {
		if use, ok := entry.Body.(*journal.SkillUse); ok && c.current(use) && !c.standing.wroteIt(entry.Conversation) {
			clean[use.Turn] = use.Done && !use.Corrected && len(use.Failed) == 0 && !c.failedTurns[use.Turn]
		}
	}
	for _, is := range clean {
		if is {
			count++
		}
	}
	return count
}

func (c *court) sortEvidence() {
	slices.SortStableFunc(c.standing.Evidence, func(a, b Item) int { return a.Time.Compare(b.Time) })
}
