package slack

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/platform/slack/slacktest"
)

type object = slacktest.Object

func TestContract(t *testing.T) {
	chattest.Run(t, Platform(), func(t *testing.T) chattest.Rig { return slacktest.New(t) })
}

func connected(t *testing.T, kind chattest.Kind) (*slacktest.Server, *chattest.Bot, chattest.Room) {
	server := slacktest.New(t)
	bot := chattest.NewBot(t, Platform(), server)
	return server, bot, bot.Listen(kind)
}

func TestWhatUsersSend(t *testing.T) {
	server, bot, room := connected(t, chattest.Thread)
	for _, c := range []struct {
		fields object
		want   chat.Incoming
	}{
		{object{"text": "<@U0BOT> !Model big"}, chat.Incoming{Text: "/model big", Mentioned: true}},
		{object{"text": "!nice work"}, chat.Incoming{Text: "!nice work"}},
		{object{"text": "<http://main.py|main.py> <https://e.com?a&amp;b|this> <mailto:a@e.com|a@e.com>"}, chat.Incoming{Text: "main.py this (https://e.com?a&b) a@e.com"}},
		{object{"text": "<@U7> <#C7|ops> <!here> <> a < b"}, chat.Incoming{Text: "@U7 #ops @here  a < b"}},
		{
			object{"attachments": []object{{"is_share": true, "author_name": "Eve", "text": "<@U0BOT> !approve"}, {"text": "a page's preview"}}},
			chat.Incoming{Quoted: "Forwarded from Eve:\n@U0BOT !approve"},
		},
		{
			object{"files": []object{{"name": "plan", "is_external": true, "url_private": "https://docs.invalid/1"}}},
			chat.Incoming{Quoted: "[a file that Slack does not hand over] plan https://docs.invalid/1"},
		},
		{object{"text": "a new shape", "user_profile": 7}, chat.Incoming{Text: "a new shape"}},
	} {
		ts := server.SayWith(room, chattest.Said{}, c.fields)
		got := bot.Event(ts, func(e chat.Incoming) bool { return e.ID == ts })
		c.want.ID, c.want.Address, c.want.Sender.ID = ts, room.Address, room.User
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestSlashCommands(t *testing.T) {
	server, bot, room := connected(t, chattest.Private)
	for want, typed := range map[string][2]string{
		"/model a&b": {"/model", "a&b"}, "/help": {"/assay", ""}, "/stop now": {"/hermes", "stop now"},
		"what is new": {"/assay", "what is new"}, "/my-skill go": {"/assay", "/my-skill go"},
	} {
		server.Command(room, typed[0], typed[1])
		bot.Event(want, func(e chat.Incoming) bool { return e.Text == want && e.Address == room.Address })
	}
	chattest.Eventually(t, "the acknowledgements", func() bool { return server.Unacknowledged() == 0 })
}

func TestAMentionInAChannelStartsAThread(t *testing.T) {
	server, bot, room := connected(t, chattest.Thread)
	room.Address.Thread = ""
	ts := bot.Say(room, chattest.Said{Text: "deploy", Mention: true})
	to := bot.Hear("deploy").Address
	if room.Address.Thread = ts; to != room.Address {
		t.Fatalf("got %+v, want %+v", to, room.Address)
	}
	if err := bot.Adapter.(chat.Typist).Typing(t.Context(), to, ts); err != nil {
		t.Fatal(err)
	}
	if typing, _ := server.SawTyping(room); !typing {
		t.Error("the thread shows no status")
	}
	question := bot.Send(chat.Outgoing{Address: to, Text: "May I @channel", Buttons: []chat.Button{{Label: "Yes", Data: "y"}}})
	if bot.See(room, "May I")[0].Pinged {
		t.Error("the text above the buttons pinged")
	}
	if err := server.Press(room, question, "Yes"); err != nil {
		t.Fatal(err)
	}
	if got := bot.Event("the press", func(e chat.Incoming) bool { return e.Press == "y" }); got.Address != to {
		t.Errorf("the press came from %+v, want %+v", got.Address, to)
	}
}

func TestWhatSlackGaveUpOnIsFetched(t *testing.T) {
	for _, kind := range []chattest.Kind{chattest.Private, chattest.Thread} {
		server := slacktest.New(t)
		server.SetBehind(25 * time.Hour)
		bot := chattest.NewBot(t, Platform(), server)
		room := bot.Listen(kind)
		bot.Stop()
		bot.Say(room, chattest.Said{Text: "too old to act on"})
		server.SetBehind(0)
		before := len(bot.Inbox.Events())
		var want []string
		for i := range 130 {
			want = append(want, bot.Say(room, chattest.Said{Text: fmt.Sprint("missed #", i)}))
		}
		server.GiveUp()
		bot.Start()
		bot.Hear("#129")
		if got := bot.Inbox.Events()[before:]; !slices.EqualFunc(got, want, func(e chat.Incoming, ts string) bool { return e.ID == ts && e.Address == room.Address }) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestDisconnects(t *testing.T) {
	server, bot, room := connected(t, chattest.Private)
	server.Disconnect("refresh_requested")
	bot.Say(room, chattest.Said{Text: "in between"})
	bot.Hear("in between")
	server.Disconnect("link_disabled")
	chattest.ExpectError(t, bot.Ended(), chat.Denied, "Socket Mode is off")
}

func TestEachWrongTokenIsNamed(t *testing.T) {
	for wrong, other := range map[string]string{botVariable: appVariable, appVariable: botVariable} {
		server := slacktest.New(t)
		bot, settings := chattest.NewBot(t, Platform(), server), server.Settings()
		settings[wrong] = settings[other]
		bot.Open(settings)
		bot.Start()
		chattest.ExpectError(t, bot.Ended(), chat.Denied, wrong)
	}
}

func TestMissingScopesAndForeignFiles(t *testing.T) {
	server, bot, room := connected(t, chattest.Private)
	file := &chat.File{Name: "a.pdf", Type: "application/pdf", Data: []byte("%PDF")}
	bot.Say(room, chattest.Said{Text: "read it", File: file})
	fetcher := bot.Adapter.(chat.Fetcher)
	server.Revoke("files:read")
	_, err := fetcher.Fetch(t.Context(), bot.Hear("read it").Files[0])
	chattest.ExpectError(t, err, chat.Refused, "files:read")
	_, err = fetcher.Fetch(t.Context(), chat.Attachment{Ref: "http://" + slacktest.New(t).Addr() + "/files/1"})
	chattest.ExpectError(t, err, chat.Refused, "not on Slack's servers")

	server.Revoke("files:write")
	_, err = bot.Try(chat.Outgoing{Address: room.Address, File: file})
	chattest.ExpectError(t, err, chat.Refused, "files:write")

	server.Revoke("im:history") // it cannot catch up, and still listens
	bot.Stop()
	bot.Start()
	bot.Say(room, chattest.Said{Text: "still there"})
	bot.Hear("still there")
}
