package slack

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/coder/websocket/wsjson"
	slackapi "github.com/slack-go/slack"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/recent"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

const (
	maxSilence = 2 * time.Minute // Slack pings several times a minute
	maxPages   = 5
)

var errRefresh = errors.New("the server asked for a new connection")

type envelope struct {
	ID      string          `json:"envelope_id"`
	Type    string          `json:"type"`
	Reason  string          `json:"reason"`
	Payload json.RawMessage `json:"payload"`
}

// listener is the state of one call of Listen.
type listener struct {
	*adapter
	inbox chat.Inbox
	me    string
	marks recent.Marks // the cursor; a place's Extra is its kind of channel
}

func (a *adapter) Listen(ctx context.Context, inbox chat.Inbox) error {
	var identity slackapi.AuthTestResponse
	if err := call(ctx, &a.bot, "auth.test", nil, &identity); err != nil {
		return a.bot.Misconfigured(err)
	}
	if identity.BotID == "" { // a user's token would answer, as that user, in all their chats
		return chat.Errorf(chat.Denied, "%s is not a bot's token, which starts with xoxb-", botVariable)
	}
	l := &listener{adapter: a, inbox: inbox, me: identity.UserID}
	_ = json.Unmarshal([]byte(inbox.Cursor()), &l.marks) // without one, it starts afresh
	l.marks.FallBehind()
	for asked := (time.Time{}); ; asked = time.Now() {
		linked, watch := rest.NewWatch(ctx, inbox, maxSilence)
		// Slack renews each connection after some hours. That is no failure, unless it asks again and again.
		if err := watch.Stop(l.connect(linked, watch)); !errors.Is(err, errRefresh) || time.Since(asked) < time.Minute {
			return errors.Join(err, l.save())
		}
	}
}

func (l *listener) save() error {
	encoded, err := json.Marshal(l.marks)
	if err != nil {
		return err
	}
	return l.inbox.SetCursor(string(encoded))
}

func (l *listener) connect(ctx context.Context, watch *rest.Watch) error {
	var offer struct {
		URL string `json:"url"`
	}
	if err := call(ctx, &l.app, "apps.connections.open", nil, &offer); err != nil {
		return l.app.Misconfigured(err)
	}
	conn, err := l.app.Dial(ctx, offer.URL, watch.Heard)
	if err != nil {
		return errors.New(err.Error()) // a ticket that is refused says nothing of the token
	}
	defer func() { _ = conn.CloseNow() }()
	for {
		var e envelope
		if err := wsjson.Read(ctx, conn, &e); err != nil {
			return l.app.Scrub(err)
		}
		watch.Heard()
		if err := l.handle(ctx, e, watch); err != nil {
			return err
		}
		if e.ID != "" {
			if err := wsjson.Write(ctx, conn, map[string]string{"envelope_id": e.ID}); err != nil {
				return l.app.Scrub(err)
			}
		}
	}
}

// handle uses what it can read of a payload in a new shape: to fail would only bring it back.
func (l *listener) handle(ctx context.Context, e envelope, watch *rest.Watch) error {
	switch e.Type {
	case "hello":
		return l.marks.CatchUp(func(mark recent.Mark) error {
			defer watch.Heard()
			return l.catchUp(ctx, mark)
		})
	case "disconnect":
		if e.Reason == "link_disabled" {
			return chat.Errorf(chat.Denied, "Socket Mode is off; switch it on in the app's settings at https://api.slack.com/apps")
		}
		return errRefresh
	case "events_api":
		var payload struct {
			Event message `json:"event"`
		}
		_ = json.Unmarshal(e.Payload, &payload)
		return l.take(ctx, &payload.Event)
	case "slash_commands":
		var command slackapi.SlashCommand
		_ = json.Unmarshal(e.Payload, &command)
		return l.inbox.Receive(ctx, commanded(&command))
	case "interactive":
		var p press
		_ = json.Unmarshal(e.Payload, &p)
		if p.Type == "block_actions" && len(p.Actions) > 0 {
			return l.inbox.Receive(ctx, p.event())
		}
	}
	return nil
}

func (l *listener) take(ctx context.Context, m *message) error {
	event, ok := m.event(l.me)
	if !ok {
		return nil
	}
	if err := l.inbox.Receive(ctx, event); err != nil {
		return err
	}
	if !l.marks.Note(chat.Address{Chat: m.Channel, Thread: m.Thread, Extra: m.Kind}, m.TS, event.Mentioned || !event.Address.Group) {
		return nil
	}
	if event.Mentioned && event.Address.Thread == m.TS { // the answer starts a thread
		l.marks.Note(chat.Address{Chat: m.Channel, Thread: m.TS, Extra: m.Kind}, m.TS, true)
	}
	return l.save()
}

// catchUp reads what was written while there was no connection. Slack itself tries again for only a few minutes.
func (l *listener) catchUp(ctx context.Context, mark recent.Mark) error {
	mark.Last = mark.After(strconv.FormatInt(time.Now().Add(-recent.MaxAge).Unix(), 10) + ".000000")
	method, form := "conversations.history", url.Values{"channel": {mark.Place.Chat}, "oldest": {mark.Last}, "limit": {"100"}}
	if mark.Place.Thread != "" {
		method = "conversations.replies"
		form.Set("ts", mark.Place.Thread)
	}
	var missed []json.RawMessage
	for range maxPages {
		var page struct {
			Messages []json.RawMessage         `json:"messages"`
			Next     slackapi.ResponseMetadata `json:"response_metadata"`
		}
		if err := call(ctx, &l.bot, method, form, &page); err != nil {
			return err
		}
		if missed = append(missed, page.Messages...); page.Next.Cursor == "" {
			break
		}
		form.Set("cursor", page.Next.Cursor)
	}
	messages := make([]*message, len(missed))
	for i, raw := range missed {
		messages[i] = &message{Channel: mark.Place.Chat, Kind: mark.Place.Extra}
		_ = json.Unmarshal(raw, messages[i])
	}
	slices.SortFunc(messages, func(a, b *message) int { return recent.Compare(a.TS, b.TS) })
	for _, m := range messages {
		if recent.Compare(m.TS, mark.Last) <= 0 { // a thread's first message always comes
			continue
		}
		if m.Thread == m.TS { // it has had replies since
			m.Thread = ""
		}
		if err := l.take(ctx, m); err != nil {
			return err
		}
	}
	return nil
}
