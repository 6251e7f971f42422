package whatsapp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

// maxAge is past Meta's last retry, and within the time for which the gateway knows a repeat. A signature never expires.
const maxAge = 7*24*time.Hour + 12*time.Hour

type notification struct {
	Entry []struct {
		Changes []struct {
			Field string
			Value json.RawMessage // its shape depends on the field
		}
	}
}

type change struct {
	Metadata struct {
		Number string `json:"phone_number_id"`
	}
	Contacts []struct {
		Phone   string `json:"wa_id"`
		User    string `json:"user_id"`
		Profile struct{ Name, Username string }
	}
	Messages []incoming
	Statuses []struct {
		ID, Status string
		Chat       string `json:"biz_opaque_callback_data"`
		Errors     []graphError
	}
}

type incoming struct {
	ID        string
	Phone     string `json:"from"` // absent for some people who have a username
	User      string `json:"from_user_id"`
	Group     string `json:"group_id"`
	Timestamp json.Number
	Context   struct {
		ID        string
		Forwarded bool
		Often     bool `json:"frequently_forwarded"`
	}

	Text                                   body
	Image, Audio, Video, Document, Sticker *media
	Contacts                               json.RawMessage
	Location                               *struct {
		Latitude, Longitude json.Number
		Name, Address       string
	}
	Interactive struct {
		Button choice `json:"button_reply"`
		Row    choice `json:"list_reply"`
	}
}

type media struct {
	ID, Caption, Filename string
	Type                  string `json:"mime_type"`
	Voice                 bool
}

func (a *adapter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		a.confirm(w, r)
		return
	}
	body, ok := rest.ReadBody(w, r)
	if !ok {
		return
	}
	if !rest.SignedHex(strings.TrimPrefix(r.Header.Get("X-Hub-Signature-256"), "sha256="), a.appSecret, body) {
		http.Error(w, "the signature does not match WHATSAPP_CLOUD_APP_SECRET", http.StatusUnauthorized)
		return
	}
	inbox, ok := a.door.Inbox(w)
	if !ok {
		return
	}
	inbox.Heard()
	changes, err := a.changes(body)
	if err != nil {
		http.Error(w, "the body is no WhatsApp notification", http.StatusBadRequest)
		return
	}
	for _, change := range changes {
		if err := a.store(r.Context(), inbox, change); err != nil {
			rest.Refuse(w, err)
			return
		}
	}
}

// confirm answers the question with which Meta tests a new webhook.
func (a *adapter) confirm(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if query.Get("hub.mode") != "subscribe" || !rest.SameSecret(query.Get("hub.verify_token"), a.verifyToken) {
		http.Error(w, "the token does not match WHATSAPP_CLOUD_VERIFY_TOKEN", http.StatusForbidden)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_, _ = io.WriteString(w, query.Get("hub.challenge"))
}

// changes returns the parts of a batch that concern this number: an app hears of all its numbers.
func (a *adapter) changes(body []byte) (ours []change, err error) {
	var batch notification
	if err := json.Unmarshal(body, &batch); err != nil {
		return nil, err
	}
	for _, entry := range batch.Entry {
		for _, item := range entry.Changes {
			if item.Field != "messages" {
				continue
			}
			var c change
			if err := json.Unmarshal(item.Value, &c); err != nil {
				return nil, err
			}
			if c.Metadata.Number == a.number {
				ours = append(ours, c)
			}
		}
	}
	return ours, nil
}

func (a *adapter) store(ctx context.Context, inbox chat.Inbox, c change) error {
	for _, message := range c.Messages {
		event, ok := message.event()
		if !ok {
			continue
		}
		if sent, err := message.Timestamp.Int64(); err == nil && time.Since(time.Unix(sent, 0)) > maxAge {
			inbox.Skipped("a message from " + event.Sender.ID + " that is over a week old")
			continue
		}
		for _, contact := range c.Contacts {
			if event.Sender.ID == contact.User || event.Sender.ID == contact.Phone {
				event.Sender.Name = cmp.Or(contact.Profile.Name, contact.Profile.Username)
			}
		}
		if err := inbox.Receive(ctx, event); err != nil {
			return err
		}
	}
	for _, status := range c.Statuses {
		if status.Status != "failed" || status.Chat == "" { // with no chat, another program sent it
			continue
		}
		cause := append(status.Errors, graphError{Title: "no reason was given"})[0]
		if err := inbox.Undelivered(status.Chat, status.ID, a.api.Scrub(cause.judge(&chat.Error{Fault: chat.Refused}))); err != nil {
			return err
		}
	}
	return nil
}

func (m incoming) event() (event chat.Incoming, ok bool) {
	user, forwarded := cmp.Or(m.User, m.Phone), m.Context.Forwarded || m.Context.Often
	event = chat.Incoming{
		ID: m.ID, Address: chat.Address{Chat: user}, Sender: chat.Sender{ID: user, Alias: m.Phone}, ReplyTo: m.Context.ID,
		Text: m.Text.Body, Quoted: string(m.Contacts), Press: cmp.Or(m.Interactive.Button.ID, m.Interactive.Row.ID),
	}
	if file := cmp.Or(m.Image, m.Audio, m.Video, m.Document, m.Sticker); file != nil {
		event.Text = file.Caption
		// A forwarded voice note is not the sender's own words.
		event.Files = []chat.Attachment{{Name: file.Filename, Type: file.Type, Voice: file.Voice && !forwarded, Ref: file.ID}}
	}
	if at := m.Location; at != nil {
		event.Quoted = strings.TrimSpace(fmt.Sprintf("Location: %s, %s %s %s", at.Latitude, at.Longitude, at.Name, at.Address))
	}
	if forwarded {
		event.Text, event.Quoted = "", event.Text+event.Quoted
	}
	empty := event.Text+event.Quoted+event.Press == "" && event.Files == nil // a reaction, or a notice
	return event, !empty && m.ID != "" && user != "" && m.Group == ""
}
