package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/recent"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
	"github.com/assay-agent/assay/internal/text"
)

const (
	pageSize     = 100
	maxPages     = 5
	maxPageBytes = 4 * chat.MaxEventBytes
	answerWithin = 3 * time.Second
)

// message is what is read of a message. The library's has no forwards, and fails on newer components.
type message struct {
	ID          string                        `json:"id"`
	Channel     string                        `json:"channel_id"`
	Guild       string                        `json:"guild_id"`
	Type        discordgo.MessageType         `json:"type"`
	Flags       discordgo.MessageFlags        `json:"flags"`
	Author      discordgo.User                `json:"author"`
	Webhook     string                        `json:"webhook_id"`
	Content     string                        `json:"content"`
	Mentions    []discordgo.User              `json:"mentions"`
	Roles       []string                      `json:"mention_roles"`
	Attachments []discordgo.MessageAttachment `json:"attachments"`
	Reference   discordgo.MessageReference    `json:"message_reference"`
	Replied     *message                      `json:"referenced_message"`
	Forwards    []struct {
		Message message `json:"message"`
	} `json:"message_snapshots"`
}

type interaction struct {
	ID      string                    `json:"id"`
	Token   string                    `json:"token"`
	Type    discordgo.InteractionType `json:"type"`
	Channel string                    `json:"channel_id"`
	Guild   string                    `json:"guild_id"`
	User    discordgo.User            `json:"user"`
	Member  struct {
		User discordgo.User `json:"user"`
	} `json:"member"`
	Message message `json:"message"`
	Data    struct {
		option
		CustomID string `json:"custom_id"`
	} `json:"data"`
}

// option is a command, a subcommand or an argument.
type option struct {
	Name    string          `json:"name"`
	Value   json.RawMessage `json:"value"`
	Options []option        `json:"options"`
}

func (o option) words() string {
	words := o.Name
	if o.Value != nil && json.Unmarshal(o.Value, &words) != nil {
		words = string(o.Value)
	}
	for _, inner := range o.Options {
		words += " " + inner.words()
	}
	return words
}

// dispatch handles an event, and reports whether the cursor is worth saving.
// It uses what it can read of one in a new shape, which would otherwise come back at every resumption.
func (l *listener) dispatch(ctx context.Context, f frame) (changed bool, err error) {
	switch f.Type {
	case "READY":
		var ready struct {
			Session string         `json:"session_id"`
			URL     string         `json:"resume_gateway_url"`
			User    discordgo.User `json:"user"`
		}
		_ = json.Unmarshal(f.Data, &ready)
		l.Bot, l.Session, l.URL, l.Sequence = ready.User.ID, ready.Session, ready.URL, f.Sequence
		l.Marks.FallBehind()
		return true, l.catchUp(ctx)
	case "MESSAGE_CREATE":
		var m message
		_ = json.Unmarshal(f.Data, &m)
		return l.take(ctx, &m)
	case "INTERACTION_CREATE":
		var i interaction
		_ = json.Unmarshal(f.Data, &i)
		return true, l.interact(ctx, &i)
	}
	return false, nil
}

// take stores a message, and reports whether the cursor has changed.
func (l *listener) take(ctx context.Context, m *message) (changed bool, err error) {
	if m.Author.ID == "" || m.Author.Bot || m.Author.System || m.Webhook != "" || m.Type != discordgo.MessageTypeDefault && m.Type != discordgo.MessageTypeReply {
		return false, nil
	}
	event := l.written(ctx, m)
	if event.Text == "" && event.Quoted == "" && len(event.Files) == 0 {
		return false, nil
	}
	if err := l.inbox.Receive(ctx, event); err != nil {
		return false, err
	}
	return l.Marks.Note(chat.Address{Chat: m.Channel, Extra: m.Guild}, m.ID, event.Mentioned || !event.Address.Group), nil
}

func (l *listener) written(ctx context.Context, m *message) chat.Incoming {
	event := chat.Incoming{
		ID: m.ID, Address: chat.Address{Chat: m.Channel, Group: m.Guild != ""}, Sender: senderOf(m.Author),
		Files: m.files(m.Flags&discordgo.MessageFlagsIsVoiceMessage != 0),
	}
	names := []string{"<@" + l.Bot + ">", "", "<@!" + l.Bot + ">", ""}
	if len(m.Roles) > 0 { // typing the bot's name offers its role too
		names = append(names, "<@&"+l.ownRole(ctx, m.Guild)+">", "")
	}
	own := strings.NewReplacer(names...).Replace(m.Content)
	named := own != m.Content
	for _, user := range m.Mentions {
		own = strings.ReplaceAll(own, "<@"+user.ID+">", "@"+user.Username)
	}
	event.Text = strings.TrimSpace(own)

	var quoted []*message
	for i := range m.Forwards {
		quoted = append(quoted, &m.Forwards[i].Message)
	}
	if m.Type == discordgo.MessageTypeReply {
		event.ReplyTo = m.Reference.MessageID
		if m.Replied != nil && m.Replied.Author.ID == l.Bot {
			named = true
		} else if m.Replied != nil {
			quoted = append(quoted, m.Replied)
		}
	}
	for _, other := range quoted {
		event.Quoted = strings.TrimSpace(event.Quoted + "\n\n" + other.Content)
		event.Files = append(event.Files, other.files(false)...)
	}
	event.Mentioned = named && event.Address.Group
	return event
}

func (m *message) files(voice bool) (files []chat.Attachment) {
	for _, file := range m.Attachments {
		files = append(files, chat.Attachment{Name: file.Filename, Type: file.ContentType, Size: int64(file.Size), Voice: voice, Ref: file.URL})
	}
	return files
}

func senderOf(user discordgo.User) chat.Sender {
	return chat.Sender{ID: user.ID, Name: cmp.Or(user.GlobalName, user.Username)}
}

// ownRole asks once for the role that Discord made for the bot in a server. It is "" if that fails.
func (l *listener) ownRole(ctx context.Context, guild string) string {
	if role, asked := l.roles[guild]; asked || !snowflake(guild) {
		return role
	}
	var roles []struct {
		ID   string `json:"id"`
		Tags struct {
			Bot string `json:"bot_id"`
		} `json:"tags"`
	}
	if l.api.Do(ctx, rest.Request{Path: "/guilds/" + guild + "/roles", Timeout: answerWithin}, &roles) == nil {
		l.roles[guild] = ""
	}
	for _, role := range roles {
		if role.Tags.Bot == l.Bot {
			l.roles[guild] = role.ID
		}
	}
	return l.roles[guild]
}

func (l *listener) interact(ctx context.Context, i *interaction) error {
	event := chat.Incoming{ID: "interaction:" + i.ID, Address: chat.Address{Chat: i.Channel, Group: i.Guild != ""}, Sender: senderOf(i.User)}
	if event.Address.Group {
		event.Sender = senderOf(i.Member.User)
	}
	answer := struct {
		Type discordgo.InteractionResponseType `json:"type"`
		Data *post                             `json:"data,omitempty"`
	}{Type: discordgo.InteractionResponseDeferredMessageUpdate}
	switch i.Type {
	case discordgo.InteractionMessageComponent:
		event.Press, event.ReplyTo = i.Data.CustomID, i.Message.ID
	case discordgo.InteractionApplicationCommand:
		event.Text, event.Mentioned = "/"+i.Data.words(), event.Address.Group
		// A command must be answered with a message. Its sender alone sees this echo.
		echo := postOf(chat.Outgoing{Text: text.Line(event.Text, 200)})
		echo.Flags |= discordgo.MessageFlagsEphemeral
		answer.Type, answer.Data = discordgo.InteractionResponseChannelMessageWithSource, &echo
	default:
		return nil
	}
	if err := l.inbox.Receive(ctx, event); err != nil {
		return err
	}
	// This fails for an event that is replayed, which has been stored all the same.
	path := "/interactions/" + url.PathEscape(i.ID) + "/" + url.PathEscape(i.Token) + "/callback"
	_ = l.api.Do(ctx, rest.Request{Path: path, JSON: answer, Timeout: answerWithin}, nil)
	return nil
}

// idAt is the lowest id of a moment. An id starts with the milliseconds since 2015.
func idAt(moment time.Time) string {
	return strconv.FormatInt(moment.Sub(time.Date(2015, time.January, 1, 0, 0, 0, 0, time.UTC)).Milliseconds()<<22, 10)
}

// catchUp reads what was written while there was no session.
func (l *listener) catchUp(ctx context.Context) error {
	return l.Marks.CatchUp(func(mark recent.Mark) error {
		channel, err := channelPath(mark.Place)
		if err != nil {
			return err
		}
		mark.Last = mark.After(idAt(time.Now().Add(-recent.MaxAge)))
		for range maxPages {
			var page []*message
			query := url.Values{"after": {mark.Last}, "limit": {strconv.Itoa(pageSize)}}
			if err := l.api.Do(ctx, rest.Request{Path: channel + "/messages", Query: query, Limit: maxPageBytes}, &page); err != nil {
				return err
			}
			l.heard()
			slices.SortFunc(page, func(a, b *message) int { return recent.Compare(a.ID, b.ID) })
			for _, m := range page {
				m.Guild, mark.Last = mark.Place.Extra, m.ID // only events name the server
				if _, err := l.take(ctx, m); err != nil {
					return err
				}
			}
			if len(page) < pageSize {
				break
			}
		}
		return nil
	})
}
