package app

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/pairing"
	"github.com/assay-agent/assay/internal/gateway/platform"
	"github.com/assay-agent/assay/internal/gateway/post"
)

// Pairings is who may write to the agent on chat platforms.
func (a *App) Pairings() pairing.Book { return pairing.Book{Store: a.Store} }

// RevokePairing takes a user's pairing back.
func (a *App) RevokePairing(platform, id string) (pairing.User, error) {
	user, err := a.Pairings().Revoke(platform, id)
	if errors.Is(err, pairing.ErrNotPaired) {
		err = Usagef("`assay pairing list` shows the platforms and ids.", "%v", err)
	} else if err == nil && user.Owner {
		err = a.dropHomesOf(user)
	}
	return user, err
}

func (a *App) dropHomesOf(former pairing.User) error {
	if !a.Home.HasPost() {
		return nil
	}
	store, err := a.Home.OpenPost()
	if err != nil {
		return err
	}
	defer store.Close()
	was := pairing.Rules{Owners: pairing.IDs{former.ID: true}}
	return store.DropHomes(former.Platform, func(sender chat.Sender) bool {
		return was.Rank(former.Platform, chat.Incoming{Sender: sender}) == pairing.Owner
	})
}

// AddPairing pairs a user by their id, or changes the rank of one who is paired.
func (a *App) AddPairing(name, id string, owner bool) (pairing.User, error) {
	p, err := platform.Named(name)
	if err != nil || id == "" {
		return pairing.User{}, Usagef("", "%v", cmp.Or(err, pairing.ErrUnnamed))
	}
	user, demoted := pairing.User{Platform: p.Name, ID: id, Approved: time.Now(), Owner: owner}, false
	paired, err := a.Pairings().List()
	if i := slices.IndexFunc(paired, func(u pairing.User) bool { return u.Platform == p.Name && u.ID == id }); i >= 0 {
		user.Name, demoted = paired[i].Name, paired[i].Owner && !owner
	} else if err != nil {
		return user, err
	}
	if err = a.Pairings().Approve(user); err == nil && demoted {
		err = a.dropHomesOf(user)
	}
	return user, err
}

// ApprovePairing pairs the stranger who was given a code, and tells them.
func (a *App) ApprovePairing(name, code string, owner bool) (pairing.User, error) {
	p, err := platform.Named(name)
	if err != nil {
		return pairing.User{}, Usagef("", "%v", err)
	}
	store, err := a.Home.OpenPost()
	if err != nil {
		return pairing.User{}, err
	}
	defer store.Close()
	request, err := pairing.Codes{Store: store, Platform: p.Name, Now: time.Now()}.Redeem(code)
	if errors.Is(err, pairing.ErrWrongCode) {
		return pairing.User{}, Usagef("`assay pairing pending` shows who waits. Writing to the bot again gets a new code.", "%v", err)
	} else if err != nil {
		return pairing.User{}, err
	}
	user := pairing.User{Platform: p.Name, ID: request.Sender.ID, Name: request.Sender.Name, Approved: time.Now(), Owner: owner}
	if err := a.Pairings().Approve(user); err != nil {
		return user, err
	}
	rank := map[bool]string{true: "my owner", false: "a guest"}[owner]
	return user, store.Post(post.Letter{Place: post.Place{Platform: p.Name, Address: request.Address}, Text: "You are in, as " + rank + ". Send your message again, or /help."})
}

// PendingPairings lists the strangers who have a code, and with drop takes their codes back.
func (a *App) PendingPairings(drop bool) ([]pairing.Request, error) {
	all := []pairing.Request{}
	if !a.Home.HasPost() {
		return all, nil
	}
	store, err := a.Home.OpenPost()
	if err != nil {
		return nil, err
	}
	defer store.Close()
	for _, name := range platform.Names() {
		pending, err := pairing.Codes{Store: store, Platform: name, Now: time.Now()}.Pending(drop)
		if all = append(all, pending...); err != nil {
			return nil, err
		}
	}
	return all, nil
}
