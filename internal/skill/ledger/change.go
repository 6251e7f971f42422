package ledger

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/trust"
)

// ErrSame is the error of a change that leaves a skill as it was.
var ErrSame = errors.New("that changes nothing")

// Basis is who makes a change, and on what grounds.
type Basis struct {
	By      journal.Actor
	Reason  string
	Source  string // the conversation that it was learned from
	Cites   []int64
	Fitted  []string // the cases that it was trained or chosen on
	Limits  []journal.Limitation
	Absorbs []journal.SkillRef

	Untrusted []string // the strangers whose text its writer had read
}

func (b Basis) change(change journal.Change, s skill.Skill, from, to string) *journal.SkillChange {
	if len(b.Untrusted) > 0 { // first, since a long reason is cut where it is shown
		b.Reason = strings.TrimSuffix(tool.AfterReading(b.Untrusted)+"; "+b.Reason, "; ")
	}
	return &journal.SkillChange{
		SkillRef: Ref(s, to), Change: change, Parent: from, Untrusted: b.Untrusted,
		By: b.By, Reason: b.Reason, Source: b.Source, Cites: b.Cites, Fitted: b.Fitted, Limits: b.Limits, Absorbs: b.Absorbs,
	}
}

// Edit changes a copy of a skill.
type Edit func(*skill.Revision) error

// Create adds a skill. finish, if not nil, gives it its support files first.
func (l Ledger) Create(ctx context.Context, draft skill.Draft, finish Edit, basis Basis) (skill.Skill, *journal.SkillChange, error) {
	s, err := l.Library.CreateWith(ctx, draft, finish)
	if err != nil {
		return s, nil, err
	}
	version, err := l.Library.Keep(s)
	if err != nil {
		return s, nil, err
	}
	change := basis.change(journal.ChangeCreated, s, "", version)
	return s, change, l.Store.AppendToHome(change)
}

// Change edits a skill, if the one who asks may. Otherwise it makes a proposal, and the old version stays live.
func (l Ledger) Change(ctx context.Context, s skill.Skill, edit Edit, basis Basis) (*journal.SkillChange, error) {
	record, change, err := l.revise(s, edit, basis)
	if err != nil {
		return nil, err
	}
	if l.mayChange(record, basis.By) {
		change.Change = journal.ChangeEdited
		if err := l.Library.Install(ctx, s, change.Parent, change.Version); err != nil {
			return nil, err
		}
	}
	return change, l.Store.AppendToHome(change)
}

// Propose is Change that always leaves the old version live.
func (l Ledger) Propose(s skill.Skill, edit Edit, basis Basis) (*journal.SkillChange, error) {
	_, change, err := l.revise(s, edit, basis)
	if err != nil {
		return nil, err
	}
	return change, l.Store.AppendToHome(change)
}

func (l Ledger) revise(s skill.Skill, edit Edit, basis Basis) (Record, *journal.SkillChange, error) {
	record, err := l.Open(s)
	if err != nil {
		return record, nil, err
	}
	from, to, err := l.Library.Revise(s, edit)
	switch {
	case err != nil:
		return record, nil, err
	case from != record.Version:
		return record, nil, skill.ErrChanged
	case from == to:
		return record, nil, ErrSame
	}
	return record, basis.change(journal.ChangeProposed, s, from, to), nil
}

// mayChange lets the agent change only its own skills, and those only until they have earned trust.
func (l Ledger) mayChange(r Record, by journal.Actor) bool {
	return l.Ungated || by == journal.ByUser || r.Owner == trust.OwnerAgent && !r.Skill.External() && !r.Pinned && (by != journal.ByAgent || !r.Tier.Trusted())
}

// Archive retires a skill, or proposes that if the one who asks may not.
func (l Ledger) Archive(ctx context.Context, s skill.Skill, basis Basis) (*journal.SkillChange, error) {
	record, err := l.Open(s)
	if err != nil {
		return nil, err
	}
	change := basis.change(journal.ChangeProposed, s, record.Version, "")
	// With a rejected skill out of sight, the agent could write it afresh.
	if l.mayChange(record, basis.By) && (!record.Rejected || basis.By != journal.ByAgent) {
		to, err := l.Library.Archive(ctx, s.ID)
		if err != nil {
			return nil, err
		}
		change.Change, change.Version, change.Folder = journal.ChangeArchived, record.Version, filepath.Base(to)
	}
	return change, l.Store.AppendToHome(change)
}

// Restore brings back what an archiving took away.
func (l Ledger) Restore(ctx context.Context, archived *journal.SkillChange, basis Basis) (skill.Skill, error) {
	s, err := l.Library.Restore(ctx, filepath.Join(l.Library.Root(), skill.ArchiveDir, archived.Folder), archived.ID)
	if err != nil {
		return s, err
	}
	return s, l.Store.AppendToHome(basis.change(journal.ChangeRestored, s, "", archived.Version))
}

// Rollback makes a kept version live again, with the evidence that it had. An
// empty version means the one before the live one. It returns the change.
func (l Ledger) Rollback(ctx context.Context, s skill.Skill, version string, basis Basis) (*journal.SkillChange, error) {
	record, err := l.Open(s)
	if err != nil {
		return nil, err
	}
	if version == "" && record.Made != nil {
		version = record.Made.Parent
	}
	switch version {
	case "":
		return nil, fmt.Errorf("%w: %s has no version before this one", skill.ErrNoVersion, s.Ref)
	case record.Version:
		return nil, ErrSame
	}
	if err := l.Library.Install(ctx, s, record.Version, version); err != nil {
		return nil, err
	}
	change := basis.change(journal.ChangeRolledBack, s, record.Version, version)
	return change, l.Store.AppendToHome(change)
}

// Proposal is a change that waits. It lapses if its skill changes first.
type Proposal struct {
	Record       // of the live version
	Number int64 // of its entry
	Wanted *journal.SkillChange
}

// Waiting returns the open proposals for a skill.
func (r Record) Waiting() []Proposal {
	proposals := make([]Proposal, len(r.Proposals))
	for i, entry := range r.Proposals {
		proposals[i] = Proposal{r, entry.Seq, entry.Body.(*journal.SkillChange)}
	}
	return proposals
}

// Proposals returns all that are open.
func (l Ledger) Proposals(ctx context.Context) ([]Proposal, error) {
	all, err := l.Library.List(ctx)
	if err != nil {
		return nil, err
	}
	records, err := l.Judge(all...)
	var open []Proposal
	for _, record := range records {
		open = append(open, slices.DeleteFunc(record.Waiting(), func(p Proposal) bool { return p.Wanted.ID != record.ID })...)
	}
	return open, err
}

// Accept lands a proposal, and archives the skills that it absorbs. The user's acceptance keeps an approval.
func (l Ledger) Accept(ctx context.Context, p Proposal, basis Basis) error {
	if p.Wanted.Version == "" {
		_, err := l.Archive(ctx, p.Skill, basis)
		return err
	}
	if err := l.Library.Install(ctx, p.Skill, p.Wanted.Parent, p.Wanted.Version); err != nil {
		return err
	}
	facts := []journal.Body{basis.change(journal.ChangeAccepted, p.Skill, p.Wanted.Parent, p.Wanted.Version)}
	if p.Approved && basis.By == journal.ByUser {
		facts = append(facts, &journal.Verdict{SkillRef: p.Wanted.SkillRef, Ruling: journal.RuleKept})
	}
	if err := l.Store.AppendToHome(facts...); err != nil {
		return err
	}
	for _, absorbed := range p.Wanted.Absorbs {
		s, err := l.Library.Get(ctx, absorbed.ID)
		// One that has changed since holds something that the merge lacks.
		if version, _ := skill.Version(s); err == nil && version == absorbed.Version {
			if _, err := l.Archive(ctx, s, Basis{By: basis.By, Reason: "merged into " + p.Name}); err != nil {
				return err
			}
		}
	}
	return nil
}

// Decline closes a proposal. Its version stays in the history.
func (l Ledger) Decline(p Proposal, basis Basis) error {
	return l.Store.AppendToHome(basis.change(journal.ChangeDeclined, p.Skill, p.Wanted.Parent, p.Wanted.Version))
}
