package whatsapp

import (
	"context"
	"errors"
	"strings"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/markup"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

const (
	product         = "whatsapp"
	maxReplyButtons = 3
	maxButtonsText  = 1024
	maxImageBytes   = 5 << 20
	maxAudioBytes   = 16 << 20 // and video
)

type outgoing struct {
	Product   string     `json:"messaging_product"`
	To        string     `json:"to,omitempty"`        // a phone number
	Recipient string     `json:"recipient,omitempty"` // a user's id
	Chat      string     `json:"biz_opaque_callback_data"`
	Context   *reference `json:"context,omitempty"`

	Type        string       `json:"type"`
	Text        *body        `json:"text,omitempty"`
	Interactive *interactive `json:"interactive,omitempty"`
	Image       *upload      `json:"image,omitempty"`
	Audio       *upload      `json:"audio,omitempty"`
	Video       *upload      `json:"video,omitempty"`
	Document    *upload      `json:"document,omitempty"`
}

type reference struct {
	ID string `json:"message_id"`
}

type body struct {
	Body string `json:"body"`
}

type upload struct {
	ID   string `json:"id"`
	Name string `json:"filename,omitempty"`
}

type interactive struct {
	Type string `json:"type"`
	Body struct {
		Text string `json:"text"`
	} `json:"body"`
	Action struct {
		Buttons  []replyButton `json:"buttons,omitempty"`
		Opener   string        `json:"button,omitempty"`
		Sections []section     `json:"sections,omitempty"`
	} `json:"action"`
}

type replyButton struct {
	Type  string `json:"type"`
	Reply choice `json:"reply"`
}

type section struct {
	Rows []choice `json:"rows"`
}

type choice struct {
	ID    string `json:"id"`
	Title string `json:"title"`
}

func (a *adapter) Send(ctx context.Context, message chat.Outgoing) (string, error) {
	// A status gives Chat back, and so names the chat as the gateway did.
	out := outgoing{Product: product, Chat: message.Address.Chat}
	if digits(strings.TrimPrefix(out.Chat, "+")) {
		out.To = out.Chat
	} else {
		out.Recipient = out.Chat
	}
	if strings.HasPrefix(message.ReplyTo, "wamid.") {
		out.Context = &reference{message.ReplyTo}
	}
	switch text := markup.WhatsApp(message.Text); {
	case message.File != nil:
		if err := a.attach(ctx, &out, *message.File); err != nil {
			return "", err
		}
	case len(message.Buttons) > 0:
		out.Type, out.Interactive = "interactive", offer(text, message.Buttons)
	default:
		out.Type, out.Text = "text", &body{text}
	}
	var answer struct{ Messages []struct{ ID string } }
	if err := a.api.Post(ctx, "/"+a.number+"/messages", out, &answer); err != nil {
		return "", err
	}
	if len(answer.Messages) == 0 {
		return "", errors.New("the server's answer names no message")
	}
	return answer.Messages[0].ID, nil
}

// offer uses a list where reply buttons cannot hold the choices or the text.
func offer(text string, buttons []chat.Button) *interactive {
	out := &interactive{Type: "button"}
	out.Body.Text = text
	var rows []choice
	for _, button := range buttons {
		rows = append(rows, choice{ID: button.Data, Title: button.Label})
	}
	if len(rows) > maxReplyButtons || markup.Units(text) > maxButtonsText {
		out.Type, out.Action.Opener, out.Action.Sections = "list", "Choose", []section{{rows}}
		return out
	}
	for _, row := range rows {
		out.Action.Buttons = append(out.Action.Buttons, replyButton{Type: "reply", Reply: row})
	}
	return out
}

func (a *adapter) attach(ctx context.Context, out *outgoing, file chat.File) error {
	media := &upload{}
	file.Type, _, _ = strings.Cut(file.Type, ";")
	switch {
	case (file.Type == "image/jpeg" || file.Type == "image/png") && len(file.Data) <= maxImageBytes:
		out.Type, out.Image = "image", media
	case playable(file.Type) && len(file.Data) <= maxAudioBytes:
		out.Type, out.Audio = "audio", media
	case file.Type == "video/mp4" && len(file.Data) <= maxAudioBytes:
		out.Type, out.Video = "video", media
	default:
		out.Type, out.Document, media.Name = "document", media, file.Name
		if file.Type != "application/pdf" && !strings.HasPrefix(file.Type, "application/vnd.openxmlformats-officedocument.") {
			file.Type = "text/plain" // only a few types may be uploaded; the name keeps the real one
		}
	}
	form := &rest.Upload{Fields: map[string]string{"messaging_product": product, "type": file.Type}, Field: "file", File: &file}
	return a.api.Do(ctx, rest.Request{Path: "/" + a.number + "/media", Upload: form}, media)
}

func playable(mime string) bool {
	switch mime {
	case "audio/aac", "audio/amr", "audio/mpeg", "audio/mp4", "audio/ogg":
		return true
	}
	return false
}

// Typing also marks the message as read: the API has no other way.
func (a *adapter) Typing(ctx context.Context, _ chat.Address, message string) error {
	if message == "" {
		return nil
	}
	return a.api.Post(ctx, "/"+a.number+"/messages", struct {
		Product   string            `json:"messaging_product"`
		Status    string            `json:"status"`
		Message   string            `json:"message_id"`
		Indicator map[string]string `json:"typing_indicator"`
	}{product, "read", message, map[string]string{"type": "text"}}, nil)
}
