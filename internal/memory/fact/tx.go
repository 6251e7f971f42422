package fact

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
)

// Tx is the facts within one transaction. Its texts must have passed Check.
type Tx struct {
	journal.FactTx
}

// Change runs do in one transaction. do must not use the store itself.
func (s Store) Change(do func(Tx) error) error {
	return s.Journal.WithFacts(s.Owner, func(tx journal.FactTx) error { return do(Tx{tx}) })
}

func (tx Tx) history(id int64) ([]Fact, error) {
	versions, err := tx.Thread(id)
	if err == nil && len(versions) == 0 {
		err = fmt.Errorf("%w: %d", ErrUnknown, id)
	}
	return versions, err
}

// Add is Store.Add.
func (tx Tx) Add(draft Draft) (Added, error) {
	draft.Text = strings.ToValidUTF8(strings.TrimSpace(draft.Text), "\uFFFD")
	for _, cited := range draft.Source.Evidence {
		if exists, err := tx.Exists(cited.Entry); err != nil || !exists {
			return Added{}, errors.Join(err, fmt.Errorf("its evidence has been deleted; %w", ErrInvalid))
		}
	}
	old, err := tx.predecessor(draft)
	if err != nil {
		return Added{}, err
	}
	next := journal.Fact{Text: draft.Text, Stated: draft.Stated, Source: draft.Source, Date: draft.Date, Key: draft.Key, Note: draft.Note}
	var added Added
	switch {
	case old == nil:
	case old.Ended:
		next.Thread = old.Thread
	case journal.Wording(old.Text) != journal.Wording(draft.Text):
		if err := draft.mayReplace(*old); err != nil {
			return Added{}, err
		}
		next.Thread, added.Superseded = old.Thread, old
	case draft.Stated && !old.Stated:
		next.Thread = old.Thread
	case old.Note == draft.Note:
		return Added{Fact: *old, Known: true}, nil
	default: // it moves into the notes or out of them, and stays what it was
		next = old.Fact
		next.Note = draft.Note
	}
	if next.Key == "" && old != nil {
		next.Key = old.Key
	}
	added.Fact, err = tx.FactTx.Add(next)
	return added, err
}

// StatedError is ErrStated with the fact that was spared.
type StatedError struct {
	Fact Fact
}

func (e *StatedError) Error() string {
	return fmt.Sprintf("the user stated fact %d (%q), and %v", e.Fact.ID, e.Fact.Text, ErrStated)
}

func (*StatedError) Unwrap() error { return ErrStated }

func (d Draft) mayReplace(old Fact) error {
	if old.Stated && !d.Stated {
		return &StatedError{old}
	}
	saidAt := old.ID
	if len(old.Source.Evidence) > 0 {
		saidAt = old.Source.Evidence[0].Entry
	}
	if old.Stated && slices.ContainsFunc(d.Source.Evidence, func(c journal.Citation) bool { return c.Entry < saidAt }) {
		return fmt.Errorf("the user stated fact %d after those words; %w", old.ID, ErrInvalid)
	}
	return nil
}

// End records that an inferred fact no longer holds. Its history stays.
func (tx Tx) End(old Fact, source journal.FactSource) error {
	if old.Stated {
		return &StatedError{old}
	}
	_, err := tx.FactTx.Add(journal.Fact{Text: old.Text, Thread: old.Thread, Key: old.Key, Source: source, Ended: true})
	return err
}

// predecessor returns the latest version of the thread that a draft continues, or nil.
func (tx Tx) predecessor(draft Draft) (*Fact, error) {
	if draft.Replaces != 0 {
		return last(tx.history(draft.Replaces))
	}
	if draft.Key != "" {
		if old, err := last(tx.Keyed(draft.Key)); old != nil || err != nil {
			return old, err
		}
	}
	if old, err := last(tx.Worded(draft.Text)); old != nil || err != nil || draft.Separate || draft.Key != "" {
		return old, err
	}
	return tx.updatedBy(draft.Text)
}

func last(facts []Fact, err error) (*Fact, error) {
	if len(facts) == 0 {
		return nil, err
	}
	return &facts[len(facts)-1], err
}
