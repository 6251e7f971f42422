package pairing

import (
	"sync"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

// Roster answers for each message who is paired. It reads the book again only when that has changed.
type Roster struct {
	Book Book

	mu    sync.Mutex
	read  int64
	ranks map[[2]string]Rank
}

// Rank is what pairing makes of a user.
func (r *Roster) Rank(platform string, sender chat.Sender) (Rank, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	latest, err := r.Book.Store.LatestPairing()
	if err != nil {
		return Stranger, err
	}
	if latest != r.read {
		users, err := r.Book.List()
		if err != nil {
			return Stranger, err
		}
		r.read, r.ranks = latest, map[[2]string]Rank{}
		for _, user := range users {
			r.ranks[[2]string{user.Platform, user.ID}] = user.Rank()
		}
	}
	return max(r.ranks[[2]string{platform, sender.ID}], r.ranks[[2]string{platform, sender.Alias}]), nil
}
