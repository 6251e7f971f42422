// Package grant keeps what the user has allowed: standing grants, and answers
// to approval prompts. It decides which calls they cover, and which secrets a command gets.
package grant

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/assay-agent/assay/internal/journal"
)

// ErrNotFound is wrapped by the error for an id that names no grant.
var ErrNotFound = errors.New("no grant has the id")

// Grant is a grant in force.
type Grant struct {
	ID    string    `json:"id"`
	Added time.Time `json:"added"`
	journal.Grant
}

// Book is the grants of one home.
type Book struct {
	Store *journal.Store
}

// List returns the grants in force, oldest first.
func (b Book) List() ([]Grant, error) {
	entries, err := b.Store.About(journal.TopicGrants)
	all, added := []Grant{}, 0
	for _, entry := range entries {
		change, ok := entry.Body.(*journal.Grant)
		switch {
		case !ok:
		case change.Removes != "":
			all = slices.DeleteFunc(all, func(g Grant) bool { return g.ID == change.Removes })
		default:
			added++
			all = append(all, Grant{strconv.Itoa(added), entry.Time, *change})
		}
	}
	return all, err
}

// Add puts a grant in force.
func (b Book) Add(grant journal.Grant) (Grant, error) {
	if err := b.Store.AppendToHome(&grant); err != nil {
		return Grant{}, err
	}
	all, err := b.List()
	if len(all) == 0 {
		return Grant{}, err
	}
	return all[len(all)-1], err
}

// Remove takes a grant back.
func (b Book) Remove(id string) (Grant, error) {
	all, err := b.List()
	if err != nil {
		return Grant{}, err
	}
	i := slices.IndexFunc(all, func(g Grant) bool { return g.ID == id })
	if i < 0 {
		return Grant{}, fmt.Errorf("%w %q", ErrNotFound, id)
	}
	return all[i], b.Store.AppendToHome(&journal.Grant{Removes: id})
}
