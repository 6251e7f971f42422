// Package chattest holds the contract that every chat adapter keeps, and what a platform's rig offers to test it.
package chattest

import (
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

// Rig is a platform as its users see it, with one bot of its own. It knows the adapter only
// by what crosses the network, so the adapter may be in another process. It is safe for concurrent use.
type Rig interface {
	// Settings are the variables with which to open the adapter.
	Settings() map[string]string

	// WrongSettings are the same, with credentials that the platform rejects.
	WrongSettings() map[string]string

	// NewRoom makes a new user, and a place where that user can write to the bot.
	NewRoom(kind Kind) (Room, error)

	// Say has the room's user write, and returns the Incoming.ID to expect, or "" if the user cannot know it.
	// It does not wait for the adapter: the rig delivers, and delivers again, as its platform does.
	Say(room Room, message Said) (id string, err error)

	// Seen returns the bot's messages in a room as they stand now, oldest first.
	Seen(room Room) ([]Shown, error)

	// Cannot says why the platform or the rig lacks an ability, or returns "".
	Cannot(ability Ability) string
}

// Kind is a kind of room.
type Kind int

// The kinds of room.
const (
	Private Kind = iota
	Group
	Thread // in a group
)

// Room is a user and a place, under the names that the adapter must give them.
type Room struct {
	Address chat.Address // without Extra
	User    string
}

// Said is what a user writes.
type Said struct {
	Text    string // as typed: the rig encodes it as the platform would
	Mention bool   // it starts by naming the bot
	ReplyTo string // an id that Send returned
	File    *chat.File
	Voice   bool // File is a voice note
	Bot     bool // another bot writes it, in the user's place
}

// Shown is a message of the bot's.
type Shown struct {
	ID      string // as Send returned it; "" if messages have none
	Text    string // as read, with the platform's own markup and escapes resolved
	ReplyTo string
	Edited  bool
	Buttons []string // their labels
	File    *chat.File
	Pinged  bool // its text notified a person, a role or everyone
}

// Ability is something that not every platform has. The adapter's traits and
// optional interfaces state the rest: edits, buttons, and sending files.
type Ability string

// The abilities. A rig has each, unless Cannot gives a reason.
const (
	Sending     Ability = "sending"
	Groups      Ability = "groups"
	Threads     Ability = "threads"
	Replies     Ability = "replies"
	Attachments Ability = "attachments" // from users
	VoiceNotes  Ability = "voice notes"
	OtherBots   Ability = "other bots"
	Credentials Ability = "credentials" // the platform checks those of the adapter
	Retries     Ability = "retries"     // an event that was not acknowledged comes again, at the latest to the next Listen
	Backlog     Ability = "backlog"     // what is said between two Listens reaches the second
	Keys        Ability = "keys"        // a second Send with the same Outgoing.Key posts nothing
	Typing      Ability = "typing"      // the rig is a Watcher; asked only of a chat.Typist's rig
	Drops       Ability = "drops"       // the rig is a Dropper
	Outages     Ability = "outages"     // the rig is a Switch
	Limits      Ability = "limits"      // the rig is a Limiter
	Redelivery  Ability = "redelivery"  // the rig is a Repeater
)

// Webhook is a rig whose platform calls the adapter.
type Webhook interface {
	// ServedAt gives the adapter's address, such as http://127.0.0.1:8644/NAME. It may be called again.
	ServedAt(url string)
}

// Presser is the rig of an adapter that has buttons.
type Presser interface {
	// Press has the room's user press a button under one of the bot's messages.
	Press(room Room, id, label string) error
}

// Watcher is a rig that sees the bot type.
type Watcher interface {
	SawTyping(room Room) (bool, error)
}

// Dropper is a rig that can cut the adapter's open connections.
type Dropper interface {
	Drop()
}

// Switch is a rig whose server can be out of the adapter's reach.
type Switch interface {
	SetDown(down bool)
}

// Limiter is a rig that can refuse a message as too fast.
type Limiter interface {
	// Limit has the platform refuse the bot's next message, and returns the wait that it will name, or 0 if it cannot say.
	Limit() (time.Duration, error)
}

// Repeater is a rig that can deliver an event again though it was acknowledged.
type Repeater interface {
	Redeliver(room Room, id string) error
}
