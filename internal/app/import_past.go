package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/hermes"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/rules"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/skill/lines"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/trust"
)

// muchUsed is how many loads make a skill worth offering for approval.
const muchUsed = 5

// pastImport brings skills and conversations together, since the conversations are the evidence on the skills.
type pastImport struct {
	*migration

	skills  []hermes.Skill
	arrived map[string]*arrival // by ID
	rules   rules.Finder
}

// arrival is a skill that Assay has from Hermes, with what all of Hermes's history shows of it.
type arrival struct {
	hermes.Skill
	loads int
	runs  []journal.Entry // each a *journal.LineRun
}

func (m *migration) importPast(ctx context.Context) error {
	p := &pastImport{migration: m, arrived: map[string]*arrival{}}
	var problems []hermes.Problem
	p.skills, problems = m.source.Skills(ctx)
	m.leaveUnread(problems)
	for _, step := range []func(context.Context) error{p.importSkills, p.importConversations, p.importUseCounts, p.weighSkills, p.offerRules} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// orNow dates what has no date, or one in the future, which would not count yet.
func (p *pastImport) orNow(t time.Time) time.Time {
	if now := p.Store.Now(); t.IsZero() || t.After(now) {
		return now
	}
	return t
}

// importUseCounts adds the loads that Hermes counted and its history no longer holds.
func (p *pastImport) importUseCounts(context.Context) error {
	if p.dryRun {
		return nil
	}
	usage, err := p.Store.About(journal.TopicSkillUsage)
	if err != nil {
		return err
	}
	brought := map[string]int{}
	for _, entry := range usage {
		if use, ok := entry.Body.(*journal.SkillUsage); ok {
			brought[use.ID] += use.Imported
		}
	}
	var missing []journal.Entry
	for _, s := range p.arrivals() {
		when := s.LastUsed
		if when.IsZero() {
			when = s.Created
		}
		if n := s.Uses - brought[s.ID]; n > 0 {
			missing = append(missing, journal.Entry{Time: p.orNow(when), Body: &journal.SkillUsage{SkillRef: ledger.Ref(s.Skill.Skill, ""), Loaded: true, Imported: n}})
		}
	}
	return p.Store.Backdate(missing...)
}

func (p *pastImport) arrivals() (all []*arrival) {
	for _, s := range p.skills {
		if a := p.arrived[s.ID]; a != nil && a.Path == s.Path {
			all = append(all, a)
		}
	}
	return all
}

// weighSkills names the skills that their past quarantines, and offers to approve the much-used ones that it does not blame.
func (p *pastImport) weighSkills(ctx context.Context) error {
	var worthy []ledger.Record
	var items []string
	for _, s := range p.arrivals() {
		uses := max(s.Uses, s.loads)
		blamed := slices.ContainsFunc(s.runs, func(e journal.Entry) bool { return e.Body.(*journal.LineRun).Fault != "" })
		if s.Archived || p.isDisabled(s.Skill) || !blamed && uses < muchUsed {
			continue
		}
		record, err := p.standing(ctx, s)
		switch {
		case err != nil:
			return err
		case record.Tier == trust.Quarantined && blamed:
			p.note(fmt.Sprintf("The skill %s is quarantined: %s. See `assay skills why %[1]s`.", s.Ref, record.Reason))
		case record.Tier == trust.Experimental && !blamed && len(record.Blames)+record.Recent.Fails == 0 &&
			!p.wasCarried(nounApproval, s.ID) && (p.dryRun || p.wasCarried(nounSkillCopy, s.ID+" "+record.Version)):
			worthy, items = append(worthy, record), append(items, s.Ref+": loaded "+text.Count(uses, "time"))
		}
	}
	if len(worthy) == 0 || !p.confirm(ctx, "Approve these much-used skills? No line of theirs proved wrong in the history, but nothing has tested them.", items...) {
		return nil
	}
	for _, record := range worthy {
		err := p.once(nounApproval, record.ID, func() error {
			_, err := p.Rule(ctx, record.Skill, journal.Verdict{Ruling: journal.RuleApprove, Reason: "much used in Hermes"})
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// standing has no tier for a skill that the user has since removed. A dry run judges by Hermes's history alone.
func (p *pastImport) standing(ctx context.Context, s *arrival) (ledger.Record, error) {
	if p.dryRun {
		version, _ := skill.Version(s.Skill.Skill) // importSkill has had it
		commands := lines.Of(s.Skill.Skill)
		subject := trust.Subject{SkillRef: ledger.Ref(s.Skill.Skill, version), LineOf: func(command string) int { return lines.Find(commands, command) }}
		return ledger.Record{Skill: s.Skill.Skill, Standing: trust.Judge(subject, s.runs, p.Store.Now())}, nil
	}
	own, ok := p.ownCopy(s.ID)
	if !ok {
		return ledger.Record{}, nil
	}
	if _, err := p.Ledger().Settle(ctx, own); err != nil { // the report tells the user, so no later turn need
		return ledger.Record{}, err
	}
	return p.Ledger().Open(own)
}
