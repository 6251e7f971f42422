package mattermost

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

// maxSilence is over two of the server's ping periods.
const maxSilence = 150 * time.Second

type post struct {
	ID, Type, Message string
	Channel           string `json:"channel_id"`
	Root              string `json:"root_id"`
	User              string `json:"user_id"`
	Created           int64  `json:"create_at"`
	Deleted           int64  `json:"delete_at"`
	Props             map[string]json.RawMessage
	Metadata          struct {
		Files []struct {
			ID, Name string
			Size     int64
			Type     string `json:"mime_type"`
		}
		Embeds []struct {
			Type string
			Data json.RawMessage
		}
	}
}

// listener is the state of one Listen.
type listener struct {
	*adapter
	inbox  chat.Inbox
	watch  *rest.Watch
	self   string
	name   *regexp.Regexp
	cursor cursor
}

func (a *adapter) Listen(ctx context.Context, inbox chat.Inbox) error {
	defer a.door.Open(inbox)()
	link, watch := rest.NewWatch(ctx, inbox, maxSilence)
	l := listener{adapter: a, inbox: inbox, watch: watch}
	return a.api.Scrub(watch.Stop(l.run(link)))
}

func (l *listener) run(ctx context.Context) error {
	// The WebSocket would accept a wrong token, and then close without a reason.
	var me struct{ ID, Username string }
	if err := l.api.Get(ctx, "/users/me", &me); err != nil {
		return err // only a 401 is final: some proxies answer 404 while the server restarts
	}
	l.self, l.name = me.ID, naming(me.Username)
	socket, err := l.api.Dial(ctx, l.api.Base+"/websocket", l.watch.Heard)
	if err != nil {
		return err
	}
	defer socket.CloseNow() //nolint:errcheck // the link has ended
	for {
		_, data, err := socket.Read(ctx)
		if err == nil {
			err = l.handle(ctx, data)
		}
		if err != nil {
			return err
		}
		l.watch.Heard()
	}
}

func (l *listener) handle(ctx context.Context, data []byte) error {
	var got struct {
		Event string
		Data  struct {
			Post    string
			Channel string `json:"channel_type"`
			Sender  string `json:"sender_name"`
		}
	}
	_ = json.Unmarshal(data, &got) // other events have other shapes
	var p post
	switch {
	case got.Event == "hello": // from here on, the socket misses nothing
		return l.catchUp(ctx)
	case got.Event == "posted" && json.Unmarshal([]byte(got.Data.Post), &p) == nil:
		if err := l.store(ctx, p, got.Data.Channel, strings.TrimPrefix(got.Data.Sender, "@")); err != nil {
			return err
		}
		l.cursor.note(p)
		return l.cursor.save(l.inbox)
	}
	return nil
}

func (l *listener) store(ctx context.Context, p post, channelType, senderName string) error {
	if p.User == l.self || p.Type != "" || p.Deleted != 0 || p.automatic() {
		return nil
	}
	event := chat.Incoming{
		ID: p.ID, Address: chat.Address{Chat: p.Channel, Thread: p.Root, Group: channelType != "D"},
		Sender: chat.Sender{ID: p.User, Name: senderName}, ReplyTo: p.Root,
		Text: strings.TrimSpace(l.name.ReplaceAllString(p.Message, "$1$2")), Mentioned: l.name.MatchString(p.Message),
	}
	if l.threaded && event.Address.Group && p.Root == "" {
		event.Address.Thread = p.ID
	}
	for _, file := range p.Metadata.Files {
		event.Files = append(event.Files, chat.Attachment{Name: file.Name, Type: file.Type, Size: file.Size, Ref: file.ID})
	}
	for _, embed := range p.Metadata.Embeds {
		var forwarded struct{ Post struct{ Message string } }
		if embed.Type == "permalink" && json.Unmarshal(embed.Data, &forwarded) == nil {
			event.Quoted = forwarded.Post.Message
		}
	}
	if event.Text+event.Quoted == "" && event.Files == nil {
		return nil
	}
	return l.inbox.Receive(ctx, event)
}

// automatic reports whether a program wrote the post. A webhook's posts carry the id of the person who set it up.
func (p post) automatic() bool {
	for _, name := range []string{"from_bot", "from_webhook", "from_oauth_app", "from_plugin"} {
		if strings.Trim(string(p.Props[name]), `"`) == "true" {
			return true
		}
	}
	return false
}
