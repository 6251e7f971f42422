package telegramtest

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
)

const topicID = 2

var entityPattern = regexp.MustCompile(`(?:^|\s)(/\w+(?:@\w+)?|@\w{4,})`)

type room struct {
	id       int64
	forum    bool
	messages []*message // a message's id is its index plus firstID
	typing   bool
	blocked  bool
	recent   window
}

const firstID = topicID + 1

type message struct {
	object Object // as updates carry it
	thread string

	byBot   bool
	source  string
	shown   chattest.Shown
	buttons []button
}

func (r *room) find(id string) *message {
	if n, _ := strconv.Atoi(id); n >= firstID && n-firstID < len(r.messages) {
		return r.messages[n-firstID]
	}
	return nil
}

func (r *room) add(from Object, thread string) *message {
	id, kind := len(r.messages)+firstID, "private"
	if r.id < 0 {
		kind = "supergroup"
	}
	m := &message{thread: thread, shown: chattest.Shown{ID: strconv.Itoa(id)}, object: Object{
		"message_id": id, "date": time.Now().Unix(), "from": from, "chat": Object{"id": r.id, "type": kind, "is_forum": r.forum},
	}}
	if thread != "" {
		m.object["message_thread_id"], m.object["is_topic_message"] = topicID, true
		m.object["reply_to_message"] = Object{"message_id": topicID, "date": 1, "from": me(), "forum_topic_created": Object{"name": "Topic"}}
	}
	r.messages = append(r.messages, m)
	return m
}

// NewRoom makes a user with a private chat, a supergroup, or a topic in a forum. Users' ids count up from 1001.
func (s *Server) NewRoom(kind chattest.Kind) (chattest.Room, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	user := int64(1001 + len(s.chats))
	r := &room{id: user, forum: kind == chattest.Thread}
	if kind != chattest.Private {
		r.id = -1_000_000_000_000 - user
	}
	address := chat.Address{Chat: strconv.FormatInt(r.id, 10), Group: r.id < 0}
	if r.forum {
		address.Thread = strconv.Itoa(topicID)
	}
	s.chats[address.Chat] = r
	return chattest.Room{Address: address, User: strconv.FormatInt(user, 10)}, nil
}

// inRoom acts on a room under the lock.
func (s *Server) inRoom(place chattest.Room, act func(*room) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.chats[place.Address.Chat]
	if r == nil {
		return fmt.Errorf("there is no chat %q", place.Address.Chat)
	}
	return act(r)
}

func userOf(place chattest.Room, bot bool) Object {
	id, _ := strconv.ParseInt(place.User, 10, 64)
	return Object{"id": id, "is_bot": bot, "first_name": "User", "last_name": place.User}
}

func units(s string) int { return len(utf16.Encode([]rune(s))) }

// Say has a user write. For a second person in a group, give a room with another User.
func (s *Server) Say(place chattest.Room, said chattest.Said) (id string, err error) {
	return s.SayWith(place, said, nil)
}

// SayWith is Say for a message with more fields, such as forward_origin.
func (s *Server) SayWith(place chattest.Room, said chattest.Said, more Object) (id string, err error) {
	err = s.inRoom(place, func(r *room) error {
		m := r.add(userOf(place, said.Bot), place.Address.Thread)
		id, r.blocked = m.shown.ID, false
		if said.Mention {
			said.Text = "@" + BotName + " " + said.Text
		}
		textField, entitiesField := "text", "entities"
		if said.File != nil {
			textField, entitiesField = "caption", "caption_entities"
			s.attach(m.object, said)
		}
		m.object[textField], m.object[entitiesField] = said.Text, entitiesIn(said.Text)
		if earlier := r.find(said.ReplyTo); earlier != nil {
			m.object["reply_to_message"] = earlier.object
		}
		for name, value := range more {
			m.object[name] = value
		}
		s.push(Object{"message": m.object})
		return nil
	})
	return id, err
}

func entitiesIn(text string) (entities []Object) {
	for _, at := range entityPattern.FindAllStringSubmatchIndex(text, -1) {
		kind := "mention"
		if text[at[2]] == '/' {
			kind = "bot_command"
		}
		entities = append(entities, Object{"type": kind, "offset": units(text[:at[2]]), "length": at[3] - at[2]})
	}
	return entities
}

func (s *Server) attach(object Object, said chattest.Said) {
	id := rand.Text()
	s.files[id] = said.File.Data
	file := Object{"file_id": id, "file_size": len(said.File.Data), "mime_type": said.File.Type}
	switch {
	case said.Voice:
		object["voice"] = file
	case strings.HasPrefix(said.File.Type, "image/"):
		file["width"] = 800
		object["photo"] = []Object{{"file_id": "thumbnail", "width": 90}, file}
	default:
		file["file_name"] = said.File.Name
		object["document"] = file
	}
}

// Redeliver queues a user's message again.
func (s *Server) Redeliver(place chattest.Room, id string) error {
	return s.inRoom(place, func(r *room) error {
		m := r.find(id)
		if m == nil {
			return fmt.Errorf("there is no message %q", id)
		}
		s.push(Object{"message": m.object})
		return nil
	})
}

// Press has a user press a button.
func (s *Server) Press(place chattest.Room, id, label string) error {
	return s.inRoom(place, func(r *room) error {
		if m := r.find(id); m != nil {
			if i := slices.IndexFunc(m.buttons, func(b button) bool { return b.Text == label }); i >= 0 {
				query := strconv.Itoa(len(s.presses) + 1)
				s.presses[query] = false
				s.push(Object{"callback_query": Object{"id": query, "from": userOf(place, false), "message": m.object, "data": m.buttons[i].Data}})
				return nil
			}
		}
		return fmt.Errorf("message %q has no button %q", id, label)
	})
}

// Block has a user block the bot, until the user next writes.
func (s *Server) Block(place chattest.Room) error {
	return s.inRoom(place, func(r *room) error {
		r.blocked = true
		return nil
	})
}

// Seen returns the bot's messages in a chat or a topic.
func (s *Server) Seen(place chattest.Room) (all []chattest.Shown, err error) {
	err = s.inRoom(place, func(r *room) error {
		for _, m := range r.messages {
			if m.byBot && m.thread == place.Address.Thread {
				all = append(all, m.shown)
			}
		}
		return nil
	})
	return all, err
}

// SawTyping reports whether the bot has typed in a chat.
func (s *Server) SawTyping(place chattest.Room) (typing bool, err error) {
	err = s.inRoom(place, func(r *room) error {
		typing = r.typing
		return nil
	})
	return typing, err
}
