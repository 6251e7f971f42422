package slacktest

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	out := make(chan Object, 1<<14) // so that no user waits for the bot
	if !s.admit(r.FormValue("ticket"), out) {
		http.Error(w, "the ticket has been used", http.StatusUnauthorized)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	go func() {
		for r.Context().Err() == nil {
			select {
			case envelope := <-out:
				_ = wsjson.Write(r.Context(), conn, envelope)
			case <-r.Context().Done():
			}
		}
	}()
	for {
		var ack Object
		if wsjson.Read(r.Context(), conn, &ack) != nil {
			return
		}
		s.mu.Lock()
		s.unacked = slices.DeleteFunc(s.unacked, func(envelope Object) bool { return envelope["envelope_id"] == ack["envelope_id"] })
		s.mu.Unlock()
	}
}

// admit greets a connection, and tries again the events that no other acknowledged. Presses and commands come only once.
func (s *Server) admit(ticket string, out chan<- Object) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.tickets[ticket] {
		return false
	}
	s.tickets[ticket], s.out = false, out
	out <- Object{"type": "hello", "num_connections": 1}
	for _, envelope := range s.unacked {
		if envelope["type"] == "events_api" {
			again := maps.Clone(envelope)
			again["retry_attempt"], again["retry_reason"] = 1, "timeout"
			out <- again
		}
	}
	return true
}

func (s *Server) deliver(kind string, payload Object) {
	frozen, err := json.Marshal(payload)
	if err != nil {
		panic(err)
	}
	envelope := Object{"envelope_id": rand.Text(), "type": kind, "payload": json.RawMessage(frozen)}
	if s.unacked = append(s.unacked, envelope); s.out != nil {
		s.out <- envelope
	}
}

func (s *Server) announce(c *channel, event Object) {
	event = maps.Clone(event)
	if event["channel"] = c.id; event["type"] == "message" {
		event["channel_type"] = c.kind
	}
	s.deliver("events_api", Object{"type": "event_callback", "event": event})
}

// Unacknowledged counts the envelopes that await an acknowledgement.
func (s *Server) Unacknowledged() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.unacked)
}

// GiveUp drops those envelopes, as Slack does after a few minutes.
func (s *Server) GiveUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unacked = nil
}

// Disconnect tells the bot that its connection is over, for a reason such as refresh_requested or link_disabled.
func (s *Server) Disconnect(reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.out <- Object{"type": "disconnect", "reason": reason}
	s.out = nil
}
