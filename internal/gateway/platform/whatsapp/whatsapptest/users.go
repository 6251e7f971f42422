// Package whatsapptest is a fake of the WhatsApp Cloud API, written from Meta's documentation.
package whatsapptest

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest/stage"
)

// Number is the id of the business's phone number.
const Number = "106540352242922"

// Server is a [chattest.Rig]. Its users have usernames, so events hold no phone number.
type Server struct {
	*stage.Stage
	stage.Caller

	appSecret string
	inWindow  stage.Table[bool]         // by user
	authors   stage.Table[string]       // by message
	choices   stage.Table[stage.Object] // by message and label
}

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	s := &Server{appSecret: rand.Text()}
	const private = "chats are between a business and one person"
	mux := http.NewServeMux()
	s.Stage = stage.New(t, s.authorized(mux), map[chattest.Ability]string{
		chattest.Groups: private, chattest.Threads: private, chattest.OtherBots: private,
		chattest.Keys: "the API drops no repeats", chattest.Drops: "no connection is held",
	})
	mux.HandleFunc("GET /{version}/{id}", s.describe)
	mux.HandleFunc("GET /whatsapp_business/attachments/{file}", s.Download)
	mux.HandleFunc("POST /{version}/"+Number+"/media", s.upload)
	mux.HandleFunc("POST /{version}/"+Number+"/messages", s.message)
	s.Run(t, func(body []byte) bool { return s.Call(t.Context(), "", s.Sign(body), body) == http.StatusOK })
	return s
}

// Sign returns the header with which Meta would send a body.
func (s *Server) Sign(body []byte) http.Header {
	mac := hmac.New(sha256.New, []byte(s.appSecret))
	mac.Write(body)
	return http.Header{"X-Hub-Signature-256": {"sha256=" + hex.EncodeToString(mac.Sum(nil))}}
}

// Settings implements [chattest.Rig].
func (s *Server) Settings() map[string]string {
	return map[string]string{
		"WHATSAPP_API_URL": s.URL, "WHATSAPP_CLOUD_PHONE_NUMBER_ID": Number, "WHATSAPP_CLOUD_ACCESS_TOKEN": s.Secret,
		"WHATSAPP_CLOUD_APP_SECRET": s.appSecret, "WHATSAPP_CLOUD_VERIFY_TOKEN": "verify-" + s.appSecret[:8],
	}
}

// WrongSettings implements [chattest.Rig].
func (s *Server) WrongSettings() map[string]string {
	settings := s.Settings()
	settings["WHATSAPP_CLOUD_ACCESS_TOKEN"] = rand.Text()
	return settings
}

// Limit implements [chattest.Limiter]. Meta names no wait.
func (s *Server) Limit() (time.Duration, error) {
	_, err := s.Stage.Limit()
	return 0, err
}

// NewRoom implements [chattest.Rig].
func (s *Server) NewRoom(chattest.Kind) (chattest.Room, error) {
	user := fmt.Sprintf("US.%020d", s.Serial())
	s.inWindow.Put(user, false)
	return chattest.Room{Address: chat.Address{Chat: user}, User: user}, nil
}

// PassDay ends the 24 hours in which the room's user may be written to.
func (s *Server) PassDay(room chattest.Room) { s.inWindow.Put(room.User, false) }

// Say implements [chattest.Rig].
func (s *Server) Say(room chattest.Room, said chattest.Said) (string, error) {
	if said.File == nil {
		return s.write(room, said.ReplyTo, "text", stage.Object{"body": said.Text}), nil
	}
	id := fmt.Sprint(s.Serial())
	s.Files.Put(id, said.File)
	kind, media := "document", stage.Object{"id": id, "mime_type": said.File.Type, "caption": said.Text}
	switch {
	case said.Voice:
		kind, media["voice"], media["mime_type"] = "audio", true, "audio/ogg; codecs=opus"
	case strings.HasPrefix(said.File.Type, "image/"):
		kind = "image"
	default:
		media["filename"] = said.File.Name
	}
	return s.write(room, said.ReplyTo, kind, media), nil
}

// Press implements [chattest.Presser].
func (s *Server) Press(room chattest.Room, id, label string) error {
	choice, ok := s.choices.Get(id + label)
	if !ok {
		return fmt.Errorf("message %s has no button %q", id, label)
	}
	s.write(room, id, "interactive", choice)
	return nil
}

func (s *Server) write(room chattest.Room, replyTo, kind string, content stage.Object) string {
	id := fmt.Sprint("wamid.", s.Serial())
	s.inWindow.Put(room.User, true)
	s.authors.Put(id, room.User)
	message := stage.Object{"id": id, "from_user_id": room.User, "timestamp": fmt.Sprint(time.Now().Unix()), "type": kind, kind: content}
	if replyTo != "" {
		message["context"] = stage.Object{"id": replyTo}
	}
	contact := stage.Object{"user_id": room.User, "profile": stage.Object{"name": "Tester", "username": "tester"}}
	s.notify(id, stage.Object{"contacts": []any{contact}, "messages": []any{message}})
	return id
}

func (s *Server) notify(id string, value stage.Object) {
	value["messaging_product"], value["metadata"] = "whatsapp", stage.Object{"phone_number_id": Number}
	changes := []any{stage.Object{"field": "messages", "value": value}}
	s.Add(id, stage.JSON(stage.Object{"object": "whatsapp_business_account", "entry": []any{stage.Object{"id": "1", "changes": changes}}}))
}
