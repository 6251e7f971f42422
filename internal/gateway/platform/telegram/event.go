package telegram

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

func written(m *models.Message, me *models.User) (chat.Incoming, bool) {
	// One who writes in a chat's name has no id of their own.
	if m.From == nil || m.From.IsBot || m.SenderChat != nil {
		return chat.Incoming{}, false
	}
	event := chat.Incoming{ID: strconv.Itoa(m.ID), Address: addressOf(m), Sender: senderOf(m.From), Files: filesOf(m)}
	if author, foreign := authorOf(m); foreign {
		event.Quoted = strings.TrimSpace("Forwarded from " + author + ":\n" + read(m, nil).text)
		return event, true
	}
	own := read(m, me)
	event.Text = own.text
	// In a topic, every message is a reply to the topic's start.
	if earlier := m.ReplyToMessage; earlier != nil && (!m.IsTopicMessage || earlier.ID != m.MessageThreadID) {
		event.ReplyTo = strconv.Itoa(earlier.ID)
		if earlier.From != nil && earlier.From.ID == me.ID {
			own.namesBot = true
		} else {
			event.Quoted = read(earlier, nil).text
			for _, file := range filesOf(earlier) {
				file.Voice = false // not the sender's words
				event.Files = append(event.Files, file)
			}
		}
	}
	if m.Quote != nil {
		event.Quoted = m.Quote.Text
	}
	event.Mentioned = own.namesBot && event.Address.Group
	return event, !own.forOtherBot && (event.Text != "" || event.Quoted != "" || len(event.Files) > 0)
}

func pressed(q *models.CallbackQuery) (chat.Incoming, bool) {
	m := q.Message.Message
	if old := q.Message.InaccessibleMessage; old != nil {
		m = &models.Message{ID: old.MessageID, Chat: old.Chat}
	}
	if m == nil || q.Data == "" {
		return chat.Incoming{}, false
	}
	return chat.Incoming{ID: "press:" + q.ID, Address: addressOf(m), Sender: senderOf(&q.From), ReplyTo: strconv.Itoa(m.ID), Press: q.Data}, true
}

func addressOf(m *models.Message) chat.Address {
	address := chat.Address{Chat: strconv.FormatInt(m.Chat.ID, 10), Group: m.Chat.Type != models.ChatTypePrivate}
	if m.IsTopicMessage { // a chain of replies has a thread's id too, but cannot be written to
		address.Thread = strconv.Itoa(m.MessageThreadID)
	}
	return address
}

func senderOf(user *models.User) chat.Sender {
	return chat.Sender{ID: strconv.FormatInt(user.ID, 10), Name: strings.TrimSpace(user.FirstName + " " + user.LastName)}
}

// authorOf names who wrote a message, if that is not its sender.
func authorOf(m *models.Message) (name string, foreign bool) {
	switch origin := m.ForwardOrigin; {
	case origin == nil && m.ViaBot == nil:
		return "", false
	case origin == nil:
		return senderOf(m.ViaBot).Name, true
	case origin.MessageOriginUser != nil:
		return senderOf(&origin.MessageOriginUser.SenderUser).Name, true
	case origin.MessageOriginHiddenUser != nil:
		return origin.MessageOriginHiddenUser.SenderUserName, true
	case origin.MessageOriginChat != nil:
		return origin.MessageOriginChat.SenderChat.Title, true
	case origin.MessageOriginChannel != nil:
		return origin.MessageOriginChannel.Chat.Title, true
	}
	return "someone", true
}

type reading struct {
	text                  string
	namesBot, forOtherBot bool
}

// read returns a message's words, with the addresses of its links, and without the name of me unless that is nil.
func read(m *models.Message, me *models.User) (r reading) {
	units := utf16.Encode([]rune(cmp.Or(m.Text, m.Caption)))
	var out strings.Builder
	done := 0
	for _, entity := range slices.Concat(m.Entities, m.CaptionEntities) {
		start, end := entity.Offset, entity.Offset+entity.Length
		if start < done || end < start || end > len(units) {
			continue
		}
		part := string(utf16.Decode(units[start:end]))
		_, name, addressed := strings.Cut(part, "@")
		mine := me != nil && strings.EqualFold(name, me.Username)
		switch kind := entity.Type; {
		case kind == models.MessageEntityTypeTextLink:
			part += " (" + entity.URL + ")"
		case kind == models.MessageEntityTypeBotCommand && mine:
			part, r.namesBot = strings.TrimSuffix(part, "@"+name), true
		case kind == models.MessageEntityTypeBotCommand:
			r.forOtherBot = r.forOtherBot || addressed && start == 0
		case kind == models.MessageEntityTypeMention && mine, me != nil && entity.User != nil && entity.User.ID == me.ID:
			part, r.namesBot = "", true
		default:
			continue
		}
		out.WriteString(string(utf16.Decode(units[done:start])) + part)
		done = end
	}
	r.text = cmp.Or(strings.TrimSpace(out.String()+string(utf16.Decode(units[done:]))), describe(m))
	return r
}

// describe puts into words a message that has none.
func describe(m *models.Message) string {
	switch {
	case m.Sticker != nil:
		return cmp.Or(m.Sticker.Emoji, "[sticker]")
	case m.Location != nil:
		return fmt.Sprintf("[location: %g, %g]", m.Location.Latitude, m.Location.Longitude)
	case m.Contact != nil:
		return fmt.Sprintf("[contact: %s, %s]", strings.TrimSpace(m.Contact.FirstName+" "+m.Contact.LastName), m.Contact.PhoneNumber)
	}
	return ""
}

func filesOf(m *models.Message) []chat.Attachment {
	var file chat.Attachment
	switch {
	case m.Voice != nil:
		file = chat.Attachment{Name: "voice.ogg", Type: cmp.Or(m.Voice.MimeType, "audio/ogg"), Size: m.Voice.FileSize, Ref: m.Voice.FileID, Voice: true}
	case len(m.Photo) > 0:
		largest := slices.MaxFunc(m.Photo, func(a, b models.PhotoSize) int { return a.Width - b.Width })
		file = chat.Attachment{Name: "photo.jpg", Type: "image/jpeg", Size: int64(largest.FileSize), Ref: largest.FileID}
	case m.Document != nil:
		file = chat.Attachment{Name: m.Document.FileName, Type: m.Document.MimeType, Size: m.Document.FileSize, Ref: m.Document.FileID}
	case m.Audio != nil:
		file = chat.Attachment{Name: m.Audio.FileName, Type: m.Audio.MimeType, Size: m.Audio.FileSize, Ref: m.Audio.FileID}
	case m.Video != nil:
		file = chat.Attachment{Name: cmp.Or(m.Video.FileName, "video.mp4"), Type: m.Video.MimeType, Size: m.Video.FileSize, Ref: m.Video.FileID}
	case m.VideoNote != nil:
		file = chat.Attachment{Name: "video.mp4", Type: "video/mp4", Size: int64(m.VideoNote.FileSize), Ref: m.VideoNote.FileID}
	default:
		return nil
	}
	return []chat.Attachment{file}
}
