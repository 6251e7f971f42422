package feishu

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

// forwardTimeout leaves time to acknowledge, which is due in three seconds.
const forwardTimeout = 2 * time.Second

type userID struct {
	OpenID string `json:"open_id"`
}

type notice struct {
	Header struct {
		ID   string `json:"event_id"`
		Type string `json:"event_type"`
	}
	Event struct {
		Sender struct {
			ID   userID `json:"sender_id"`
			Type string `json:"sender_type"`
		}
		Message message

		Operator userID
		Action   struct{ Value choice }
		Context  struct {
			Chat    string `json:"open_chat_id"`
			Message string `json:"open_message_id"`
		}
	}
}

type message struct {
	ID       string `json:"message_id"`
	Root     string `json:"root_id"`
	Parent   string `json:"parent_id"`
	Thread   string `json:"thread_id"`
	Chat     string `json:"chat_id"`
	ChatType string `json:"chat_type"`
	Type     string `json:"message_type"`
	Content  string
	Mentions []mention
}

type mention struct {
	Key, Name string // the key, such as @_user_1, stands in the text
	ID        userID
}

// piece is a message's content, or a part of a rich one.
type piece struct {
	Tag, Title, Text, Href string
	Mention                string `json:"user_id"`
	Image                  string `json:"image_key"`
	File                   string `json:"file_key"`
	Name                   string `json:"file_name"`
	Content                [][]piece
}

func (l *listener) event(ctx context.Context, payload []byte) (event chat.Incoming, ok bool) {
	var n notice
	if json.Unmarshal(payload, &n) != nil {
		return event, false
	}
	switch e := n.Event; {
	case n.Header.Type == "card.action.trigger":
		value := e.Action.Value
		event = chat.Incoming{
			ID: n.Header.ID, Address: chat.Address{Chat: e.Context.Chat, Thread: value.Thread, Group: value.Group},
			Sender: chat.Sender{ID: e.Operator.OpenID}, ReplyTo: e.Context.Message, Press: value.Data,
		}
	case n.Header.Type == "im.message.receive_v1" && e.Sender.Type == "user":
		event = l.message(ctx, e.Message)
		event.Sender.ID = e.Sender.ID.OpenID
	}
	return event, event.ID != "" && event.Sender.ID != "" && (event.Text+event.Quoted+event.Press != "" || event.Files != nil)
}

func (l *listener) message(ctx context.Context, m message) chat.Incoming {
	event := chat.Incoming{ID: m.ID, Address: chat.Address{Chat: m.Chat, Group: m.ChatType != "p2p"}, ReplyTo: m.Parent}
	if m.Thread != "" {
		event.Address.Thread = cmp.Or(m.Root, m.ID) // one writes in a thread by answering a message of it
	}
	var content piece
	_ = json.Unmarshal([]byte(m.Content), &content) // what does not parse is left out
	switch m.Type {
	case "text", "post", "image", "file", "audio", "media":
		event.Text, event.Files = content.words(), content.files(m)
	case "merge_forward":
		event.Quoted = l.forwarded(ctx, m.ID)
	case "sticker", "system": // nothing to read
	default: // a card, a place or a contact
		event.Quoted = m.Content
	}
	// The longest key goes first, so that @_user_1 does not match in @_user_10.
	slices.SortFunc(m.Mentions, func(a, b mention) int { return len(b.Key) - len(a.Key) })
	var names []string
	for _, at := range m.Mentions {
		name := "@" + at.Name
		if at.ID.OpenID == l.self {
			name, event.Mentioned = "", true
		}
		names = append(names, at.Key, name)
	}
	event.Text = strings.TrimSpace(strings.NewReplacer(names...).Replace(event.Text))
	return event
}

func (p piece) words() string {
	var out strings.Builder
	out.WriteString(p.Title + p.Text + p.Mention)
	if p.Href != "" && p.Href != p.Text {
		out.WriteString(" (" + p.Href + ")")
	}
	for _, line := range p.Content {
		out.WriteString("\n")
		for _, part := range line {
			out.WriteString(part.words())
		}
	}
	return out.String()
}

func (p piece) files(m message) (files []chat.Attachment) {
	ref := func(key, kind string) string {
		return url.PathEscape(m.ID) + "/resources/" + url.PathEscape(key) + "?type=" + kind
	}
	switch {
	case m.Type == "audio":
		return []chat.Attachment{{Name: "voice.ogg", Type: "audio/ogg", Voice: true, Ref: ref(p.File, "file")}}
	case p.File != "": // a video has a cover too
		return []chat.Attachment{{Name: p.Name, Ref: ref(p.File, "file")}}
	case p.Image != "":
		return []chat.Attachment{{Name: "image.jpg", Type: "image/jpeg", Ref: ref(p.Image, "image")}} // the event does not name the format
	}
	for _, part := range slices.Concat(p.Content...) {
		files = append(files, part.files(m)...)
	}
	return files
}

// forwarded reads a bundle of forwarded messages, which its event leaves out.
func (l *listener) forwarded(ctx context.Context, id string) string {
	ctx, cancel := context.WithTimeout(ctx, forwardTimeout)
	defer cancel()
	var got struct {
		Data struct {
			Items []struct{ Body struct{ Content string } }
		}
	}
	if err := l.call(ctx, rest.Request{Path: messagesPath + "/" + url.PathEscape(id)}, &got); err != nil {
		return "[forwarded messages that could not be read: " + err.Error() + "]"
	}
	var texts []string
	for _, item := range got.Data.Items {
		var content piece
		if json.Unmarshal([]byte(item.Body.Content), &content) == nil {
			texts = append(texts, cmp.Or(strings.TrimSpace(content.words()), "[an attachment]"))
		}
	}
	return strings.Join(texts, "\n\n")
}
