// Package irctest plays the users of a real InspIRCd, whose accounts Anope keeps.
package irctest

import (
	"crypto/rand"
	"crypto/tls"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
)

const password = "open-sesame"

// Rig is a new bot, with a channel of its own, on the network that .ci/chat-servers starts.
type Rig struct {
	*chattest.Link
	Nick, Channel string

	t              testing.TB
	server, caFile string
	tls            *tls.Config
	users          sync.Map // account to *Client
}

// New registers a bot. It skips the test if there is no server.
func New(t testing.TB) *Rig {
	t.Helper()
	r := &Rig{t: t, server: chattest.Server(t, "ASSAY_TEST_IRC"), Channel: "#" + NewName()}
	r.Link = chattest.NewLink(t, r.server)
	r.caFile, r.tls = chattest.Certificate(t)
	bot, err := r.Register()
	if err == nil {
		r.Nick, err = bot.Nick, bot.Do("ERROR", "QUIT")
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// NewName returns a nick that nobody has.
func NewName() string { return "u" + strings.ToLower(rand.Text()[:10]) }

// Register connects a new user, who is logged in to an account of the nick's name.
func (r *Rig) Register() (*Client, error) {
	c, err := r.Connect(NewName())
	if err != nil {
		return nil, err
	}
	r.users.Store(c.Nick, c)
	return c, c.Do(" 900 ", "PRIVMSG NickServ :REGISTER "+password)
}

// User returns the client of a room's user.
func (r *Rig) User(room chattest.Room) *Client {
	c, _ := r.users.Load(room.User)
	return c.(*Client)
}

// Settings implements [chattest.Rig].
func (r *Rig) Settings() map[string]string {
	host, port, _ := net.SplitHostPort(r.Addr())
	return map[string]string{
		"IRC_SERVER": host, "IRC_PORT": port, "IRC_CA_FILE": r.caFile,
		"IRC_NICKNAME": r.Nick, "IRC_NICKSERV_PASSWORD": password, "IRC_CHANNEL": r.Channel,
	}
}

// WrongSettings implements [chattest.Rig].
func (r *Rig) WrongSettings() map[string]string {
	settings := r.Settings()
	settings["IRC_NICKSERV_PASSWORD"] = rand.Text()
	return settings
}

// Cannot implements [chattest.Rig].
func (r *Rig) Cannot(ability chattest.Ability) string {
	switch ability {
	case chattest.Threads, chattest.Replies, chattest.Attachments, chattest.VoiceNotes, chattest.Keys:
		return "IRC has only lines of text"
	case chattest.Retries, chattest.Backlog, chattest.Redelivery:
		return "an IRC server keeps nothing, and takes no acknowledgement"
	case chattest.Limits:
		return "the server slows a fast client down, and refuses nothing"
	}
	return ""
}

// NewRoom implements [chattest.Rig]. Every group is the rig's one channel.
func (r *Rig) NewRoom(kind chattest.Kind) (chattest.Room, error) {
	c, err := r.Register()
	if err != nil {
		return chattest.Room{}, err
	}
	room := chattest.Room{User: c.Nick, Address: chat.Address{Chat: c.Nick}}
	if kind != chattest.Private {
		room.Address, err = chat.Address{Chat: r.Channel, Group: true}, c.Do(" 366 ", "JOIN "+r.Channel)
	}
	return room, err
}

// Say implements [chattest.Rig]. What is said while the bot is away is lost.
func (r *Rig) Say(room chattest.Room, message chattest.Said) (string, error) {
	c, target := r.User(room), r.Nick
	if room.Address.Group {
		target = room.Address.Chat
	}
	if message.Mention {
		message.Text = r.Nick + ": " + message.Text
	}
	lines := []string{"PRIVMSG " + target + " :" + message.Text}
	if message.Bot {
		lines = []string{"MODE " + c.Nick + " +B", lines[0], "MODE " + c.Nick + " -B"}
	}
	token := rand.Text()
	return "", c.Do(token, append(lines, "PING "+token)...)
}

// Seen gives each line as a message. IRC has no ping: a client highlights what its user tells it to.
func (r *Rig) Seen(room chattest.Room) (all []chattest.Shown, err error) {
	for _, m := range r.User(room).Heard("PRIVMSG") {
		if strings.HasPrefix(m.Nick(), r.Nick) && (m.Params[0] == r.Channel) == room.Address.Group {
			all = append(all, chattest.Shown{Text: m.Params[1]})
		}
	}
	return all, nil
}
