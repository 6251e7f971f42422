package irc

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/ergochat/irc-go/ircmsg"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

// The numeric replies that matter.
const (
	rplWelcome       = "001"
	rplISupport      = "005"
	rplTryAgain      = "263"
	rplWhoisUser     = "311"
	rplEndOfWhois    = "318"
	rplWhoisAccount  = "330"
	rplNames         = "353"
	rplEndOfMOTD     = "376"
	errNoSuchNick    = "401"
	errNoMOTD        = "422"
	errBadNick       = "432"
	errNickInUse     = "433"
	errUnavailable   = "437"
	errBadPassword   = "464"
	errBanned        = "465"
	errChannelFull   = "471"
	errTargetTooFast = "707"
	errCallerID      = "716"
	errNickLocked    = "902"
	rplSASLSuccess   = "903"
	errSASLFail      = "904"
	errSASLTooLong   = "905"
)

const (
	saslChunk      = 400
	maxUnderscores = 3
)

// greeting is the state of registration.
type greeting struct {
	offered  []string
	loggedIn bool
	botMode  string
}

// register logs in, and returns the user mode that marks a bot, if there is one.
func (s *session) register() (botMode string, err error) {
	silence := time.AfterFunc(answerTimeout, func() {
		s.end(errors.New("the server has not let the bot in within a minute; check IRC_PORT and IRC_USE_TLS"))
	})
	defer silence.Stop()
	next := []ircmsg.Message{command("CAP", "LS", "302"), command("NICK", s.self), command("USER", "assay", "0", "*", "Assay")}
	if s.serverPassword != "" {
		next = slices.Insert(next, 1, command("PASS", s.serverPassword))
	}
	for g := new(greeting); ; {
		if err := s.write(next...); err != nil {
			return "", err
		}
		m, err := s.read()
		if err != nil || m.Command == rplEndOfMOTD || m.Command == errNoMOTD {
			return g.botMode, err
		}
		if next, err = s.greet(g, m); err != nil {
			return "", err
		}
	}
}

// greet returns the answer to one message of the registration.
func (s *session) greet(g *greeting, m ircmsg.Message) ([]ircmsg.Message, error) {
	switch m.Command {
	case "CAP":
		return s.negotiate(g, m), nil
	case "AUTHENTICATE":
		return saslPlain(s.account, s.password), nil
	case rplSASLSuccess:
		g.loggedIn = true
		return []ircmsg.Message{command("CAP", "END")}, nil
	case errSASLFail, errSASLTooLong, errNickLocked:
		return nil, chat.Errorf(chat.Denied, "the login as %s failed: %s; check IRC_NICKSERV_PASSWORD and IRC_ACCOUNT", s.account, param(m, -1))
	case errBadPassword:
		return nil, chat.Errorf(chat.Denied, "%s; check IRC_SERVER_PASSWORD", param(m, -1))
	case errBanned:
		return nil, chat.Errorf(chat.Denied, "the server has banned the bot: %s", param(m, -1))
	case errBadNick:
		return nil, chat.Errorf(chat.Denied, "%s; choose another IRC_NICKNAME", param(m, -1))
	case errNickInUse, errUnavailable: // often by the bot's own last connection
		if s.self += "_"; len(s.self) > len(s.nick)+maxUnderscores {
			return nil, chat.Errorf(chat.Passing, "the nick %s is taken; wait, or choose another IRC_NICKNAME", s.nick)
		}
		return []ircmsg.Message{command("NICK", s.self)}, nil
	case rplWelcome:
		if s.self = param(m, 0); s.password != "" && !g.loggedIn {
			return nil, errors.New("the server offers no SASL login: its services are down, or it has none and IRC_NICKSERV_PASSWORD must be unset")
		}
	case rplISupport:
		for _, token := range m.Params {
			if mode, ok := strings.CutPrefix(token, "BOT="); ok {
				g.botMode = mode
			}
		}
	}
	return nil, nil
}

func (s *session) negotiate(g *greeting, m ircmsg.Message) []ircmsg.Message {
	listed := strings.Fields(param(m, -1))
	switch param(m, 1) {
	case "LS":
		for _, capability := range listed {
			name, _, _ := strings.Cut(capability, "=")
			// Tags bring ids and the mark of a bot; batches tell replayed history from news.
			wanted := name == "account-tag" || name == "message-tags" || name == "batch" || name == "sasl" && s.password != ""
			if wanted && !slices.Contains(g.offered, name) {
				g.offered = append(g.offered, name)
			}
		}
		if len(m.Params) > 3 { // the list goes on
			return nil
		}
		if len(g.offered) > 0 {
			return []ircmsg.Message{command("CAP", "REQ", strings.Join(g.offered, " "))}
		}
	case "ACK":
		if s.accountTag = slices.Contains(listed, "account-tag"); slices.Contains(listed, "sasl") {
			return []ircmsg.Message{command("AUTHENTICATE", "PLAIN")}
		}
	case "NEW", "DEL":
		return nil
	}
	return []ircmsg.Message{command("CAP", "END")}
}

func saslPlain(account, password string) (lines []ircmsg.Message) {
	encoded := base64.StdEncoding.EncodeToString([]byte("\x00" + account + "\x00" + password))
	for chunk := range slices.Chunk([]byte(encoded), saslChunk) {
		lines = append(lines, command("AUTHENTICATE", string(chunk)))
	}
	if len(encoded)%saslChunk == 0 {
		lines = append(lines, command("AUTHENTICATE", "+"))
	}
	return lines
}

// refusal returns the first reply that turns down a command for a target.
func refusal(replies []ircmsg.Message, target string) (ircmsg.Message, bool) {
	for _, m := range replies {
		failed := m.Command >= "400" && m.Command < "600" || m.Command == errTargetTooFast || m.Command == errCallerID
		if failed && sameName(param(m, 1), target) {
			return m, true
		}
	}
	return ircmsg.Message{}, false
}

func (s *session) join(ctx context.Context, channel string) error {
	replies, err := s.ask(ctx, nil, command("JOIN", channel))
	m, refused := refusal(replies, channel)
	if !refused {
		return err
	}
	fault := chat.Denied
	if m.Command == errChannelFull || m.Command == errUnavailable {
		fault = chat.Passing
	}
	return chat.Errorf(fault, "the bot cannot join %s: %s; let it in, or take the channel out of IRC_CHANNEL", channel, param(m, -1))
}
