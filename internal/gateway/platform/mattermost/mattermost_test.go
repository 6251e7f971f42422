package mattermost

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest/stage"
	"github.com/assay-agent/assay/internal/gateway/platform/mattermost/mattermosttest"
)

// patient makes rooms once the bot has joined, so that no first message is taken for history.
type patient struct {
	*mattermosttest.Server
	t *testing.T
}

func (p patient) NewRoom(kind chattest.Kind) (chattest.Room, error) {
	chattest.Eventually(p.t, "the bot to join", p.Joined)
	return p.Server.NewRoom(kind)
}

func TestContract(t *testing.T) {
	chattest.Run(t, Platform(), func(t *testing.T) chattest.Rig { return patient{mattermosttest.New(t), t} })
}

func TestSkipsHistoryAndThenCatchesUpOnEveryChannel(t *testing.T) {
	server := mattermosttest.New(t)
	bot := chattest.NewBot(t, Platform(), patient{server, t})
	old, _ := server.NewRoom(chattest.Group)
	bot.Say(old, chattest.Said{Text: "history", Mention: true})
	first := bot.Listen(chattest.Private)
	bot.Stop()
	fresh, _ := server.NewRoom(chattest.Private)
	const each = 2*pageSize + 30
	for i := range each {
		bot.Say(old, chattest.Said{Text: fmt.Sprint(i)})
		bot.Say(fresh, chattest.Said{Text: fmt.Sprint(i)})
	}
	for round := range 2 { // the second finds nothing new
		cursor := bot.Inbox.Cursor()
		heard := bot.Inbox.TimesHeard()
		bot.Start()
		chattest.Eventually(t, "the catch-up", func() bool { return bot.Inbox.TimesHeard() >= heard+3-round })
		chattest.Eventually(t, "the cursor", func() bool { return round == 1 || bot.Inbox.Cursor() != cursor })
		bot.Stop()
	}
	next := map[chat.Address]int{}
	for i, event := range bot.Inbox.Events() {
		if event.Address != first.Address && event.Text != fmt.Sprint(next[event.Address]) {
			t.Fatalf("event %d is %+v", i, event)
		}
		next[event.Address]++
	}
	if next[old.Address] != each || next[fresh.Address] != each || len(bot.Inbox.Cursor()) > 4096 {
		t.Errorf("got %v, with a cursor of %d bytes", next, len(bot.Inbox.Cursor()))
	}
}

func TestThreadsForwardsAndWebhooks(t *testing.T) {
	server := mattermosttest.New(t)
	bot, settings := chattest.NewBot(t, Platform(), patient{server, t}), server.Settings()
	settings["MATTERMOST_REPLY_MODE"] = "thread"
	delete(settings, "MATTERMOST_CALLBACK_URL")
	bot.Open(settings)
	if _, serves := bot.Adapter.(http.Handler); serves || bot.Adapter.Traits().Buttons {
		t.Error("it offers buttons, with no address for their presses")
	}
	room := bot.Listen(chattest.Group)
	server.Write(room, stage.Object{"message": "/approve", "props": stage.Object{"from_webhook": true}})
	embed := stage.Object{"type": "permalink", "data": stage.Object{"post": stage.Object{"message": "their words"}}}
	root := server.Write(room, stage.Object{"message": "see this", "metadata": stage.Object{"embeds": []any{embed}}})
	bot.Say(room, chattest.Said{Text: "/good", ReplyTo: root})
	reply, first := bot.Hear("/good"), bot.Hear("see this")
	if strings.Contains(fmt.Sprint(bot.Inbox.Events()), "/approve") {
		t.Error("a webhook's post was taken for its owner's")
	}
	if first.Text != "see this" || first.Quoted != "their words" || first.Address.Thread != root || reply.Address != first.Address || reply.ReplyTo != root {
		t.Errorf("got %+v and %+v", first, reply)
	}
}

func TestRefusesPressesThatItDidNotOffer(t *testing.T) {
	server := mattermosttest.New(t)
	bot := chattest.NewBot(t, Platform(), patient{server, t})
	room := bot.Listen(chattest.Private)
	offered := bot.Adapter.(withButtons).props(chat.Outgoing{Address: room.Address, Buttons: []chat.Button{{Data: "/deny"}}})
	genuine := offered.Attachments[0].Actions[0].Integration.Context
	press := func(channel string, context seal) int {
		return server.Call(t.Context(), "", http.Header{}, stage.JSON(stage.Object{"user_id": room.User, "channel_id": channel, "context": context}))
	}
	changed := seal{strings.Replace(genuine.Button, "deny", "approve", 1), genuine.Signature}
	here := room.Address.Chat
	if got := fmt.Sprint(press(here, changed), press(here, seal{Button: genuine.Button}), press("other", genuine), press(here, genuine)); got != "401 401 401 200" {
		t.Errorf("the statuses are %s", got)
	}
}

func TestDisarm(t *testing.T) {
	for _, text := range []string{
		"@ann", "(@ALL)", "hi.@ann", "**a**@ann", `\@ann`, "&#64;ann", "&#x40;ann", "&commat;ann", "@&#97;nn", "_@ann_", "https://example.com/@ann",
		"` @ann", "\\`@ann`", "```\nx\r```\r@ann", "``` a ` @ann",
	} {
		if !mattermosttest.Pings(text) || mattermosttest.Pings(disarm(text)) {
			t.Errorf("%q became %q", text, disarm(text))
		}
	}
	for text, want := range map[string]string{
		"ann@example.com `npm i @a/b`":  "ann@example.com `npm i @a/b`",
		"- a\n  ```py\n  @cache\n  ```": "- a\n  ```py\n  @cache\n  ```",
		"`@channel`":                    "`@|channel`",
		"http://example.com/`a` `@ann`": "http://example.com/`a` `@|ann`",
		"> ```\n@ann":                   "> ```\n@|ann",
	} {
		if got := strings.ReplaceAll(disarm(text), zeroWidth, "|"); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestFindsItsName(t *testing.T) {
	name := naming("assay")
	for text, want := range map[string]string{
		"@assay hi": "hi", "@Assay: hi": "hi", "ask @assay now": "ask now", "hi @assay": "hi ", "right, @assay?": "right, ?", "@assay\n/new": "\n/new",
		"@assay2 hi": "@assay2 hi", "@assay-bot hi": "@assay-bot hi", "@assay.b hi": "@assay.b hi", "me@assay hi": "me@assay hi",
	} {
		if got := name.ReplaceAllString(text, "$1$2"); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
