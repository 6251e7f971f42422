package irc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/ergochat/irc-go/ircmsg"
	"github.com/ergochat/irc-go/ircreader"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/socket"
)

const (
	answerTimeout = time.Minute
	maxReplies    = 200
	maxKnownNicks = 1000
)

var errOffline = errors.New("the bot is not connected to its server")

// session is one connection. The library's own client would reconnect, sleep and log.
type session struct {
	*adapter
	conn   net.Conn
	reader *ircreader.Reader
	end    context.CancelCauseFunc
	ended  <-chan struct{}
	turn   chan struct{} // held by the one exchange that is under way

	accountTag bool // the server names the sender's account on each message
	exchanges  int

	mu      sync.Mutex
	self    string // the nick that the bot has now
	pending *exchange
	nicks   map[string]string // the last nick of each account
}

// exchange gathers the server's replies to some commands.
type exchange struct {
	last    func(ircmsg.Message) bool
	replies []ircmsg.Message
	done    chan struct{}
}

func command(name string, params ...string) ircmsg.Message {
	return ircmsg.MakeMessage(nil, "", name, params...)
}

// param returns a parameter, counted from the end if i is negative, or "".
func param(m ircmsg.Message, i int) string {
	if i < 0 {
		i += len(m.Params)
	}
	if i < 0 || i >= len(m.Params) {
		return ""
	}
	return m.Params[i]
}

func (s *session) write(commands ...ircmsg.Message) error {
	var lines []byte
	for _, c := range commands {
		line, err := c.LineBytesStrict(true, maxLine) // refuses CR, LF and NUL
		if err != nil {
			return chat.Errorf(chat.Refused, "%s cannot be sent: %w", c.Command, err)
		}
		lines = append(lines, line...)
	}
	_, err := s.conn.Write(lines)
	return err
}

// read returns the next message that is not the server's PING.
func (s *session) read() (ircmsg.Message, error) {
	for {
		line, err := s.reader.ReadLine()
		if err != nil {
			return ircmsg.Message{}, fmt.Errorf("the connection was lost: %w", err)
		}
		m, err := ircmsg.ParseLine(string(line))
		switch {
		case err != nil:
		case m.Command == "ERROR":
			return m, fmt.Errorf("the server closed the connection: %s", param(m, -1))
		case m.Command == "PING":
			if err := s.write(command("PONG", m.Params...)); err != nil {
				return m, err
			}
		default:
			return m, nil
		}
	}
}

// ask sends commands, and returns the replies up to the one that last accepts. With no last it ends them
// with a PING, which the server answers only after it has worked through them at its own pace.
// So the server never holds more than one exchange unread, and has no cause to see a flood.
func (s *session) ask(ctx context.Context, last func(ircmsg.Message) bool, commands ...ircmsg.Message) ([]ircmsg.Message, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if last == nil {
		s.exchanges++
		token := strconv.Itoa(s.exchanges)
		commands = append(commands, command("PING", token))
		last = func(m ircmsg.Message) bool { return m.Command == "PONG" && param(m, -1) == token }
	}
	e := &exchange{last: last, done: make(chan struct{})}
	s.mu.Lock()
	s.pending = e
	s.mu.Unlock()
	silence := time.AfterFunc(answerTimeout, func() { s.end(errors.New("the server has not answered for a minute")) })
	defer silence.Stop()
	if err := s.write(commands...); err != nil {
		return nil, err
	}
	// Even if ctx ends: the next exchange must not get these replies.
	select {
	case <-e.done:
		return e.replies, nil
	case <-s.ended:
		return nil, errOffline
	}
}

// note follows the bot's nick, and gives a reply to the exchange that waits for it.
func (s *session) note(m ircmsg.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m.Command == "NICK" && sameName(m.Nick(), s.self) {
		s.self = param(m, 0)
	}
	e := s.pending
	if e == nil {
		return
	}
	if _, err := strconv.Atoi(m.Command); err == nil && len(e.replies) < maxReplies && m.Command != rplNames {
		e.replies = append(e.replies, m)
	}
	if e.last(m) {
		s.pending = nil
		close(e.done)
	}
}

func sameName(a, b string) bool { return socket.Fold(a) == socket.Fold(b) }

func (s *session) ownNick() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.self
}

func (s *session) remember(account, nick string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.nicks) >= maxKnownNicks {
		clear(s.nicks)
	}
	s.nicks[account] = nick
}

func (s *session) lastNick(account string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.nicks[account]
}

// whois returns the account that a nick is logged in to, or "", and its nick!user@host.
func (s *session) whois(ctx context.Context, nick string) (account, source string, err error) {
	replies, err := s.ask(ctx, func(m ircmsg.Message) bool {
		return m.Command == rplTryAgain || sameName(param(m, 1), nick) && (m.Command == rplEndOfWhois || m.Command == errNoSuchNick)
	}, command("WHOIS", nick))
	for _, m := range replies {
		switch {
		case m.Command == rplTryAgain:
			return "", "", chat.TooFast(10 * time.Second)
		case !sameName(param(m, 1), nick):
		case m.Command == rplWhoisUser:
			source = param(m, 1) + "!" + param(m, 2) + "@" + param(m, 3)
		case m.Command == rplWhoisAccount && len(m.Params) > 3:
			account = socket.Fold(param(m, 2))
		}
	}
	return account, source, err
}
