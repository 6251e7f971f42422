package gateway

import (
	"errors"
	"os"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/gateway/post"
	"github.com/assay-agent/assay/internal/journal"
)

// binding ties a lane to its conversation.
type binding struct {
	Conversation string `json:"conversation,omitempty"`
	Guest        bool   `json:"guest,omitempty"`
	Answered     bool   `json:"answered,omitempty"` // the conversation has had a turn
	Model        string `json:"model,omitempty"`
}

func (g *gateway) binding(lane string) post.Slot[binding] {
	return post.SlotOf[binding](g.store, "lane", lane)
}

// session is a lane's open conversation, with its shell.
type session struct {
	*app.Session
	lane    string
	place   post.Place
	terms   terms
	asker   *asker
	briefed bool
}

// terms are what a session was started with. If they change, so must the session.
type terms struct {
	conversation, model string
	guest, yolo         bool
	owner               journal.Owner // a private room becomes a group when a third person comes in
}

// inSession lends do the lane's session.
func (x *exchange) inSession(do func(*session) error) error {
	g := x.g
	bound, err := g.binding(x.key).Get()
	if err != nil {
		return err
	}
	// A conversation never passes between ranks, nor from one event of a webhook to the next.
	once := x.link.Adapter.Traits().Signed
	if bound.Guest == x.isOwner() || once {
		bound = binding{Guest: !x.isOwner()}
	}
	g.mu.Lock()
	wanted := terms{bound.Conversation, bound.Model, bound.Guest, g.yolo[x.key] && x.isOwner(), x.owner()}
	g.mu.Unlock()
	s := g.sessions.take(x.key)
	if s != nil && (s.terms != wanted || x.wasErased(s)) {
		g.sessions.close(s)
		s = nil
	}
	if s == nil {
		if s, err = x.startSession(wanted); err != nil {
			return err
		}
	}
	if once {
		defer g.sessions.close(s)
		return do(s)
	}
	defer g.sessions.put(s)
	s.asker.exchange, bound.Conversation = x, s.ID()
	if err := g.binding(x.key).Set(bound); err != nil {
		return err
	}
	err = do(s)
	return errors.Join(err, g.binding(x.key).Change(func(b *binding) { b.Answered = b.Answered || b.Conversation == s.ID() && !s.IsNew() }))
}

// wasErased is for a session that was idle meanwhile, and still holds every word.
func (x *exchange) wasErased(s *session) bool {
	_, err := x.app.Store.Conversation(s.ID())
	return errors.Is(err, journal.ErrNotFound) && !s.IsNew()
}

func (x *exchange) startSession(wanted terms) (*session, error) {
	record, err := x.conversation(wanted.conversation)
	if err != nil {
		return nil, err
	}
	wanted.conversation = record.ID
	s := &session{lane: x.key, place: x.place, terms: wanted, asker: &asker{}}
	if wanted.guest {
		s.Session, err = x.app.StartGuest(record, x.app.Config.Gateway.GuestDailyUSD)
		return s, err
	}
	if err := os.MkdirAll(record.Folder, 0o700); err != nil {
		return nil, err
	}
	if wanted.model != "" {
		x.app.UseModel(wanted.model)
	}
	s.Session, err = x.app.Start(record, app.User{Prompter: s.asker, Asker: s.asker, Yes: wanted.yolo, Place: x.place.String()})
	return s, err
}

// conversation finds the one with an id, or makes one if that has been deleted or worked elsewhere.
func (x *exchange) conversation(id string) (*journal.Conversation, error) {
	if id != "" {
		record, err := x.app.Store.Conversation(id)
		if err == nil && record.Folder == x.folder() && record.Owner == x.owner() {
			return record, nil
		} else if err != nil && !errors.Is(err, journal.ErrNotFound) {
			return nil, err
		}
	}
	record := app.NewConversation(x.folder())
	record.Owner = x.owner()
	return record, nil
}

// owner is whose memory the lane has. In a group it is never the private one, and a guest's is apart from the owner's.
func (x *exchange) owner() journal.Owner {
	group := x.Platform + ":" + x.Address.Chat
	switch {
	case x.Address.Group && x.isOwner():
		return journal.Owner{Person: group, Group: true}
	case x.Address.Group:
		return journal.Owner{Person: group + " " + x.Sender.ID, Group: true}
	case x.isOwner():
		return journal.Owner{}
	}
	return journal.Owner{Person: x.Platform + ":" + x.Sender.ID}
}
