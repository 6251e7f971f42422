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

	// Superseded, if set, is told of each fact that Add supersedes, since the notes may hold it too.
	Superseded func(Fact) error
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
	if err == nil && added.Superseded != nil && s.Superseded != nil {
		err = s.Superseded(*added.Superseded)
	}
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

// Kind is "stated" or "inferred".
func Kind(f Fact) string {
	if f.Stated {
		return "stated"
	}
	return "inferred"
}

// AfterUntrusted is the warning in a Label.
const AfterUntrusted = " after reading untrusted text"

// Label is Kind, with a warning if strangers' text may be behind the fact.
func Label(f Fact) string {
	if len(f.Source.Untrusted) > 0 {
		return Kind(f) + AfterUntrusted
	}
	return Kind(f)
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
