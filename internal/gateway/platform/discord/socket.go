package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/recent"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatACK   = 11

	// Without the guilds intent, Discord sends no list of every server's channels and members.
	intents = discordgo.IntentGuildMessages | discordgo.IntentDirectMessages | discordgo.IntentMessageContent

	closeToResume = 4000 // 1000 and 1001 would end the session
	helloTimeout  = 30 * time.Second
	spareLogins   = 50 // of the day's 1,000, past which Discord resets the token
)

var (
	errReconnect = errors.New("the server asked for a new connection")
	errSilent    = errors.New("the server did not answer a heartbeat")
)

type frame struct {
	Op       int             `json:"op"`
	Data     json.RawMessage `json:"d"`
	Sequence int64           `json:"s,omitempty"`
	Type     string          `json:"t,omitempty"`
}

// cursor lets a new process resume the session, or else ask for what it missed.
type cursor struct {
	Bot      string       `json:"bot,omitempty"`
	Session  string       `json:"session,omitempty"`
	URL      string       `json:"url,omitempty"`
	Sequence int64        `json:"sequence,omitempty"` // of the last event that was stored
	Marks    recent.Marks `json:"marks,omitempty"`
}

// listener is the state of one call of Listen.
type listener struct {
	*adapter
	cursor
	inbox chat.Inbox
	roles map[string]string // the bot's own role in each server

	conn   *websocket.Conn
	latest atomic.Int64 // the sequence, for the heartbeat
	alive  atomic.Bool  // the server has spoken since the last heartbeat
}

func (a *adapter) Listen(ctx context.Context, inbox chat.Inbox) error {
	l := &listener{adapter: a, inbox: inbox, roles: map[string]string{}}
	_ = json.Unmarshal([]byte(inbox.Cursor()), &l.cursor) // without one, it starts afresh
	for asked := (time.Time{}); ; asked = time.Now() {
		// Reconnecting is routine and no failure, unless it is asked for again and again.
		if err := l.connect(ctx); !errors.Is(err, errReconnect) || time.Since(asked) < time.Minute {
			return a.api.Scrub(errors.Join(err, l.save()))
		}
	}
}

func (l *listener) save() error {
	encoded, err := json.Marshal(l.cursor)
	if err != nil {
		return err
	}
	return l.inbox.SetCursor(string(encoded))
}

func (l *listener) connect(ctx context.Context) error {
	interval, err := l.dial(ctx)
	if l.conn != nil {
		defer func() { _ = l.conn.CloseNow() }() // with no closing frame, the session stays open
	}
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var heart sync.WaitGroup
	defer heart.Wait()
	defer stop()
	l.latest.Store(l.Sequence)
	l.alive.Store(true)
	var silent atomic.Bool
	heart.Go(func() { l.beat(ctx, interval, &silent) })

	for err = l.login(ctx); err == nil; {
		var f frame
		if err = wsjson.Read(ctx, l.conn, &f); err == nil {
			err = l.handle(ctx, f)
		}
	}
	if silent.Load() {
		return errSilent
	}
	return l.closed(err)
}

// dial connects, and returns the heartbeat's interval.
func (l *listener) dial(ctx context.Context) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, helloTimeout)
	defer cancel()
	var gateway discordgo.GatewayBotResponse
	if err := l.api.Get(ctx, "/gateway/bot", &gateway); err != nil {
		return 0, err
	}
	if limit := gateway.SessionStartLimit; l.Session == "" && limit.Total > 0 && limit.Remaining <= spareLogins {
		wait := time.Duration(limit.ResetAfter) * time.Millisecond
		return 0, &chat.Error{Fault: chat.Limited, Wait: wait, Err: fmt.Errorf("the bot has nearly used up the day's logins; the next is in %s", wait.Round(time.Minute))}
	}
	address := gateway.URL
	if l.Session != "" && rest.Within(l.URL, "wss", "discord.gg") { // the token goes there
		address = l.URL
	}
	var err error
	if l.conn, err = l.api.Dial(ctx, strings.TrimSuffix(address, "/")+"/?v=10&encoding=json", nil); err != nil {
		l.URL = "" // the general address can resume too
		return 0, err
	}
	var hello struct {
		Op   int `json:"op"`
		Data struct {
			Interval int `json:"heartbeat_interval"`
		} `json:"d"`
	}
	if err := wsjson.Read(ctx, l.conn, &hello); err != nil {
		return 0, err
	}
	if hello.Op != opHello || hello.Data.Interval <= 0 {
		return 0, errors.New("the server's first frame is no greeting")
	}
	return time.Duration(hello.Data.Interval) * time.Millisecond, nil
}

func (l *listener) write(ctx context.Context, op int, data any) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	return wsjson.Write(ctx, l.conn, frame{Op: op, Data: encoded})
}

func (l *listener) login(ctx context.Context) error {
	if l.Session == "" {
		return l.write(ctx, opIdentify, struct {
			Token      string            `json:"token"`
			Intents    discordgo.Intent  `json:"intents"`
			Properties map[string]string `json:"properties"`
		}{l.token, intents, map[string]string{"os": runtime.GOOS, "browser": "assay", "device": "assay"}})
	}
	if err := l.catchUp(ctx); err != nil { // in case the last was cut short
		return err
	}
	return l.write(ctx, opResume, struct {
		Token    string `json:"token"`
		Session  string `json:"session_id"`
		Sequence int64  `json:"seq"`
	}{l.token, l.Session, l.Sequence})
}

func (l *listener) beat(ctx context.Context, interval time.Duration, silent *atomic.Bool) {
	for timer := time.NewTimer(rand.N(interval)); ; timer.Reset(interval) {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		}
		if !l.alive.Swap(false) {
			silent.Store(true)
			_ = l.conn.Close(closeToResume, "no heartbeat ACK")
			return
		}
		_ = l.heartbeat(ctx) // the reader meets the same failure
	}
}

func (l *listener) heartbeat(ctx context.Context) error {
	if sequence := l.latest.Load(); sequence > 0 {
		return l.write(ctx, opHeartbeat, sequence)
	}
	return l.write(ctx, opHeartbeat, nil)
}

func (l *listener) heard() {
	l.alive.Store(true)
	l.inbox.Heard()
}

func (l *listener) handle(ctx context.Context, f frame) error {
	switch f.Op {
	case opDispatch:
		l.heard()
		changed, err := l.dispatch(ctx, f)
		if err != nil {
			return err
		}
		l.Sequence = cmp.Or(f.Sequence, l.Sequence)
		l.latest.Store(l.Sequence)
		if changed {
			return l.save()
		}
	case opHeartbeatACK:
		l.heard()
	case opHeartbeat:
		return l.heartbeat(ctx)
	case opReconnect:
		return errReconnect
	case opInvalidSession:
		if string(f.Data) != "true" {
			l.forget()
		}
		return errReconnect
	}
	return nil
}

func (l *listener) forget() { l.Session, l.URL, l.Sequence = "", "", 0 }

// closed judges the end of a connection.
func (l *listener) closed(err error) error {
	switch code := websocket.CloseStatus(err); {
	case code == 4004:
		return chat.Errorf(chat.Denied, "Discord rejects the token")
	case code == 4014:
		return chat.Errorf(chat.Denied, "the bot may not read messages: switch on the Message Content Intent on its Bot page at https://discord.com/developers/applications")
	case code >= 4010 && code <= 4013:
		return chat.Errorf(chat.Denied, "Discord will not serve this bot: %w", err)
	case code == 4003, code == 4007, code == 4009, errors.Is(err, websocket.ErrMessageTooBig):
		l.forget()
	}
	return err
}
