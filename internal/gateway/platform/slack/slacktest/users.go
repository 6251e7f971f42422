package slacktest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
)

type channel struct {
	id, kind string
	messages []*message
	posted   time.Time
	typing   bool
}

type message struct {
	object Object
	thread string
	byBot  bool
	blocks []block
	shown  chattest.Shown
}

func (c *channel) find(ts string) *message {
	if i := slices.IndexFunc(c.messages, func(m *message) bool { return m.shown.ID == ts }); i >= 0 {
		return c.messages[i]
	}
	return nil
}

func (s *Server) add(c *channel, user, thread string) *message {
	ts := s.newTS()
	m := &message{shown: chattest.Shown{ID: ts}, object: Object{"type": "message", "ts": ts, "user": user}}
	if first := c.find(thread); first != nil {
		m.thread, m.shown.ReplyTo, first.object["thread_ts"] = thread, thread, thread
		m.object["thread_ts"], m.object["parent_user_id"] = thread, first.object["user"]
	}
	c.messages = append(c.messages, m)
	return m
}

func (s *Server) addOwn(c *channel, thread string) *message {
	m := s.add(c, BotUser, thread)
	m.byBot, m.object["bot_id"] = true, "B0BOT"
	return m
}

// NewRoom makes a user with a direct chat, a direct chat of several people, or a thread in a channel.
func (s *Server) NewRoom(kind chattest.Kind) (chattest.Room, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := len(s.channels)
	c, room := &channel{id: fmt.Sprint("C", n), kind: "mpim"}, chattest.Room{User: fmt.Sprint("U", n)}
	switch kind {
	case chattest.Private:
		c.id, c.kind = fmt.Sprint("D", n), "im"
	case chattest.Thread:
		c.kind, room.Address.Thread = "channel", s.add(c, room.User, "").shown.ID
	}
	s.channels[c.id], room.Address.Chat, room.Address.Group = c, c.id, kind != chattest.Private
	return room, nil
}

// locked runs act on the channel of a room that NewRoom made.
func (s *Server) locked(room chattest.Room, act func(*channel)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	act(s.channels[room.Address.Chat])
}

func escape(typed string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(typed)
}

// Say has a user write. A reply goes in a thread under the message that it answers.
func (s *Server) Say(room chattest.Room, said chattest.Said) (string, error) {
	return s.SayWith(room, said, nil), nil
}

// SayWith is Say for a message with more or other fields, such as attachments.
func (s *Server) SayWith(room chattest.Room, said chattest.Said, more Object) (ts string) {
	s.locked(room, func(c *channel) {
		m := s.add(c, room.User, max(room.Address.Thread, said.ReplyTo))
		if ts, m.object["text"] = m.shown.ID, escape(said.Text); said.Mention {
			m.object["text"] = "<@" + BotUser + "> " + escape(said.Text)
		}
		if said.Bot {
			m.object["user"], m.object["bot_id"] = "U0OTHER", "B0OTHER"
		}
		if said.File != nil {
			id, address := s.store(said.File)
			file := Object{"id": id, "name": said.File.Name, "mimetype": said.File.Type, "size": len(said.File.Data), "url_private": address}
			if said.Voice {
				file["subtype"] = "slack_audio"
			}
			m.object["subtype"], m.object["files"] = "file_share", []Object{file}
		}
		maps.Copy(m.object, more)
		s.announce(c, m.object)
		if said.Mention && c.kind == "channel" {
			mention := maps.Clone(m.object)
			mention["type"] = "app_mention"
			s.announce(c, mention)
		}
	})
	return ts
}

// Redeliver sends a message's event again.
func (s *Server) Redeliver(room chattest.Room, ts string) error {
	s.locked(room, func(c *channel) { s.announce(c, c.find(ts).object) })
	return nil
}

// Press has a user press a button.
func (s *Server) Press(room chattest.Room, ts, label string) error {
	err := fmt.Errorf("no button is labelled %q", label)
	s.locked(room, func(c *channel) {
		m := c.find(ts)
		for _, row := range m.blocks {
			for _, button := range row.Elements {
				if button.Text.Text == label {
					err = nil
					s.deliver("interactive", Object{
						"type": "block_actions", "user": Object{"id": room.User}, "channel": Object{"id": c.id}, "message": m.object,
						"actions": []Object{{"block_id": row.ID, "action_id": button.ID, "value": button.Value, "action_ts": s.newTS()}},
					})
				}
			}
		}
	})
	return err
}

// Command has a user run a slash command.
func (s *Server) Command(room chattest.Room, name, words string) {
	s.locked(room, func(c *channel) {
		s.deliver("slash_commands", Object{"command": name, "text": escape(words), "channel_id": c.id, "user_id": room.User, "trigger_id": s.newTS()})
	})
}

// Seen returns the bot's messages in a thread, or in a channel and all its threads.
func (s *Server) Seen(room chattest.Room) (all []chattest.Shown, err error) {
	s.locked(room, func(c *channel) {
		for _, m := range c.messages {
			if m.byBot && (room.Address.Thread == "" || room.Address.Thread == m.thread) {
				all = append(all, m.shown)
			}
		}
	})
	return all, nil
}

// SawTyping reports whether the bot has set a status in one of a channel's threads.
func (s *Server) SawTyping(room chattest.Room) (typing bool, err error) {
	s.locked(room, func(c *channel) { typing = c.typing })
	return typing, nil
}
