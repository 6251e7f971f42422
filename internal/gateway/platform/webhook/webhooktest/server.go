// Package webhooktest is a program that sends events and takes answers as Standard Webhooks describes.
package webhooktest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest/stage"
)

const chatID = "events"

// Server is a [chattest.Rig]. Each room is a route.
type Server struct {
	*stage.Stage
	stage.Caller
}

type event struct{ ID, Route, Text string }

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	s := &Server{}
	const oneWay = "an event is only a payload"
	s.Stage = stage.New(t, http.HandlerFunc(s.answered), map[chattest.Ability]string{
		chattest.Groups: oneWay, chattest.Threads: oneWay, chattest.Replies: oneWay, chattest.Attachments: oneWay, chattest.VoiceNotes: oneWay,
		chattest.OtherBots: "every sender is a program", chattest.Drops: "no connection is held",
		chattest.Credentials: "it is the adapter that checks the secret",
		chattest.Redelivery:  "a sender cannot know the id that the adapter gives an event",
	})
	s.Run(t, func(data []byte) bool {
		var e event
		_ = json.Unmarshal(data, &e)
		status := s.Call(t.Context(), "/"+e.Route, Sign([]byte(s.Secret), e.ID, time.Now(), data), data)
		return status/100 == 2 || status == http.StatusConflict
	})
	return s
}

// Sign returns the headers of a signed request.
func Sign(key []byte, id string, at time.Time, body []byte) http.Header {
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%d.%s", id, at.Unix(), body)
	return http.Header{
		"Webhook-Id": {id}, "Webhook-Timestamp": {strconv.FormatInt(at.Unix(), 10)},
		"Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))},
	}
}

// Settings implements [chattest.Rig].
func (s *Server) Settings() map[string]string {
	return map[string]string{"WEBHOOK_SECRET": "whsec_" + base64.StdEncoding.EncodeToString([]byte(s.Secret)), "WEBHOOK_REPLY_URL": s.URL + "/answers"}
}

// WrongSettings implements [chattest.Rig].
func (s *Server) WrongSettings() map[string]string {
	settings := s.Settings()
	settings["WEBHOOK_SECRET"] = "not-" + s.Secret
	return settings
}

// NewRoom implements [chattest.Rig].
func (s *Server) NewRoom(chattest.Kind) (chattest.Room, error) {
	route := fmt.Sprint("route-", s.Serial())
	return chattest.Room{Address: chat.Address{Chat: chatID, Thread: route}, User: route}, nil
}

// Say implements [chattest.Rig].
func (s *Server) Say(room chattest.Room, message chattest.Said) (string, error) {
	id := fmt.Sprint("msg_", s.Serial())
	s.Add(id, stage.JSON(event{id, room.User, message.Text}))
	return "", nil
}

func (s *Server) answered(w http.ResponseWriter, r *http.Request) {
	body, id := stage.Body(r), r.Header.Get("Webhook-Id")
	seconds, _ := strconv.ParseInt(r.Header.Get("Webhook-Timestamp"), 10, 64)
	sent := time.Unix(seconds, 0)
	var answer struct {
		Route, Text string
		ReplyTo     string `json:"reply_to"`
	}
	switch {
	case time.Since(sent).Abs() > 5*time.Minute, r.Header.Get("Webhook-Signature") != Sign([]byte(s.Secret), id, sent, body).Get("Webhook-Signature"):
		w.WriteHeader(http.StatusUnauthorized)
	case json.Unmarshal(body, &answer) != nil:
		w.WriteHeader(http.StatusBadRequest)
	case s.TooFast():
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	default:
		s.Show(chat.Address{Chat: chatID, Thread: answer.Route}, id, chattest.Shown{ID: id, Text: answer.Text, ReplyTo: answer.ReplyTo})
	}
}
