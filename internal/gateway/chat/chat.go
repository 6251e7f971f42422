// Package chat is what the gateway and a platform's adapter say to each other.
// An adapter only translates: routing, permissions, splitting, pacing and retries are the gateway's.
package chat

import (
	"context"
	"io"
	"time"
)

// The limits that hold on every platform.
const (
	MaxEventBytes = 1 << 20  // a webhook's body, a socket's frame or an API's answer
	MaxFileBytes  = 20 << 20 // an attachment, either way
	MaxButtonData = 64
)

// Platform describes a chat service, and opens its adapter.
type Platform struct {
	Name     string // in lower case; in upper case it starts the names of its variables
	Title    string
	Guide    string // where a person gets the settings, in a sentence or two
	Slash    string // how to type a command, if the apps keep a leading / for themselves
	Settings []Setting

	// Open does no I/O. It is called only when every required setting has a value.
	Open func(get func(name string) string) (Adapter, error)
}

// Setting is a variable that a platform reads, from the environment or the vault.
type Setting struct {
	Name     string
	Help     string
	Required bool
	Secret   bool
	Advanced bool // setup does not ask for it
}

// Adapter is the link to one platform. Its methods are called concurrently.
// One that is also an [net/http.Handler] is served the requests for /NAME and
// below, but only while Listen runs.
type Adapter interface {
	Traits() Traits

	// Listen hands events to inbox, in order, until ctx ends or the link fails. It never
	// sleeps to try again: the gateway calls it anew unless the error is [Denied].
	// It leaves out the bot's own messages and those of other bots.
	Listen(ctx context.Context, inbox Inbox) error

	// Send makes one attempt to post a message that fits, and returns its id. Nothing in
	// the text may ping anyone. It works without Listen, unless Traits.Session is set.
	Send(ctx context.Context, message Outgoing) (id string, err error)
}

// Editor is an adapter whose messages can be changed. An edit that changes nothing is a success.
type Editor interface {
	Edit(ctx context.Context, id string, message Outgoing) error
}

// Typist is an adapter that can show, for a few seconds, that an answer to a message is on its way.
type Typist interface {
	Typing(ctx context.Context, to Address, message string) error
}

// Menu is an adapter whose platform can offer commands as a user types.
type Menu interface {
	Offer(ctx context.Context, commands []Command) error
}

// Command is a slash command, named without the slash.
type Command struct {
	Name, Help string
}

// Fetcher is an adapter whose attachments are downloaded apart. The gateway bounds the read.
type Fetcher interface {
	Fetch(ctx context.Context, file Attachment) (io.ReadCloser, error)
}

// Traits are what the gateway must know of a platform.
type Traits struct {
	// Fits reports whether Markdown, as Send would write it, is within the platform's limit for one message.
	Fits func(markdown string) bool

	Gap, GroupGap time.Duration // the least time between two posts or edits in a chat

	Buttons bool // Outgoing.Buttons are shown; otherwise the text names commands
	Files   bool // Outgoing.File is sent
	Session bool // Send needs the connection that Listen holds
	Letters bool // one reply for each message, no progress, and not a word to strangers
	Signed  bool // a signature admits each message, as a guest's, in place of an allow-list
}

// Inbox is where an adapter puts what it hears. It is safe for concurrent use.
type Inbox interface {
	// Receive stores an event, and is quick. Acknowledge the event only after it returns nil.
	// A repeat is dropped, with [ErrRepeat] on a Signed platform. Only there, a flood gives a [Limited] error.
	Receive(ctx context.Context, event Incoming) error

	// Heard notes that the platform's server has really answered: a login, a poll, a heartbeat or an event.
	Heard()

	// Skipped tells the operator of a message that was passed over, though someone may be waiting for an answer.
	Skipped(reason string)

	// Cursor is the adapter's own record of where to go on from. It survives a restart.
	Cursor() string
	SetCursor(cursor string) error

	// Undelivered reports that a message which Send had accepted failed later.
	Undelivered(chat, id string, cause error) error
}

// Address is a place to write to.
type Address struct {
	Chat   string `json:"chat"`
	Thread string `json:"thread,omitempty"`
	Group  bool   `json:"group,omitempty"` // others than the sender can read it
	Extra  string `json:"extra,omitempty"` // the adapter's own, given back with replies; a job's output has none
}

// Sender is who wrote or pressed. Only the ids count for permissions.
type Sender struct {
	ID    string `json:"id"`
	Name  string `json:"name,omitempty"`
	Alias string `json:"alias,omitempty"` // a second id that the platform vouches for, such as a phone number
}

// Incoming is a message, or the press of a button.
type Incoming struct {
	ID      string       `json:"id"` // unique within the chat, and the same when the event is sent again
	Address Address      `json:"address"`
	Sender  Sender       `json:"sender"`
	Text    string       `json:"text,omitempty"`   // the sender's own words, less any mention of the bot
	Quoted  string       `json:"quoted,omitempty"` // material that anyone may have written: a forward or a payload
	Files   []Attachment `json:"files,omitempty"`
	ReplyTo string       `json:"reply_to,omitempty"` // the id of the message that it answers
	Press   string       `json:"press,omitempty"`    // a Button's Data

	Mentioned bool   `json:"mentioned,omitempty"` // in a group: it names the bot
	AnswerTo  string `json:"answer_to,omitempty"` // PLATFORM[:CHAT[:THREAD]], if the operator sends answers elsewhere
}

// Attachment is a file that came with a message.
type Attachment struct {
	Name  string `json:"name,omitempty"`
	Type  string `json:"type,omitempty"` // MIME
	Size  int64  `json:"size,omitempty"` // 0 if unknown
	Voice bool   `json:"voice,omitempty"`
	Ref   string `json:"ref,omitempty"` // what Fetch needs; it is stored, so never a secret
}

// Outgoing is one message to post: text, or a file.
type Outgoing struct {
	Key     string // the same for every attempt, for platforms that drop repeats: up to 25 letters and digits
	Address Address
	ReplyTo string // the id of the message that it answers, or ""
	Text    string // Markdown
	Buttons []Button
	File    *File // with one, Text is empty
}

// Button is a choice under a message. A message has at most five.
type Button struct {
	Label string `json:"label"` // up to 20 characters
	Data  string `json:"data"`  // ASCII, up to MaxButtonData bytes
}

// File is an attachment to send.
type File struct {
	Name, Type string
	Data       []byte
}
