package app

import (
	"errors"

	"github.com/assay-agent/assay/internal/gateway/pairing"
)

// Pairings is who may write to the agent on chat platforms.
func (a *App) Pairings() pairing.Book { return pairing.Book{Store: a.Store} }

// RevokePairing takes a user's pairing back.
func (a *App) RevokePairing(platform, id string) (pairing.User, error) {
	user, err := a.Pairings().Revoke(platform, id)
	if errors.Is(err, pairing.ErrNotPaired) {
		err = Usagef("`assay pairing list` shows the platforms and ids.", "%v", err)
	}
	return user, err
}
