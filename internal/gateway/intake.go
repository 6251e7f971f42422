package gateway

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/pairing"
	"github.com/assay-agent/assay/internal/gateway/platform"
	"github.com/assay-agent/assay/internal/gateway/post"
	"github.com/assay-agent/assay/internal/text"
)

const (
	maxTextBytes   = 64 << 10
	maxQuotedBytes = 100_000
	maxWaiting     = 100 // messages in one lane
)

// Receive implements chat.Inbox. What it turns away is not stored, so refusing costs little.
func (l *link) Receive(_ context.Context, event chat.Incoming) error {
	g, place := l.g, post.Place{Platform: l.Name, Address: event.Address}
	if event.Press != "" {
		event.Text = event.Press
	}
	if event.Text = strings.TrimSpace(event.Text); event.Text+event.Quoted == "" && len(event.Files) == 0 || event.ID == "" {
		return nil
	}
	rank, err := l.rank(event)
	if err != nil {
		return err
	}
	if rank == pairing.Stranger {
		return l.offerPairing(event)
	}
	if meant, err := l.isMeant(event); !meant {
		return err
	}
	if repeat, err := g.inbox.Has(l.Name, event); err != nil || repeat {
		return l.repeated(err)
	}
	if refusal, wait := l.overLimit(event, rank); wait > 0 && l.Adapter.Traits().Signed {
		return chat.TooFast(wait)
	} else if wait > 0 && refusal == "" {
		return nil
	} else if refusal != "" {
		return g.post(place, post.Letter{Key: "refused/" + place.String() + "/" + event.ID, ReplyTo: event.ID, Text: refusal})
	}
	if err := l.remember(place, event.Sender, rank); err != nil {
		return err
	}
	event.Quoted = text.Clip(event.Quoted, maxQuotedBytes)
	message, err := g.inbox.Add(l.Name, event)
	if message == nil {
		return l.repeated(err)
	}
	g.dispatch(message, rank)
	return nil
}

func (l *link) repeated(err error) error {
	if err == nil && l.Adapter.Traits().Signed {
		return chat.ErrRepeat
	}
	return err
}

func (l *link) rank(event chat.Incoming) (pairing.Rank, error) {
	if l.Adapter.Traits().Signed {
		return pairing.Guest, nil
	}
	rules, err := l.g.roster.Rules(l.Name, l.Rules)
	return rules.Rank(l.Name, event), err
}

// isMeant reports whether a message is for the bot. In a group, most are not.
func (l *link) isMeant(event chat.Incoming) (bool, error) {
	rules, at := l.Rules, event.Address
	switch {
	case !at.Group || event.Press != "":
		return true, nil
	case len(rules.OnlyChats) > 0 && !rules.OnlyChats.Has(l.Name, at.Chat):
		return false, nil
	case event.Mentioned || !rules.NeedsMention || rules.FreeChats.Has(l.Name, at.Chat) || findCommand(event.Text) != nil:
		return true, nil
	}
	key := laneKey(l.Name, event)
	if q := l.g.asked(key); q != nil && !q.approval { // a yes may be for someone else in the group
		return true, nil
	}
	if event.ReplyTo != "" {
		if letter, err := l.g.store.Behind(l.Name, at.Chat, event.ReplyTo); letter != nil || err != nil {
			return letter != nil, err
		}
	}
	if at.Thread == "" {
		return false, nil
	}
	bound, err := l.g.binding(key).Get()
	return bound.Conversation != "", err
}

// overLimit returns what to tell a sender who is past a limit, and for a flood how long it lasts. That is said once a minute.
func (l *link) overLimit(event chat.Incoming, rank pairing.Rank) (refusal string, wait time.Duration) {
	g := l.g
	if c := findCommand(event.Text); c != nil && c.name() == "stop" && rank == pairing.Owner {
		return "", 0
	}
	wait, tell := g.flood.take(l.Name+":"+event.Sender.ID, g.waiting(laneKey(l.Name, event)) >= maxWaiting, time.Now())
	switch {
	case tell:
		return fmt.Sprintf("That is too many messages: I take %d a minute, and keep %d waiting. I left out this one, and will leave out others until the rush is over.", g.flood.perMinute, maxWaiting), wait
	case wait == 0 && len(event.Text) > maxTextBytes:
		return fmt.Sprintf("That message is over %d KiB, so I did not read it. Send it as a file.", maxTextBytes>>10), 0
	}
	return "", wait
}

// remember notes what deliveries need to know of a place, and sends those that waited for a word from it.
func (l *link) remember(place post.Place, sender chat.Sender, rank pairing.Rank) error {
	store := l.g.store
	if l.Adapter.Traits().Signed {
		return nil
	}
	names := []string{place.Chat}
	if sender.Alias != "" && !place.Group { // a job may have written to the phone number
		names = append(names, sender.Alias, "+"+sender.Alias)
	}
	for _, name := range names {
		if released, err := store.Release(l.Name, name); err != nil {
			return err
		} else if released {
			l.g.courier.Wake(l.Name, name)
		}
	}
	place.Extra = ""
	if rank != pairing.Owner {
		return nil
	}
	if err := store.Known(place.String()).Set(&place); err != nil {
		return err
	}
	return store.NoteOwner(place, sender)
}

// offerPairing gives a stranger a code. In a group, by mail, or where there is an allow-list, a stranger gets no word.
func (l *link) offerPairing(event chat.Incoming) error {
	if event.Address.Group || event.Press != "" || event.Sender.ID == "" {
		return nil
	}
	if wait, _ := l.g.flood.take(l.Name, false, time.Now()); wait > 0 { // all strangers share one allowance
		return nil
	}
	who := fmt.Sprintf("%s (%s)", text.Line(event.Sender.ID, 100), text.Line(event.Sender.Name, 60))
	if !l.Rules.Pairs || l.Adapter.Traits().Letters {
		l.g.log(fmt.Sprintf("%s: ignored %s, who is not in %s.", l.Title, who, platform.Variable(l.Name, "ALLOWED_USERS")))
		return nil
	}
	code, err := pairing.Codes{Store: l.g.store, Platform: l.Name, Now: time.Now()}.Issue(event)
	if code == "" || err != nil {
		return err
	}
	l.g.log(fmt.Sprintf("%s: %s asks to pair, and has been sent a code.", l.Title, who))
	return l.g.post(post.Place{Platform: l.Name, Address: event.Address}, post.Letter{Text: fmt.Sprintf(
		"I do not know you yet. Whoever runs me can let you in, within an hour, with:\n\n`assay pairing approve %s %s`\n\nIf that is you, add `--owner`.", l.Name, code)})
}
