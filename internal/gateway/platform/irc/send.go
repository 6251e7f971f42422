package irc

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/ergochat/irc-go/ircmsg"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/markup"
	"github.com/assay-agent/assay/internal/text"
)

const (
	maxLine   = 512
	maxNick   = 30
	maxTarget = 64
	maxLines  = 4 // in one message, which is well within what a server holds unread

	// The server relays a line with the bot's nick, user and host before it, and cuts what is then too long.
	maxText = maxLine - len(":!@ PRIVMSG  :\r\n"+inert) - maxNick - maxUnderscores - 11 - 64 - maxTarget

	inert = "\u200b"
)

// lines is Markdown as plain lines that hold no control character, and so no CTCP.
func lines(markdown string) (all []string) {
	plain := strings.NewReplacer("\r", "\n", "\t", "    ").Replace(markup.Plain(markdown))
	for line := range strings.Lines(plain) {
		line = strings.TrimRight(strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return -1
			}
			return r
		}, line), " ")
		for line != "" {
			part := text.Head(line, maxText)
			if space := strings.LastIndexByte(part, ' '); len(part) < len(line) && space > maxText/2 {
				part = part[:space]
			}
			line = strings.TrimLeft(line[len(part):], " ")
			all = append(all, part)
		}
	}
	return all
}

func fits(markdown string) bool { return len(lines(markdown)) <= maxLines }

// Send returns the message's key as its id: nothing on IRC can refer to a message.
func (a *adapter) Send(ctx context.Context, message chat.Outgoing) (string, error) {
	s := a.live.Load()
	if s == nil {
		return "", errOffline
	}
	if err := s.send(ctx, message); err != nil {
		return "", a.scrub(err)
	}
	return message.Key, nil
}

func (s *session) send(ctx context.Context, message chat.Outgoing) error {
	target, err := s.locate(ctx, message.Address)
	if err != nil {
		return err
	}
	var commands []ircmsg.Message
	for _, line := range lines(message.Text) {
		// ChanServ and other bots take "!op someone" in a channel for an order.
		if isChannel(target) && strings.IndexAny(line, "!.`") == 0 {
			line = inert + line
		}
		commands = append(commands, command("PRIVMSG", target, line))
	}
	replies, err := s.ask(ctx, nil, commands...)
	m, refused := refusal(replies, target)
	switch {
	case !refused:
		return err
	case m.Command == errTargetTooFast:
		return chat.TooFast(time.Minute)
	case !isChannel(target):
		return chat.Errorf(chat.Closed, "%s: %s", target, param(m, -1))
	}
	return chat.Errorf(chat.Refused, "%s: %s; the bot must be in the channel (IRC_CHANNEL) and allowed to speak", target, param(m, -1))
}

// locate finds the nick that an account has now, so that no answer goes to whoever took its last one.
func (s *session) locate(ctx context.Context, to chat.Address) (string, error) {
	if isChannel(to.Chat) || s.trustNicks {
		if !isTarget(to.Chat) {
			return "", chat.Errorf(chat.Refused, "%q is no nick or channel", to.Chat)
		}
		return to.Chat, nil
	}
	for _, nick := range slices.CompactFunc([]string{s.lastNick(to.Chat), to.Extra, to.Chat}, sameName) {
		if !isTarget(nick) {
			continue
		}
		if account, _, err := s.whois(ctx, nick); err != nil || account != "" && sameName(account, to.Chat) {
			return nick, err
		}
	}
	return "", chat.Errorf(chat.Closed, "the account %q is not logged in under a nick that the bot knows", to.Chat)
}
