package signal

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

// maxSilence is four of the daemon's keep-alive periods.
const maxSilence = time.Minute

type envelope struct {
	SourceNumber, SourceUUID, SourceName string

	DataMessage *message
	SyncMessage struct{ SentMessage *message } // written on another of the account's devices
}

type message struct {
	Timestamp         int64
	Message           string
	DestinationNumber string
	GroupInfo         struct{ GroupID string }
	Mentions          []mention
	Quote             *struct {
		ID                       int64
		AuthorNumber, AuthorUUID string
	}
	Attachments []struct {
		ID, ContentType, Filename string
		Size                      int64
		IsVoiceNote               *bool // older daemons do not say
	}
}

type mention struct {
	Name, Number  string
	Start, Length int // in UTF-16 code units
}

func (a *adapter) Listen(ctx context.Context, inbox chat.Inbox) error {
	if event := a.unstored.Swap(nil); event != nil {
		if err := a.store(ctx, inbox, *event); err != nil {
			return err
		}
	}
	link, watch := rest.NewWatch(ctx, inbox, maxSilence)
	return a.api.Scrub(watch.Stop(a.follow(link, inbox, watch)))
}

func (a *adapter) store(ctx context.Context, inbox chat.Inbox, event chat.Incoming) error {
	err := inbox.Receive(context.WithoutCancel(ctx), event) // this is the only copy, so a stop must not lose it
	if err != nil {
		a.unstored.Store(&event)
	}
	return err
}

func (a *adapter) follow(ctx context.Context, inbox chat.Inbox, watch *rest.Watch) error {
	stream, err := a.api.Open(ctx, rest.Request{Path: "/api/v1/events", Query: url.Values{"account": {a.account}}, Timeout: rest.Forever})
	if err != nil {
		return err
	}
	defer stream.Close()
	watch.Heard()
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, chat.MaxEventBytes)
	for lines.Scan() {
		watch.Heard()
		var got struct {
			Account  string
			Envelope envelope
		}
		// The daemon writes each event on one line.
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); !ok || json.Unmarshal(data, &got) != nil {
			continue
		}
		if got.Account != "" && got.Account != a.account {
			return chat.Errorf(chat.Denied, "the daemon serves another account")
		}
		if event, ok := a.event(got.Envelope); ok {
			if err := a.store(ctx, inbox, event); err != nil {
				return err
			}
		}
	}
	return cmp.Or(lines.Err(), errors.New("signal-cli closed the connection"))
}

func (a *adapter) event(e envelope) (event chat.Incoming, ok bool) {
	m := e.DataMessage
	if e.SourceNumber == a.account {
		if m = e.SyncMessage.SentMessage; m == nil || !a.noteToSelf || m.DestinationNumber != a.account {
			return event, false
		}
	}
	sender := cmp.Or(e.SourceNumber, e.SourceUUID) // a person may hide the number
	if m == nil || sender == "" {
		return event, false
	}
	event = chat.Incoming{
		ID:      a.messageID(m.Timestamp, e.SourceNumber, e.SourceUUID),
		Address: chat.Address{Chat: cmp.Or(m.GroupInfo.GroupID, sender), Group: m.GroupInfo.GroupID != ""},
		Sender:  chat.Sender{ID: sender, Name: e.SourceName, Alias: e.SourceUUID},
	}
	event.Text, event.Mentioned = a.words(m)
	if m.Quote != nil {
		event.ReplyTo = a.messageID(m.Quote.ID, m.Quote.AuthorNumber, m.Quote.AuthorUUID)
	}
	for _, file := range m.Attachments {
		voice := strings.HasPrefix(file.ContentType, "audio/") && file.Filename == ""
		if file.IsVoiceNote != nil {
			voice = *file.IsVoiceNote
		}
		event.Files = append(event.Files, chat.Attachment{
			Name: file.Filename, Type: file.ContentType, Size: file.Size, Voice: voice, Ref: event.Address.Chat + " " + file.ID,
		})
	}
	return event, event.Text != "" || event.Files != nil
}

// messageID is what Signal knows a message by: its time, and its author unless that is the bot.
func (a *adapter) messageID(sent int64, number, uuid string) string {
	id := strconv.FormatInt(sent, 10)
	if number == a.account {
		return id
	}
	return id + ":" + cmp.Or(uuid, number)
}

// words puts names in place of the marks that stand for mentions, and drops the bot's.
func (a *adapter) words(m *message) (text string, mentioned bool) {
	units := utf16.Encode([]rune(m.Message))
	slices.SortFunc(m.Mentions, func(a, b mention) int { return cmp.Compare(a.Start, b.Start) })
	var out strings.Builder
	done := 0
	for _, at := range m.Mentions {
		if at.Start < done || at.Length < 0 || at.Length > len(units)-at.Start {
			continue
		}
		out.WriteString(string(utf16.Decode(units[done:at.Start])))
		if done = at.Start + at.Length; at.Number == a.account {
			mentioned = true
		} else {
			out.WriteString("@" + at.Name)
		}
	}
	return strings.TrimSpace(out.String() + string(utf16.Decode(units[done:]))), mentioned
}
