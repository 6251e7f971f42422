package discordtest

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
)

type channel struct {
	id       string
	inGuild  bool
	messages []*message
	posted   []time.Time
	typing   bool
}

type message struct {
	object  Object
	byBot   bool
	nonce   string
	shown   chattest.Shown
	buttons []button
}

func (c *channel) find(id string) *message {
	if i := slices.IndexFunc(c.messages, func(m *message) bool { return m.shown.ID == id }); i >= 0 {
		return c.messages[i]
	}
	return nil
}

func (s *Server) add(c *channel, author Object) *message {
	id := s.newID()
	m := &message{shown: chattest.Shown{ID: id}, object: Object{"id": id, "channel_id": c.id, "type": 0, "author": author}}
	c.messages = append(c.messages, m)
	return m
}

// NewRoom makes a user and a channel. A thread is a channel like any other.
func (s *Server) NewRoom(kind chattest.Kind) (chattest.Room, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &channel{id: s.newID(), inGuild: kind != chattest.Private}
	s.channels[c.id] = c
	return chattest.Room{Address: chat.Address{Chat: c.id, Group: c.inGuild}, User: s.newID()}, nil
}

// enter takes the lock, and returns the channel of a room that NewRoom made.
func (s *Server) enter(room chattest.Room) *channel {
	s.mu.Lock()
	return s.channels[room.Address.Chat]
}

// Say has a user write.
func (s *Server) Say(room chattest.Room, said chattest.Said) (string, error) {
	return s.SayWith(room, said, nil), nil
}

// SayWith is Say for a message with more fields, such as message_snapshots.
func (s *Server) SayWith(room chattest.Room, said chattest.Said, more Object) string {
	c := s.enter(room)
	defer s.mu.Unlock()
	m := s.add(c, Object{"id": room.User, "username": "user", "bot": said.Bot})
	if m.object["content"] = said.Text; said.Mention {
		m.object["content"], m.object["mentions"] = "<@"+BotID+"> "+said.Text, []Object{{"id": BotID, "username": "assay"}}
	}
	if earlier := c.find(said.ReplyTo); earlier != nil {
		m.object["type"], m.object["message_reference"], m.object["referenced_message"] = 19, Object{"message_id": said.ReplyTo}, earlier.object
	}
	if file := said.File; file != nil {
		id := s.newID()
		s.files[id] = file.Data
		m.object["attachments"] = []Object{{"id": id, "filename": file.Name, "content_type": file.Type, "size": len(file.Data), "url": "http://" + s.Addr() + "/attachments/" + id}}
	}
	if said.Voice {
		m.object["flags"] = 1 << 13
	}
	maps.Copy(m.object, more)
	s.emit("MESSAGE_CREATE", c, m.object)
	return m.shown.ID
}

// Redeliver sends a message's event again.
func (s *Server) Redeliver(room chattest.Room, id string) error {
	c := s.enter(room)
	defer s.mu.Unlock()
	s.emit("MESSAGE_CREATE", c, c.find(id).object)
	return nil
}

// Press has a user press a button.
func (s *Server) Press(room chattest.Room, id, label string) error {
	c := s.enter(room)
	defer s.mu.Unlock()
	m := c.find(id)
	for _, b := range m.buttons {
		if b.Label == label {
			s.interact(c, room, Object{"type": 3, "message": m.object, "data": Object{"component_type": 2, "custom_id": b.ID}})
			return nil
		}
	}
	return fmt.Errorf("no button is labelled %q", label)
}

// Command has a user run a slash command.
func (s *Server) Command(room chattest.Room, name string, options ...Object) {
	c := s.enter(room)
	defer s.mu.Unlock()
	s.interact(c, room, Object{"type": 2, "data": Object{"type": 1, "name": name, "options": options}})
}

func (s *Server) interact(c *channel, room chattest.Room, event Object) {
	id, user := s.newID(), Object{"id": room.User, "username": "user"}
	s.pending[id] = rand.Text()
	event["id"], event["token"], event["channel_id"] = id, s.pending[id], c.id
	if c.inGuild {
		event["member"] = Object{"user": user}
	} else {
		event["user"] = user
	}
	s.emit("INTERACTION_CREATE", c, event)
}

// Seen returns the bot's messages in a channel.
func (s *Server) Seen(room chattest.Room) (all []chattest.Shown, err error) {
	c := s.enter(room)
	defer s.mu.Unlock()
	for _, m := range c.messages {
		if m.byBot {
			all = append(all, m.shown)
		}
	}
	return all, nil
}

// SawTyping reports whether the bot has typed in a channel.
func (s *Server) SawTyping(room chattest.Room) (bool, error) {
	c := s.enter(room)
	defer s.mu.Unlock()
	return c.typing, nil
}
