package slack

import (
	"cmp"
	"slices"
	"strings"

	slackapi "github.com/slack-go/slack"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

// Commands are the gateway's: the words that make a command after "!" or "/assay". Other text there is a message.
const Commands = "accept answer approve bad check clear commands compact compress cron decline deny diff directives goal good help " +
	"jobs learn memory model new proposals q queue reset retry set-home sethome skills start status steer stop undo " +
	"usage vouch whoami yolo"

// message is what is read of a message. The library's decodes every block, and fails on one that it cannot.
type message struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Channel string `json:"channel"`
	Kind    string `json:"channel_type"`
	TS      string `json:"ts"`
	Thread  string `json:"thread_ts"`
	Starter string `json:"parent_user_id"`
	User    string `json:"user"`
	Bot     string `json:"bot_id"`
	Text    string `json:"text"`
	Profile struct {
		Name string `json:"real_name"`
	} `json:"user_profile"`
	Files       []file `json:"files"`
	Attachments []struct {
		Shared bool   `json:"is_share"`
		Linked bool   `json:"is_msg_unfurl"`
		Author string `json:"author_name"`
		Text   string `json:"text"`
		Files  []file `json:"files"`
	} `json:"attachments"`
}

type file struct {
	Name     string `json:"name"`
	Type     string `json:"mimetype"`
	Subtype  string `json:"subtype"`
	Size     int64  `json:"size"`
	URL      string `json:"url_private"`
	External bool   `json:"is_external"`
}

func (m *message) event(me string) (chat.Incoming, bool) {
	// A mention comes as both types, with one ts.
	if m.Type != "message" && m.Type != "app_mention" || !slices.Contains([]string{"", "file_share", "thread_broadcast", "me_message"}, m.Subtype) ||
		m.Bot != "" || m.User == "" || m.User == me || m.User == "USLACKBOT" {
		return chat.Incoming{}, false
	}
	// In a channel each thread is a conversation, and a message outside one starts its own.
	address := addressOf(m.Channel, cmp.Or(m.Thread, m.TS), true)
	if m.Kind == "im" || m.Kind == "mpim" || !address.Group {
		address = addressOf(m.Channel, m.Thread, false)
	}
	text, named := plain(m.Text, me)
	if rest, ok := strings.CutPrefix(text, "!"); ok { // "/" is Slack's own, and does not work in threads
		text = cmp.Or(command(rest), text)
	}
	event := chat.Incoming{ID: m.TS, Address: address, Sender: chat.Sender{ID: m.User, Name: m.Profile.Name}, Text: text}
	if m.Thread != "" && m.Starter == me {
		event.ReplyTo = m.Thread
	}
	event.Mentioned = named && address.Group
	attach(&event, m.Files, true)
	for _, other := range m.Attachments {
		if other.Shared || other.Linked {
			words, _ := plain(other.Text, "")
			quote(&event, "Forwarded from "+cmp.Or(other.Author, "someone")+":\n"+words)
			attach(&event, other.Files, false)
		}
	}
	return event, event.Text != "" || event.Quoted != "" || len(event.Files) > 0
}

// addressOf keeps a thread that is no conversation of its own in Extra, so that the answer still goes there.
func addressOf(channel, thread string, own bool) chat.Address {
	address := chat.Address{Chat: channel, Extra: thread, Group: !strings.HasPrefix(channel, "D")}
	if own {
		address.Thread, address.Extra = thread, ""
	}
	return address
}

func quote(event *chat.Incoming, words string) {
	event.Quoted = strings.TrimSpace(event.Quoted + "\n\n" + words)
}

func attach(event *chat.Incoming, files []file, own bool) {
	for _, f := range files {
		if f.External || f.URL == "" {
			quote(event, "[a file that Slack does not hand over] "+f.Name+" "+f.URL)
			continue
		}
		event.Files = append(event.Files, chat.Attachment{Name: f.Name, Type: f.Type, Size: f.Size, Ref: f.URL, Voice: own && f.Subtype == "slack_audio"})
	}
}

// plain gives back what a user typed, less any mention of me.
func plain(text, me string) (words string, named bool) {
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(text, "<")
		inside, after, closed := strings.Cut(rest, ">")
		if !opened || !closed {
			break
		}
		out.WriteString(before)
		text = after
		switch target, label, _ := strings.Cut(inside, "|"); {
		case target == "@"+me:
			named = true
		case strings.HasPrefix(target, "@"), strings.HasPrefix(target, "#"):
			out.WriteString(target[:1] + cmp.Or(label, target[1:]))
		case strings.HasPrefix(target, "!"):
			out.WriteString(cmp.Or(label, "@"+target[1:]))
		case label == "" || strings.HasSuffix(target, ":"+label) || strings.HasSuffix(target, "://"+label) || label == target:
			out.WriteString(cmp.Or(label, target)) // Slack made the link, as it does of "main.py"
		default:
			out.WriteString(label + " (" + target + ")")
		}
	}
	return strings.TrimSpace(strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(out.String() + text)), named
}

// command returns words as "/name args" if they start with a command's name, or else "".
func command(words string) string {
	name := words[:strings.IndexAny(words+" ", " \t\n")]
	if lower := strings.ToLower(name); slices.Contains(strings.Fields(Commands), lower) {
		return "/" + lower + words[len(name):]
	}
	return ""
}

func commanded(c *slackapi.SlashCommand) chat.Incoming {
	words, _ := plain(c.Text, "")
	text := strings.TrimSpace(c.Command + " " + words)
	if c.Command == "/assay" || c.Command == "/hermes" {
		text = cmp.Or(command(words), words, "/help")
	}
	address := addressOf(c.ChannelID, "", false)
	return chat.Incoming{ID: "command:" + c.TriggerID, Address: address, Sender: chat.Sender{ID: c.UserID, Name: c.UserName}, Text: text, Mentioned: address.Group}
}

type press struct {
	Type    string      `json:"type"`
	User    chat.Sender `json:"user"`
	Channel struct {
		ID string `json:"id"`
	} `json:"channel"`
	Message message `json:"message"`
	Actions []struct {
		Row   string `json:"block_id"`
		Value string `json:"value"`
		TS    string `json:"action_ts"`
	} `json:"actions"`
}

func (p *press) event() chat.Incoming {
	action := p.Actions[0]
	return chat.Incoming{
		ID: "press:" + action.TS, Address: addressOf(p.Channel.ID, p.Message.Thread, action.Row == ownThread),
		Sender: p.User, ReplyTo: p.Message.TS, Press: action.Value,
	}
}
