package matrix

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

const (
	warningGap        = time.Hour
	encryptionWarning = "This room is end-to-end encrypted, and I cannot read encrypted messages. " +
		"Encryption cannot be switched off in a room: please make a new one without it, and invite me there."
)

// room is who can read a room.
type room struct {
	members map[id.UserID]string // the display names of the joined and the invited, without the bot
	open    bool                 // anyone may join, or read
	large   bool                 // its state is over the limit
}

func (r *room) privateTo(user id.UserID) bool {
	_, member := r.members[user]
	return member && len(r.members) == 1 && !r.open
}

func (l *listener) room(ctx context.Context, roomID id.RoomID) (*room, error) {
	if known := l.rooms[roomID]; known != nil {
		return known, nil
	}
	var state []roomEvent
	err := l.get(ctx, callTimeout, chat.MaxEventBytes, nil, &state, "rooms", roomID, "state")
	r := &room{members: map[id.UserID]string{}, large: errors.Is(err, errTooLarge)}
	if err != nil && !r.large {
		return nil, err
	}
	for _, e := range state {
		var content struct {
			Membership event.Membership        `json:"membership"`
			Name       string                  `json:"displayname"`
			JoinRule   event.JoinRule          `json:"join_rule"`
			History    event.HistoryVisibility `json:"history_visibility"`
		}
		_ = json.Unmarshal(e.Content, &content) // a field of another type stays empty, and the rest are read
		switch e.Type {
		case event.StateMember.Type:
			if e.StateKey != nil && !l.aboutSelf(e) && content.Membership.IsInviteOrJoin() {
				r.members[id.UserID(*e.StateKey)] = content.Name
			}
		case event.StateJoinRules.Type:
			r.open = r.open || content.JoinRule != event.JoinRuleInvite && content.JoinRule != event.JoinRuleKnock
		case event.StateHistoryVisibility.Type:
			r.open = r.open || content.History == event.HistoryVisibilityWorldReadable
		}
	}
	l.rooms[roomID] = r
	return r, nil
}

// forget has a room read again, unless it is so large that people come and go all day.
func (l *listener) forget(roomID id.RoomID) {
	if known := l.rooms[roomID]; known != nil && !known.large {
		delete(l.rooms, roomID)
	}
}

func (l *listener) warnOfEncryption(ctx context.Context, roomID id.RoomID) {
	if time.Since(l.warned[roomID]) < warningGap {
		return
	}
	notice := &event.MessageEventContent{MsgType: event.MsgNotice, Body: encryptionWarning, Mentions: &event.Mentions{}}
	_, err := l.post(ctx, roomID.String(), "", notice)
	if unlessRefused(err) == nil { // otherwise the next encrypted message tries again
		l.warned[roomID] = time.Now()
	}
}
