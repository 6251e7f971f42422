package matrix

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/url"
	"strings"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/markup"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
	"github.com/assay-agent/assay/internal/text"
)

const (
	// An event has 65,536 bytes. The rest is for what the server adds, relations, and an edit's fallback.
	maxContentBytes = 60_000
	fallbackLength  = 200
	typingTime      = 10 * time.Second
)

// written is Markdown as a message. Empty mentions switch off the rules that search a body for names.
func written(markdown string) *event.MessageEventContent {
	return &event.MessageEventContent{
		MsgType: event.MsgText, Body: disarm(markup.Plain(markdown)), Mentions: &event.Mentions{},
		Format: event.FormatHTML, FormattedBody: markup.HTML(markdown),
	}
}

// disarm is for servers and clients from before m.mentions, which look for @room in the plain body.
func disarm(body string) string {
	return strings.NewReplacer("@r", "@\u200br", "@R", "@\u200bR").Replace(body)
}

func fits(markdown string) bool {
	encoded, err := json.Marshal(written(markdown))
	return err == nil && len(encoded) <= maxContentBytes
}

func (a *adapter) Send(ctx context.Context, message chat.Outgoing) (sent string, err error) {
	content := written(message.Text)
	if message.File != nil {
		if content, err = a.upload(ctx, message.File); err != nil {
			return "", err
		}
	}
	if message.ReplyTo != "" {
		content.GetRelatesTo().SetReplyTo(id.EventID(message.ReplyTo))
	}
	if thread := id.EventID(message.Address.Thread); thread != "" {
		content.GetRelatesTo().SetThread(thread, thread)
	}
	return a.post(ctx, message.Address.Chat, message.Key, content)
}

func (a *adapter) Edit(ctx context.Context, original string, message chat.Outgoing) error {
	content := written(message.Text)
	_, err := a.post(ctx, message.Address.Chat, "", &event.MessageEventContent{
		MsgType: event.MsgText, Body: "* " + text.Line(content.Body, fallbackLength), Mentions: &event.Mentions{},
		NewContent: content, RelatesTo: new(event.RelatesTo).SetReplace(id.EventID(original)),
	})
	return err
}

func (a *adapter) post(ctx context.Context, to, key string, content *event.MessageEventContent) (sent string, err error) {
	err = a.call(ctx, callTimeout, func(ctx context.Context, client *mautrix.Client) error {
		room := id.RoomID(to)
		if strings.HasPrefix(to, "#") {
			alias, err := client.ResolveAlias(ctx, id.RoomAlias(to))
			if err != nil {
				return err
			}
			room = alias.RoomID
		}
		answer, err := client.SendMessageEvent(ctx, room, event.EventMessage, content, mautrix.ReqSendEvent{TransactionID: cmp.Or(key, rand.Text())})
		if err == nil {
			sent = answer.EventID.String()
		}
		return err
	})
	return sent, err
}

func (a *adapter) upload(ctx context.Context, file *chat.File) (*event.MessageEventContent, error) {
	mime := cmp.Or(file.Type, "application/octet-stream")
	content := &event.MessageEventContent{
		MsgType: event.MsgFile, Body: file.Name, Mentions: &event.Mentions{},
		Info: &event.FileInfo{MimeType: mime, Size: len(file.Data)},
	}
	if kind, _, _ := strings.Cut(mime, "/"); kind == "image" || kind == "audio" || kind == "video" {
		content.MsgType = event.MessageType("m." + kind)
	}
	return content, a.call(ctx, uploadTimeout, func(ctx context.Context, client *mautrix.Client) error {
		answer, err := client.UploadBytesWithName(ctx, file.Data, mime, file.Name)
		if err == nil {
			content.URL = answer.ContentURI.CUString()
		}
		return err
	})
}

func (a *adapter) Typing(ctx context.Context, to chat.Address, _ string) error {
	return a.call(ctx, callTimeout, func(ctx context.Context, client *mautrix.Client) error {
		_, err := client.UserTyping(ctx, id.RoomID(to.Chat), true, typingTime)
		return err
	})
}

func (a *adapter) Fetch(ctx context.Context, file chat.Attachment) (body io.ReadCloser, err error) {
	// The sender wrote the reference, and the request carries the bot's token.
	address, isMedia := strings.CutPrefix(file.Ref, "mxc://")
	server, media, _ := strings.Cut(address, "/")
	if !isMedia || strings.Trim(server, ".") == "" || media == "" || strings.ContainsAny(media, "./") {
		return nil, chat.Errorf(chat.Refused, "the attachment has no valid mxc:// address")
	}
	err = a.call(ctx, callTimeout, func(_ context.Context, client *mautrix.Client) error {
		path := "/_matrix/client/v1/media/download/" + url.PathEscape(server) + "/" + url.PathEscape(media)
		body, err = a.api(client.AccessToken).Open(ctx, rest.Request{Path: path})
		return err
	})
	return body, err
}
