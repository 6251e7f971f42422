// Package pairing keeps who may write to the agent on each chat platform.
package pairing

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
)

// The errors that are the caller's mistake.
var (
	ErrNotPaired = errors.New("no such user is paired")
	ErrUnnamed   = errors.New("a pairing needs a platform and a user id")
)

// User is someone who is paired.
type User struct {
	Platform string    `json:"platform"`
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	Approved time.Time `json:"approved"`
	Owner    bool      `json:"owner"`
}

// Book is the pairings of one home.
type Book struct {
	Store *journal.Store
}

// List returns the paired users, in the order of their approval.
func (b Book) List() ([]User, error) {
	entries, err := b.Store.About(journal.TopicPairings)
	return usersOf(entries), err
}

func usersOf(entries []journal.Entry) []User {
	users := []User{}
	for _, entry := range entries {
		change, ok := entry.Body.(*journal.Pairing)
		if !ok {
			continue
		}
		if users = slices.DeleteFunc(users, is(change.Platform, change.ID)); !change.Revoked {
			users = append(users, User{change.Platform, change.ID, change.Name, cmp.Or(change.Approved, entry.Time), change.Owner})
		}
	}
	return users
}

// is ignores the case of a platform, but not of an id.
func is(platform, id string) func(User) bool {
	return func(u User) bool { return strings.EqualFold(u.Platform, platform) && u.ID == id }
}

// Approve pairs a user, in place of any earlier pairing.
func (b Book) Approve(user User) error {
	if user.Platform == "" || user.ID == "" {
		return ErrUnnamed
	}
	return b.Store.AppendToHome(&journal.Pairing{Platform: strings.ToLower(user.Platform), ID: user.ID, Name: user.Name, Approved: user.Approved, Owner: user.Owner})
}

// Revoke ends a pairing, and returns whose it was.
func (b Book) Revoke(platform, id string) (User, error) {
	users, err := b.List()
	if err != nil {
		return User{}, err
	}
	i := slices.IndexFunc(users, is(platform, id))
	if i < 0 {
		return User{}, ErrNotPaired
	}
	return users[i], b.Store.AppendToHome(&journal.Pairing{Platform: users[i].Platform, ID: id, Revoked: true})
}
