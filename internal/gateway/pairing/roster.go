package pairing

import (
	"maps"
	"sync"

	"github.com/assay-agent/assay/internal/journal"
)

// Roster adds the pairings to a platform's rules. It reads the book again only when that has changed.
type Roster struct {
	Book Book

	mu    sync.Mutex
	read  int64
	rules map[string]Rules
}

// Rules returns the rules that are in force, given those of the platform's variables, which must not change.
func (r *Roster) Rules(platform string, given Rules) (Rules, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	latest, err := r.Book.Store.LatestPairing()
	if err != nil {
		return Rules{}, err
	}
	if latest != r.read || r.rules == nil {
		r.read, r.rules = latest, map[string]Rules{}
	}
	rules, known := r.rules[platform]
	if !known {
		if rules, err = r.Book.Amend(platform, given); err != nil {
			return Rules{}, err
		}
		r.rules[platform] = rules
	}
	return rules, nil
}

// Amend adds a platform's pairings to its rules. Once an owner has been paired there, the only allowed id is
// someone else whom they let in, and stays a guest even if that pairing is revoked.
func (b Book) Amend(platform string, rules Rules) (Rules, error) {
	entries, err := b.Store.About(journal.TopicPairings)
	if err != nil {
		return Rules{}, err
	}
	owners, allowed := IDs{}, IDs{}
	for _, entry := range entries {
		if change, ok := entry.Body.(*journal.Pairing); ok && change.Platform == platform && change.Owner && rules.Presumed {
			rules.Owners, rules.Presumed = nil, false
		}
	}
	maps.Copy(owners, rules.Owners)
	maps.Copy(allowed, rules.Allowed)
	for _, user := range usersOf(entries) {
		if user.Platform == platform && user.Owner {
			owners[user.ID] = true
		} else if user.Platform == platform {
			allowed[user.ID] = true
		}
	}
	rules.Owners, rules.Allowed = owners, allowed
	return rules, nil
}
