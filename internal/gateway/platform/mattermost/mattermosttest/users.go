// Package mattermosttest is a fake Mattermost server, written from its API reference and source.
package mattermosttest

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest/stage"
)

const (
	botID   = "bot00000000000000000000000"
	botName = "assay"
)

// Server is a [chattest.Rig].
type Server struct {
	*stage.Stage
	stage.Caller

	t       testing.TB
	actions stage.Table[gjson.Result] // by post
	posts   stage.Table[stage.Object]

	mu      sync.Mutex
	history map[string][]stage.Object // by channel, oldest first
	clock   int64
	listed  bool
}

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	s, mux := &Server{t: t, history: map[string][]stage.Object{}}, http.NewServeMux()
	s.Stage = stage.New(t, s.authorized(mux), map[chattest.Ability]string{
		chattest.Replies: "a reply is a post in a thread, and names only its root", chattest.VoiceNotes: "Mattermost has none",
	})
	s.route(mux)
	return s
}

// Settings implements [chattest.Rig]. The callback's address stands for the one that ServedAt gives.
func (s *Server) Settings() map[string]string {
	return map[string]string{"MATTERMOST_URL": s.URL, "MATTERMOST_TOKEN": s.Secret, "MATTERMOST_CALLBACK_URL": s.URL + "/mattermost"}
}

// WrongSettings implements [chattest.Rig].
func (s *Server) WrongSettings() map[string]string {
	return map[string]string{"MATTERMOST_URL": s.URL, "MATTERMOST_TOKEN": rand.Text()}
}

// Joined reports whether the bot has listed its channels. What is written before that is history to it.
func (s *Server) Joined() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listed
}

func (s *Server) newID() string { return fmt.Sprintf("id%024d", s.Serial()) }

// NewRoom implements [chattest.Rig].
func (s *Server) NewRoom(kind chattest.Kind) (chattest.Room, error) {
	room := chattest.Room{Address: chat.Address{Chat: s.newID(), Group: kind != chattest.Private}, User: s.newID()}
	s.Chats.Put(room.Address.Chat, kind)
	s.Write(room, stage.Object{"type": "system_join_channel", "message": "tester joined the channel."})
	if kind == chattest.Thread {
		room.Address.Thread = s.Write(room, stage.Object{"message": "a topic", "props": stage.Object{"from_webhook": "true"}})
	}
	return room, nil
}

// Say implements [chattest.Rig].
func (s *Server) Say(room chattest.Room, said chattest.Said) (string, error) {
	post := stage.Object{"message": said.Text}
	if said.Mention {
		post["message"] = "@" + botName + " " + said.Text
	}
	if said.Bot {
		post["props"] = stage.Object{"from_bot": "true"}
	}
	if room.Address.Thread == "" {
		room.Address.Thread = said.ReplyTo
	}
	if file := said.File; file != nil {
		id := s.newID()
		s.Files.Put(id, file)
		post["metadata"] = stage.Object{"files": []any{stage.Object{"id": id, "name": file.Name, "mime_type": file.Type, "size": len(file.Data)}}}
	}
	return s.Write(room, post), nil
}

// Write has a room's user make a post with any fields, and returns its id.
func (s *Server) Write(room chattest.Room, post stage.Object) string {
	return s.publish(s.newID(), room, post)
}

func (s *Server) publish(id string, room chattest.Room, post stage.Object) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clock = max(s.clock+1, time.Now().UnixMilli()+1)
	channel := room.Address.Chat
	post["id"], post["channel_id"], post["root_id"], post["user_id"], post["create_at"] = id, channel, room.Address.Thread, room.User, s.clock
	s.history[channel] = append(s.history[channel], post)
	s.posts.Put(id, post)
	data := stage.Object{"post": string(stage.JSON(post)), "channel_type": s.channelType(channel), "sender_name": "@tester"}
	s.Add(id, stage.JSON(stage.Object{"event": "posted", "data": data}))
	return id
}

func (s *Server) channelType(id string) string {
	if kind, _ := s.Chats.Get(id); kind == chattest.Private {
		return "D"
	}
	return "O"
}

// Press implements [chattest.Presser].
func (s *Server) Press(room chattest.Room, id, label string) error {
	actions, _ := s.actions.Get(id)
	for _, action := range actions.Array() {
		if action.Get("name").Str != label || action.Get("integration.url").Str != s.URL+"/mattermost" {
			continue
		}
		body := stage.JSON(stage.Object{
			"user_id": room.User, "user_name": "tester", "channel_id": room.Address.Chat, "post_id": id,
			"trigger_id": rand.Text(), "context": action.Get("integration.context").Value(),
		})
		if status := s.Call(s.t.Context(), "", http.Header{}, body); status != http.StatusOK {
			return fmt.Errorf("the integration answered with status %d", status)
		}
		return nil
	}
	return fmt.Errorf("post %s has no button %q", id, label)
}
