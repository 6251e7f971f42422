// Package feishutest is a fake of Feishu's open platform, written from its documentation and its SDK's source.
package feishutest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest/stage"
	"github.com/assay-agent/assay/internal/gateway/platform/feishu/frame"
)

// BotID is the bot's open_id.
const BotID = "ou_bot"

const (
	appID     = "cli_test"
	service   = 33554678
	partBytes = 400 // far fewer than Feishu's, so that most events come in parts
)

// Server is a [chattest.Rig].
type Server struct {
	*stage.Stage
	stage.Feed

	t        testing.TB
	expiries atomic.Int64
	places   stage.Table[chat.Address] // by message
	values   stage.Table[gjson.Result] // by message and label
	bundles  stage.Table[[]any]
}

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	s, mux := &Server{t: t}, http.NewServeMux()
	s.Stage = stage.New(t, mux, nil)
	s.route(mux)
	return s
}

// Settings implements [chattest.Rig].
func (s *Server) Settings() map[string]string {
	return map[string]string{"FEISHU_API_URL": s.URL, "FEISHU_APP_ID": appID, "FEISHU_APP_SECRET": s.Secret}
}

// WrongSettings implements [chattest.Rig].
func (s *Server) WrongSettings() map[string]string {
	return map[string]string{"FEISHU_API_URL": s.URL, "FEISHU_APP_ID": appID, "FEISHU_APP_SECRET": rand.Text()}
}

// ExpireToken ends the token that was last given out.
func (s *Server) ExpireToken() { s.expiries.Add(1) }

func (s *Server) newID(prefix string) string { return fmt.Sprint(prefix, "_", s.Serial()) }

// NewRoom implements [chattest.Rig].
func (s *Server) NewRoom(kind chattest.Kind) (chattest.Room, error) {
	room := chattest.Room{Address: chat.Address{Chat: s.newID("oc"), Group: kind != chattest.Private}, User: s.newID("ou")}
	s.Chats.Put(room.Address.Chat, kind)
	if kind == chattest.Thread {
		room.Address.Thread = s.newID("om")
		s.places.Put(room.Address.Thread, chat.Address{Chat: room.Address.Chat})
	}
	return room, nil
}

// Say implements [chattest.Rig].
func (s *Server) Say(room chattest.Room, said chattest.Said) (string, error) {
	kind, content := "text", stage.Object{"text": said.Text}
	message := stage.Object{"parent_id": said.ReplyTo, "root_id": said.ReplyTo}
	if said.Mention {
		content["text"] = "@_user_1 " + said.Text
		message["mentions"] = []any{stage.Object{"key": "@_user_1", "name": "Assay", "id": stage.Object{"open_id": BotID}}}
	}
	if said.File != nil {
		key := s.newID("file")
		s.Files.Put(key, said.File)
		switch {
		case said.Voice:
			kind, content = "audio", stage.Object{"file_key": key, "duration": 2000}
		case strings.HasPrefix(said.File.Type, "image/"):
			kind, content = "image", stage.Object{"image_key": key}
		default:
			kind, content = "file", stage.Object{"file_key": key, "file_name": said.File.Name}
		}
	}
	message["message_type"], message["content"] = kind, string(stage.JSON(content))
	if said.Bot {
		return s.write(room, "bot", s.newID("om"), message), nil
	}
	return s.Write(room, message), nil
}

// Write has a room's user send a message with any fields, and returns its id.
func (s *Server) Write(room chattest.Room, message stage.Object) string {
	return s.write(room, "user", s.newID("om"), message)
}

// Forward has a room's user forward some texts in a bundle.
func (s *Server) Forward(room chattest.Room, texts ...string) {
	const notice = "Merged and Forwarded Message"
	id, items := s.newID("om"), []any{stage.Object{"body": stage.Object{"content": notice}}}
	for _, text := range texts {
		items = append(items, stage.Object{"upper_message_id": id, "body": stage.Object{"content": string(stage.JSON(stage.Object{"text": text}))}})
	}
	s.bundles.Put(id, items)
	s.write(room, "user", id, stage.Object{"message_type": "merge_forward", "content": notice})
}

func (s *Server) write(room chattest.Room, senderType, id string, message stage.Object) string {
	s.places.Put(id, room.Address)
	message["message_id"], message["chat_id"], message["chat_type"] = id, room.Address.Chat, "p2p"
	if room.Address.Group {
		message["chat_type"] = "group"
	}
	if root := room.Address.Thread; root != "" {
		message["thread_id"], message["root_id"], message["parent_id"] = "omt_"+root, root, root
	}
	sender := stage.Object{"sender_id": stage.Object{"open_id": room.User}, "sender_type": senderType}
	s.emit(id, "im.message.receive_v1", stage.Object{"sender": sender, "message": message})
	return id
}

// Press implements [chattest.Presser].
func (s *Server) Press(room chattest.Room, id, label string) error {
	value, ok := s.values.Get(id + label)
	if !ok {
		return fmt.Errorf("card %s has no button %q", id, label)
	}
	s.emit("", "card.action.trigger", stage.Object{
		"operator": stage.Object{"open_id": room.User}, "action": stage.Object{"tag": "button", "value": value.Value()},
		"context": stage.Object{"open_message_id": id, "open_chat_id": room.Address.Chat},
	})
	return nil
}

func (s *Server) emit(id, kind string, event stage.Object) {
	s.Add(id, stage.JSON(stage.Object{"schema": "2.0", "header": stage.Object{"event_id": rand.Text(), "event_type": kind}, "event": event}))
}

// socket offers each event until it is acknowledged: if need be, to the next connection.
func (s *Server) socket(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(s.t.Context())
	write := func(f frame.Frame) { _ = conn.Write(ctx, websocket.MessageBinary, f.Encode()) }
	answers := make(chan frame.Frame, 1)
	go func() {
		defer cancel()
		for {
			_, data, err := conn.Read(ctx)
			got, malformed := frame.Decode(data)
			switch {
			case err != nil, malformed != nil, got.Service != service:
				return
			case got.Method == frame.Control && got.Get("type") == "ping":
				write(frame.Frame{Service: service, Headers: []frame.Header{{Key: "type", Value: "pong"}}})
			default:
				answers <- got
			}
		}
	}()
	s.Follow(ctx, func(event []byte) bool {
		id, count := rand.Text(), (len(event)+partBytes-1)/partBytes
		for i := count - 1; i >= 0; i-- {
			write(frame.Frame{Service: service, Method: frame.Data, Payload: event[i*partBytes : min((i+1)*partBytes, len(event))], Headers: []frame.Header{
				{Key: "type", Value: "event"}, {Key: "message_id", Value: id}, {Key: "sum", Value: strconv.Itoa(count)}, {Key: "seq", Value: strconv.Itoa(i)},
			}})
		}
		select {
		case answer := <-answers:
			return answer.Get("message_id") == id && gjson.GetBytes(answer.Payload, "code").Int() == http.StatusOK
		case <-ctx.Done():
			return false
		}
	})
	_ = conn.CloseNow()
}
