// Package trust turns what the journal holds on a skill into its standing. It
// is pure: the same facts and time always give the same answer, and nothing
// that a skill or a model says is among the facts that raise it.
package trust

import (
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/journal"
)

// Tier is how far a version of a skill is trusted.
type Tier string

// The tiers.
const (
	Quarantined  Tier = "quarantined"
	Experimental Tier = "experimental"
	Recommended  Tier = "recommended"
	Core         Tier = "core"
)

// Trusted reports whether the tier has been earned.
func (t Tier) Trusted() bool { return t == Recommended || t == Core }

// Owner is whose words a skill holds.
type Owner string

// The owners.
const (
	OwnerUser      Owner = "user"
	OwnerInstalled Owner = "installed"
	OwnerBundled   Owner = "bundled"
	OwnerAgent     Owner = "agent"
)

// Subject is the version of a skill that is judged.
type Subject struct {
	journal.SkillRef
	Bundled bool // its files are as Assay shipped them
	Pinned  bool
	Model   string // the main model now

	// LineOf finds a command among this version's, or returns 0. It lets blame follow an unchanged line.
	LineOf func(command string) int
}

// Standing is all that follows from the facts.
type Standing struct {
	journal.SkillRef
	Tier   Tier
	Reason string // why it has that tier
	Next   string // what it would take to move up
	Stale  string // why it is stale, if it is

	Owner        Owner
	Pinned       bool
	ModelCreated bool
	Made         *journal.SkillChange // the change that wrote this version, if Assay made one
	Authors      []string             // the conversations that it was learned from
	Untrusted    []string             // the strangers whose text was read before it, or a version behind it, was written
	Fitted       []string             // the cases that it, or a version before it, was trained or chosen on
	Proposals    []journal.Entry      // open ones, each a *journal.SkillChange
	Limits       []journal.Limitation // a probe may have brought an expiry forward

	Approved, Rejected bool
	Check              string // the user has approved it, to run on every use

	Recent       Tally // the last Window outcomes
	Executions   int
	Repeats      Tally // of the same work; a pass is one that agreed with the first
	LastVerified time.Time
	Trials       Comparison // against no skill
	Blames       []Blame    // those that stand
	Missing      []journal.Missing
	Reviewed     bool // by the auditor

	AskApproval bool // it has been used well often enough to ask the user, who has not been asked
	Announced   Tier // the tier that the user last heard of

	Evidence []Item
}

// Withheld reports whether the skill is kept out of offers and searches.
func (s Standing) Withheld() bool { return s.Tier == Quarantined && !s.Pinned }

// LearnedFrom reports whether a case, or the conversation that it came from, shaped
// this version. Such a case may count against the version, and never for it.
func (s Standing) LearnedFrom(caseID, conversation string) bool {
	return s.wroteIt(conversation) || slices.Contains(s.Fitted, caseID)
}

func (s Standing) wroteIt(conversation string) bool {
	return slices.ContainsFunc(s.Authors, func(author string) bool { return journal.Principal(author) == journal.Principal(conversation) })
}

// Label is the tier as it is stated wherever the skill is offered or loaded.
func (s Standing) Label() string {
	label := string(s.Tier)
	if s.Tier == Experimental {
		label += ", unproven"
	}
	if s.Stale != "" {
		label += ", stale"
	}
	return label
}

// Weight multiplies a skill's relevance. Trust settles near ties, and never lifts a skill that does not fit.
func (s Standing) Weight() float64 {
	weight := 1.0
	switch s.Tier {
	case Core:
		weight = 1.5
	case Recommended:
		weight = 1.25
	case Quarantined:
		weight = 0.5
	}
	if s.Stale != "" {
		weight *= 0.85
	}
	return weight
}

// Item is one piece of evidence, as `assay skills why` shows it.
type Item struct {
	Kind         string    `json:"kind"`    // outcome, verdict, blame, probe or review
	Outcome      string    `json:"outcome"` // pass or fail, or what was decided
	Time         time.Time `json:"time"`
	Conversation string    `json:"conversation"`
	Line         *int      `json:"line"`
	Detail       string    `json:"detail"`
	Discounted   string    `json:"discounted,omitempty"` // why it does not count
}

// Judge derives a standing from the entries of the skill's topic, oldest first.
// Entries dated after now are not known yet.
func Judge(subject Subject, entries []journal.Entry, now time.Time) Standing {
	c := court{Subject: subject, facts: lineage(subject.SkillRef, entries, now), now: now}
	c.standing = Standing{SkillRef: subject.SkillRef, Pinned: subject.Pinned, Announced: Experimental}
	c.traceHistory()
	c.hearUser()
	c.weighBlame()
	c.countOutcomes()
	c.checkFreshness()
	c.decide()
	c.sortEvidence()
	return c.standing
}

// court holds one judgement while it is being made.
type court struct {
	Subject
	facts    []journal.Entry
	now      time.Time
	standing Standing

	pardon      int64 // the latest approval, before which nothing can quarantine
	rejection   string
	asked       bool
	held        []string // the auditor's reasons
	sincePardon Tally
	harm        bool // shown since the pardon
	lifted      map[int64]string
	failedTurns map[int64]bool
}

func (c *court) current(fact journal.SkillFact) bool { return fact.Ref().Version == c.Version }

func (c *court) note(entry journal.Entry, item Item) {
	item.Time, item.Conversation = entry.Time, entry.Conversation
	c.standing.Evidence = append(c.standing.Evidence, item)
}

func passOrFail(pass bool) string {
	if pass {
		return "pass"
	}
	return "fail"
}
