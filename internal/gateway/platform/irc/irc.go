// Package irc is the adapter for IRC. People are known by their accounts with the network's services, since anyone can take a nick.
package irc

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
	"github.com/assay-agent/assay/internal/gateway/chat/socket"
)

// Platform describes IRC.
func Platform() chat.Platform {
	return chat.Platform{
		Name:  "irc",
		Title: "IRC",
		Guide: "Choose a nick for the bot, and register it with the network's NickServ. The people who talk to it must be logged in to accounts of their own.",
		Slash: "If your client keeps / for itself, type //new.",
		Settings: []chat.Setting{
			{Name: "IRC_SERVER", Help: "the server's name, such as irc.libera.chat", Required: true},
			{Name: "IRC_NICKNAME", Help: "the bot's nick", Required: true},
			{Name: "IRC_CHANNEL", Help: "the channels to join, with commas between them; none for private messages only"},
			{Name: "IRC_NICKSERV_PASSWORD", Help: "the password of the bot's account, if it has one", Secret: true},
			{Name: "IRC_ACCOUNT", Help: "the bot's account, if that is not its nick", Advanced: true},
			{Name: "IRC_PORT", Help: "6697 with TLS and 6667 without, if empty", Advanced: true},
			{Name: "IRC_USE_TLS", Help: "false sends everything in the clear, passwords too", Advanced: true},
			{Name: "IRC_CA_FILE", Help: "a PEM file with the certificate that signed the server's", Advanced: true},
			{Name: "IRC_SERVER_PASSWORD", Help: "the password of the server or bouncer", Secret: true, Advanced: true},
			{Name: "IRC_TRUST_NICKS", Help: "true knows people by nick, so that whoever takes your nick has your rights", Advanced: true},
		},
		Open: open,
	}
}

type adapter struct {
	server                                  socket.Server
	secure, trustNicks                      bool
	nick, account, password, serverPassword string
	channels                                []string

	live atomic.Pointer[session]
}

func open(get func(string) string) (chat.Adapter, error) {
	a := &adapter{nick: get("IRC_NICKNAME"), password: get("IRC_NICKSERV_PASSWORD"), serverPassword: get("IRC_SERVER_PASSWORD")}
	a.account = cmp.Or(get("IRC_ACCOUNT"), a.nick)
	var problems [3]error
	a.secure, problems[0] = socket.Flag(get, "IRC_USE_TLS", true)
	a.trustNicks, problems[1] = socket.Flag(get, "IRC_TRUST_NICKS", false)
	port := "6697"
	if !a.secure {
		port = "6667"
	}
	a.server, problems[2] = socket.Variables{Host: "IRC_SERVER", Port: "IRC_PORT", CAFile: "IRC_CA_FILE"}.Read(get, port)
	if err := cmp.Or(problems[:]...); err != nil {
		return nil, err
	}
	if !isTarget(a.nick) || isChannel(a.nick) || len(a.nick) > maxNick {
		return nil, fmt.Errorf("IRC_NICKNAME must be one word of up to %d letters and digits", maxNick)
	}
	a.channels = strings.FieldsFunc(get("IRC_CHANNEL"), func(r rune) bool { return r == ',' || r == ' ' })
	for _, channel := range a.channels {
		if !isChannel(channel) || !isTarget(channel) {
			return nil, errors.New("IRC_CHANNEL must list names that start with #, such as #ops,#dev; in a shell, put quotes around them")
		}
	}
	return a, nil
}

func (a *adapter) Traits() chat.Traits {
	return chat.Traits{Fits: fits, Gap: time.Second, GroupGap: 2 * time.Second, Session: true}
}

// scrub makes a server's words fit for an error.
func (a *adapter) scrub(err error) error {
	return (&rest.Client{Secrets: []string{a.password, a.serverPassword}}).Scrub(err)
}

func isChannel(name string) bool { return strings.HasPrefix(name, "#") || strings.HasPrefix(name, "&") }

// isTarget reports whether a name stands for one nick or channel, and for no list, mask or further parameter.
func isTarget(name string) bool {
	if name == "" || len(name) > maxTarget || strings.ContainsFunc(name, unicode.IsControl) || strings.ContainsAny(name, " ,") {
		return false
	}
	return isChannel(name) || !strings.ContainsAny(name, ":$*?!@%+~")
}
