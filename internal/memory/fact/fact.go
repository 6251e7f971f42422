// Package fact keeps dated statements with their source, and finds the few that
// bear on a request. A fact is stated only if code saw that the user said it.
package fact

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/search"
)

// MaxBytes bounds a fact, since it is attached whole.
const MaxBytes = 2_200

// The kinds of source. Other packages may name their own.
const (
	FromCommand      = "command"
	FromConversation = "conversation"
	FromReflection   = "reflection"
	FromNotes        = "notes"
	FromUserModel    = "user_model"
)

// The errors that are the caller's mistake.
var (
	ErrInvalid = errors.New("nothing was saved")
	ErrStated  = errors.New("an inference never replaces what the user stated")
	ErrUnknown = errors.New("there is no such fact")
)

// Fact is a fact as it is stored.
type Fact = journal.StoredFact

// Store is the facts of one owner, and reaches nobody else's.
type Store struct {
	Journal *journal.Store
	Owner   journal.Owner
	Hybrid  *search.Hybrid // may be nil

	// Vet, if set, refuses a text that must not be kept, such as one with a key.
	Vet func(text string) error
}

// Draft is a fact to add.
type Draft struct {
	Text   string
	Stated bool // only for the user's own command, or a text that Quotes found
	Source journal.FactSource
	Date   time.Time // now, if zero

	// What it supersedes: the fact with this number, else the one with the same key,
	// else one that it plainly updates, unless it is Separate.
	Replaces int64
	Key      string
	Separate bool

	Note string // the notes file that holds it
}

// Added is what adding a draft came to.
type Added struct {
	Fact
	Known      bool  `json:"known"` // it was there already
	Superseded *Fact `json:"superseded,omitempty"`
}

// Add saves a fact. Adding the same words again adds nothing.
func (s Store) Add(draft Draft) (added Added, err error) {
	if err := s.Check(draft.Text); err != nil {
		return Added{}, err
	}
	err = s.Change(func(tx Tx) (err error) {
		added, err = tx.Add(draft)
		return err
	})
	return added, err
}

// Check says why a text cannot be a fact.
func (s Store) Check(text string) error {
	switch text = strings.TrimSpace(text); {
	case journal.Wording(text) == "":
		return fmt.Errorf("the text is empty; %w", ErrInvalid)
	case len(text) > MaxBytes:
		return fmt.Errorf("a fact holds at most %d bytes, and this one has %d; %w", MaxBytes, len(text), ErrInvalid)
	case s.Vet != nil:
		return s.Vet(text)
	}
	return nil
}

// List returns the current facts, oldest first.
func (s Store) List() ([]Fact, error) { return s.Journal.Facts(s.Owner, false) }

// History returns every version of a fact, oldest first.
func (s Store) History(id int64) (versions []Fact, err error) {
	err = s.Change(func(tx Tx) (err error) {
		versions, err = tx.history(id)
		return err
	})
	return versions, err
}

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
		if old.Stated && !draft.Stated {
			return Added{}, fmt.Errorf("the user stated fact %d (%q), and %w", old.ID, old.Text, ErrStated)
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

// End records that an inferred fact no longer holds. Its history stays.
func (tx Tx) End(old Fact, source journal.FactSource) error {
	if old.Stated {
		return fmt.Errorf("the user stated fact %d (%q), and %w", old.ID, old.Text, ErrStated)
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

// Kind is "stated" or "inferred".
func Kind(f Fact) string {
	if f.Stated {
		return "stated"
	}
	return "inferred"
}

// Conversations returns those that facts were drawn from.
func Conversations(facts ...Fact) (ids []string) {
	for _, f := range facts {
		for _, cited := range f.Source.Evidence {
			ids = append(ids, cited.Conversation)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
