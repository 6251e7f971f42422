package discordtest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const (
	guildMessagesIntent  = 1 << 9
	directMessagesIntent = 1 << 12
	contentIntent        = 1 << 15
)

// session outlives its connection, and keeps its events for a resumption.
type session struct {
	id      string
	intents int
	events  []json.RawMessage // an event's sequence is its index plus one
	out     chan<- any
}

type command struct {
	Op   int             `json:"op"`
	Data json.RawMessage `json:"d"`
}

type login struct {
	Token   string
	Intents int
	Session string `json:"session_id"`
	Seq     int
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	if r.FormValue("v") != "10" {
		_ = conn.Close(4012, "Invalid API version.")
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	out := make(chan any, 1<<14) // so that no user waits for the bot
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case frame := <-out:
				_ = wsjson.Write(ctx, conn, frame)
			}
		}
	}()
	s.greet(out)
	for {
		var c command
		if err := wsjson.Read(ctx, conn, &c); err != nil {
			s.closed(out, websocket.CloseStatus(err))
			return
		}
		if code := s.obey(c, out); code != 0 {
			_ = conn.Close(code, "")
			return
		}
	}
}

func (s *Server) greet(out chan<- any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	interval := 41250
	if s.faults.NoACK {
		interval = 200
	}
	out <- Object{"op": 10, "d": Object{"heartbeat_interval": interval}}
}

func (s *Server) closed(out chan<- any, code websocket.StatusCode) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if code > 0 {
		s.counts.CloseCode = int(code)
	}
	if s.session != nil && s.session.out == out {
		if s.session.out = nil; code == websocket.StatusNormalClosure || code == websocket.StatusGoingAway {
			s.session = nil
		}
	}
}

// obey answers a command, or returns the code to close with.
func (s *Server) obey(c command, out chan<- any) websocket.StatusCode {
	s.mu.Lock()
	defer s.mu.Unlock()
	var l login
	switch {
	case c.Op == 1:
		if !s.faults.NoACK {
			out <- Object{"op": 11}
		}
	case c.Op != 2 && c.Op != 6:
		return 4001
	case json.Unmarshal(c.Data, &l) != nil:
		return 4002
	case l.Token != s.token:
		return 4004
	case c.Op == 2 && l.Intents&contentIntent != 0 && s.faults.NoContentIntent:
		return 4014
	case c.Op == 2:
		s.counts.Identifies++
		s.session = &session{id: rand.Text(), intents: l.Intents, out: out}
		s.session.emit("READY", Object{"v": 10, "session_id": s.session.id, "resume_gateway_url": "ws://" + s.Addr() + "/gateway", "user": Object{"id": BotID, "bot": true}})
	case s.session == nil || s.session.id != l.Session:
		out <- Object{"op": 9, "d": false}
	case l.Seq > len(s.session.events):
		return 4007
	default:
		s.counts.Resumes++
		s.session.out = out
		for _, event := range s.session.events[l.Seq:] {
			out <- event
		}
		s.session.emit("RESUMED", nil)
	}
	return 0
}

func (s *session) emit(name string, data Object) {
	event, err := json.Marshal(Object{"op": 0, "t": name, "s": len(s.events) + 1, "d": data})
	if err != nil {
		panic(err)
	}
	if s.events = append(s.events, event); s.out != nil {
		s.out <- json.RawMessage(event)
	}
}

// emit sends an event as far as the session's intents allow. With no session, nobody hears it.
func (s *Server) emit(name string, c *channel, data Object) {
	if s.session == nil {
		return
	}
	data, needed := maps.Clone(data), directMessagesIntent
	if c.inGuild {
		data["guild_id"], needed = guildID, guildMessagesIntent
		if s.session.intents&contentIntent == 0 {
			data["content"] = ""
		}
	}
	if s.session.intents&needed != 0 {
		s.session.emit(name, data)
	}
}

// Expire ends the session, as happens when the bot has been away for minutes.
func (s *Server) Expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.session = nil
}

// AskToReconnect sends the opcode with which Discord moves a bot to another machine.
func (s *Server) AskToReconnect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.session.out <- Object{"op": 7}
	s.session.out = nil
}
