package trust

import (
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
)

// Lineage keeps the entries that are about one skill, among those of its name.
// A skill is followed through edits by its folder, and through moves by its version.
func Lineage(ref journal.SkillRef, entries []journal.Entry) []journal.Entry {
	ids, versions := map[string]bool{ref.ID: true}, map[string]bool{ref.Version: true}
	belongs := func(r journal.SkillRef) bool { return ids[r.ID] || r.Version != "" && versions[r.Version] }
	for known := 0; known != len(ids)+len(versions); {
		known = len(ids) + len(versions)
		for _, entry := range entries {
			if fact, ok := entry.Body.(journal.SkillFact); ok && belongs(fact.Ref()) {
				ids[fact.Ref().ID], versions[fact.Ref().Version] = true, true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry journal.Entry) bool {
		fact, ok := entry.Body.(journal.SkillFact)
		return !ok || !belongs(fact.Ref())
	})
}

func lineage(ref journal.SkillRef, entries []journal.Entry, now time.Time) []journal.Entry {
	return Lineage(ref, slices.DeleteFunc(slices.Clone(entries), func(e journal.Entry) bool { return e.Time.After(now) }))
}

// traceHistory finds who wrote this version, from what, and which proposals wait on it.
func (c *court) traceHistory() {
	s := &c.standing
	made := map[string]*journal.SkillChange{} // by version
	fitted := map[string][]string{}
	adopted := map[string]bool{}
	archived := false
	for _, entry := range c.facts {
		change, ok := entry.Body.(*journal.SkillChange)
		if !ok {
			continue
		}
		switch change.Change {
		case journal.ChangeCreated, journal.ChangeInstalled:
			s.ModelCreated, archived, made[change.Version] = change.By == journal.ByAgent, false, change
		case journal.ChangeSeen:
			s.ModelCreated = s.ModelCreated && !archived // someone has put another skill in its place
		case journal.ChangeArchived, journal.ChangeRestored:
			archived, s.Proposals = change.Change == journal.ChangeArchived, nil
		case journal.ChangeAdopted:
			adopted[change.Version] = true
		case journal.ChangeProposed:
			s.Proposals = append(withoutProposal(s.Proposals, change), entry)
		case journal.ChangeAccepted, journal.ChangeDeclined:
			s.Proposals = withoutProposal(s.Proposals, change)
		}
		fitted[change.Version] = append(fitted[change.Version], change.Fitted...)
		writes := change.Change == journal.ChangeEdited || change.Change == journal.ChangeProposed || change.Change == journal.ChangeSeen
		if writes && change.Version != "" && made[change.Version] == nil {
			made[change.Version] = change
		}
	}
	s.Proposals = slices.DeleteFunc(s.Proposals, func(e journal.Entry) bool { return e.Body.(*journal.SkillChange).Parent != c.Version })
	s.Made = made[c.Version]

	// The nearest change that is not a model's edit says whose skill it is.
	for version := c.Version; made[version] != nil; {
		change := made[version]
		delete(made, version)
		s.Fitted = append(s.Fitted, fitted[version]...)
		if version = change.Parent; change.Source != "" && !slices.Contains(s.Authors, change.Source) {
			s.Authors = append(s.Authors, change.Source)
		}
		s.Limits = append(s.Limits, change.Limits...)
		s.Untrusted = tool.AddSources(change.Untrusted, s.Untrusted...)
		if s.Owner == "" && adopted[change.Version] {
			s.Owner = OwnerAgent
		} else if s.Owner == "" {
			s.Owner = ownerAfter(change)
		}
	}
	switch {
	case c.Bundled:
		s.Owner = OwnerBundled
	case s.Owner == "":
		s.Owner = OwnerUser
	}
}

func ownerAfter(change *journal.SkillChange) Owner {
	switch {
	case change.Bundled:
		return OwnerBundled
	case change.Change == journal.ChangeInstalled:
		return OwnerInstalled
	case change.Change == journal.ChangeCreated && change.By == journal.ByAgent:
		return OwnerAgent
	case change.Change == journal.ChangeSeen, change.By == journal.ByUser:
		return OwnerUser
	}
	return ""
}

func withoutProposal(open []journal.Entry, like *journal.SkillChange) []journal.Entry {
	return slices.DeleteFunc(open, func(e journal.Entry) bool {
		proposal := e.Body.(*journal.SkillChange)
		return proposal.Version == like.Version && proposal.Parent == like.Parent
	})
}

// hearUser reads the user's rulings, and the auditor's review.
func (c *court) hearUser() {
	s := &c.standing
	for _, entry := range c.facts {
		switch fact := entry.Body.(type) {
		case *journal.Verdict:
			c.rule(entry, fact)
		case *journal.Announcement:
			if c.current(fact) {
				s.Announced = Tier(fact.Tier)
			}
		case *journal.SkillReview:
			if !c.current(fact) {
				continue
			}
			item := Item{Kind: "review", Outcome: "no objection", Detail: joinReasons(fact.Reasons)}
			if s.Reviewed, c.held = true, nil; fact.Holds {
				item.Outcome, c.held = "hold", append([]string{}, fact.Reasons...)
			}
			c.note(entry, item)
		}
	}
}

func (c *court) rule(entry journal.Entry, verdict *journal.Verdict) {
	s := &c.standing
	item := Item{Kind: "verdict", Outcome: string(verdict.Ruling), Detail: verdict.Reason}
	switch verdict.Ruling {
	case journal.RuleAsked:
		c.asked = true
		return
	case journal.RuleCheck:
		s.Check = verdict.Check
		return
	case journal.RuleApprove, journal.RuleKept:
		if verdict.Ruling == journal.RuleApprove {
			s.Rejected, c.pardon = false, entry.Seq
		}
		if !c.current(verdict) {
			item.Discounted = "it was for another version"
			break
		}
		s.Approved = true
	case journal.RuleReject:
		s.Approved, s.Rejected, c.rejection = false, true, verdict.Reason
	case journal.RuleWithdraw:
		if s.Approved {
			c.pardon = 0 // what the approval set aside counts again
		}
		s.Approved, s.Rejected = false, false
	}
	c.note(entry, item)
}
