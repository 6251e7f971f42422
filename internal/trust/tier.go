package trust

import (
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

// bar is what the recent outcomes must reach for a tier.
type bar struct {
	passes      int
	rate, lower float64
}

func recommendedBar() bar { return bar{passes: 3, rate: 0.75, lower: 0.40} }
func coreBar() bar        { return bar{passes: 10, lower: 0.70} }

// quarantineUpper is the rate that a skill must surely be below to be quarantined for it.
const quarantineUpper = 0.50

func (b bar) metBy(t Tally) bool {
	lower, _ := t.Bounds()
	return t.Passes >= b.passes && t.Rate() >= b.rate && lower >= b.lower
}

// passesNeeded is how many passes in a row would surely meet the bar.
func (b bar) passesNeeded(t Tally) (more int) {
	for ; !b.metBy(t); more++ {
		if t.Passes++; t.Total() > Window {
			t.Fails-- // a fail may leave the window later than this, so the count is a least one
		}
	}
	return more
}

func (c *court) decide() {
	s := &c.standing
	if s.Reason, s.Next = c.quarantine(); s.Reason != "" {
		s.Tier = Quarantined
		return
	}
	lift, record := s.Trials.Finding == Lift, describe(s.Recent)
	earned := recommendedBar().metBy(s.Recent) || lift
	switch {
	case earned && c.held != nil && !s.Approved:
		s.Tier, s.Reason = Experimental, fmt.Sprintf("%s, but the auditor holds its promotion: %s", record, joinReasons(c.held))
	case lift && coreBar().metBy(s.Recent) && c.held == nil:
		s.Tier, s.Reason = Core, fmt.Sprintf("%s, and %s", record, s.Trials)
	case lift:
		s.Tier, s.Reason = Recommended, s.Trials.String()
	case earned:
		s.Tier, s.Reason = Recommended, record
	case s.Approved:
		s.Tier, s.Reason = Recommended, "you approved it"
	default:
		s.Tier, s.Reason = Experimental, record
	}
	s.Next = c.nextStep()
	s.AskApproval = s.Tier == Experimental && !c.asked && len(s.Blames) == 0 && c.cleanUses() >= cleanUsesToAsk
}

func (c *court) quarantine() (reason, wayOut string) {
	s := &c.standing
	_, upper := c.sincePardon.Bounds()
	const repair = "A repaired version starts again as experimental. Your approval also lifts the quarantine."
	switch {
	case s.Rejected:
		return strings.TrimSuffix("you rejected it: "+c.rejection, ": "), "Only you can lift a rejection, by approving the skill or withdrawing your verdict."
	case len(s.Blames) > 0 && s.Blames[0].Left() <= 0:
		blame, past := s.Blames[0], "has never worked"
		if blame.UsedToWork {
			past = "used to work"
		}
		return fmt.Sprintf("line %d (`%s`) %s, and was wrong in %d conversations running: %s",
				blame.Line, blame.Text, past, len(blame.Conversations), blame.Cause()),
			fmt.Sprintf("Mend line %d. %s", blame.Line, repair)
	case c.harm:
		return s.Trials.String(), repair
	case upper < quarantineUpper && s.Trials.Finding != Lift:
		return describe(c.sincePardon) + ", so it almost surely fails more often than it works", repair
	}
	return "", ""
}

func (c *court) nextStep() string {
	s := &c.standing
	morePasses := func(b bar) string {
		if n := b.passesNeeded(s.Recent); n > 1 {
			return fmt.Sprintf("%d more passes", n)
		}
		return "1 more pass"
	}
	switch {
	case s.Tier == Core:
		return ""
	case c.held != nil && s.Tier == Experimental:
		return "Change what the auditor objects to, or approve the skill yourself."
	case c.held != nil:
		return "To become core, change what the auditor objects to."
	case s.Tier == Experimental:
		return fmt.Sprintf("To be recommended it needs %s (a check that goes from red to green, or your /good), or lift in trials, or your approval.", morePasses(recommendedBar()))
	}
	var needs []string
	if !coreBar().metBy(s.Recent) {
		needs = append(needs, morePasses(coreBar()))
	}
	if s.Trials.Finding != Lift {
		needs = append(needs, "trials that show it helps ("+s.Trials.String()+")")
	}
	return "To become core it needs " + strings.Join(needs, ", and ") + "."
}

func describe(t Tally) string {
	if t.Total() == 0 {
		return "no check or verdict has counted for this version yet"
	}
	return fmt.Sprintf("it passed %d of its last %s", t.Passes, text.Count(t.Total(), "outcome"))
}

func joinReasons(reasons []string) string { return strings.Join(reasons, "; ") }

// Worse says why a repair does worse than the version before it, or returns "".
func Worse(repair, before Standing, headToHead Comparison) string {
	_, upper := repair.Recent.Bounds()
	switch {
	case headToHead.Finding == Harm:
		return "against the version before it, " + headToHead.String()
	case before.Tier == Quarantined || repair.Rejected:
		return ""
	case repair.Tier == Quarantined && (before.Recent.Fails == 0 || before.Recent.Rate() > repair.Recent.Rate()):
		return repair.Reason
	case before.Recent.Passes > 1 && repair.Recent.Fails > 1 && upper < before.Recent.Rate():
		return fmt.Sprintf("%s, where the version before it passed %d of %d", describe(repair.Recent), before.Recent.Passes, before.Recent.Total())
	}
	return ""
}
