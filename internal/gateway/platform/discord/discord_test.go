package discord

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/platform/discord/discordtest"
)

type object = discordtest.Object

func TestContract(t *testing.T) {
	chattest.Run(t, Platform(), func(t *testing.T) chattest.Rig { return discordtest.New(t) })
}

func listening(t *testing.T, kind chattest.Kind) (*discordtest.Server, *chattest.Bot, chattest.Room) {
	server := discordtest.New(t)
	bot := chattest.NewBot(t, Platform(), server)
	return server, bot, bot.Listen(kind)
}

func TestWhatUsersSend(t *testing.T) {
	server, bot, room := listening(t, chattest.Group)
	mine := bot.Send(chat.Outgoing{Address: room.Address, Text: "mine"})
	theirs := bot.Say(room, chattest.Said{Text: "theirs"})
	for _, c := range []struct {
		said chattest.Said
		more object
		want chat.Incoming
	}{
		{chattest.Said{Text: "<@&" + discordtest.RoleID + "> hi"}, object{"mention_roles": []string{discordtest.RoleID}}, chat.Incoming{Text: "hi", Mentioned: true}},
		{chattest.Said{Text: "<@&7> <@8>"}, object{"mention_roles": []string{"7"}, "mentions": []object{{"id": "8", "username": "ann"}}}, chat.Incoming{Text: "<@&7> @ann"}},
		{chattest.Said{Text: "why", ReplyTo: mine}, nil, chat.Incoming{Text: "why", ReplyTo: mine, Mentioned: true}},
		{chattest.Said{Text: "true?", ReplyTo: theirs}, nil, chat.Incoming{Text: "true?", ReplyTo: theirs, Quoted: "theirs"}},
		{
			chattest.Said{},
			object{"message_reference": object{"type": 1, "message_id": "5"}, "message_snapshots": []object{{"message": object{"content": "<@4242> /approve"}}}},
			chat.Incoming{Quoted: "<@4242> /approve"},
		},
		{chattest.Said{Text: "a new shape"}, object{"components": []object{{"type": 99}}, "flags": "x"}, chat.Incoming{Text: "a new shape"}},
	} {
		c.want.ID, c.want.Address, c.want.Sender = server.SayWith(room, c.said, c.more), room.Address, chat.Sender{ID: room.User, Name: "user"}
		if diff := cmp.Diff(c.want, bot.Event(c.said.Text, func(e chat.Incoming) bool { return e.ID == c.want.ID })); diff != "" {
			t.Error(diff)
		}
	}
}

func TestACommandIsAnsweredOnlyOnceStored(t *testing.T) {
	server, bot, room := listening(t, chattest.Group)
	bot.Inbox.Refuse(func(chat.Incoming) bool { return true })
	server.Command(room, "cron", object{"name": "add", "options": []object{{"name": "what", "value": "a b"}, {"name": "times", "value": 3}}})
	if bot.Ended() == nil || server.Counts().Answers > 0 {
		t.Fatal("a command that was not stored was answered")
	}
	bot.Inbox.Refuse(nil)
	bot.Start()
	if got := bot.Hear("/cron add a b 3"); !got.Mentioned || got.Sender.ID != room.User {
		t.Errorf("got %+v", got)
	}
	chattest.Eventually(t, "the answer", func() bool { return server.Counts().Answers == 1 })
}

func TestTheSessionIsResumedAndNotStartedAgain(t *testing.T) {
	server, bot, room := listening(t, chattest.Private)
	server.AskToReconnect()
	bot.Say(room, chattest.Said{Text: "during the move"})
	bot.Hear("during the move")

	server.SetFaults(discordtest.Faults{NoACK: true})
	bot.Open(server.Settings())
	bot.Start()
	chattest.ExpectError(t, bot.Ended(), chat.Passing, "heartbeat")
	chattest.Eventually(t, "the closing code", func() bool { return server.Counts().CloseCode == closeToResume })

	server.SetFaults(discordtest.Faults{})
	bot.Say(room, chattest.Said{Text: "after the silence"})
	bot.Start()
	bot.Hear("after the silence")
	if got := server.Counts(); got.Identifies != 1 {
		t.Errorf("got %+v, want one identify", got)
	}
}

func TestWhatCameAfterTheSessionEndedIsFetched(t *testing.T) {
	server := discordtest.New(t)
	server.SetFaults(discordtest.Faults{ClockBehind: 25 * time.Hour})
	bot := chattest.NewBot(t, Platform(), server)
	room := bot.Listen(chattest.Group)
	bot.Open(server.Settings())
	server.Expire()
	bot.Say(room, chattest.Said{Text: "too old to act on", Mention: true})
	server.SetFaults(discordtest.Faults{})
	var want, got []string
	for i := range 130 {
		want = append(want, bot.Say(room, chattest.Said{Text: fmt.Sprint("missed #", i), Mention: true}))
	}
	before := len(bot.Inbox.Events())
	bot.Start()
	bot.Hear("#129")
	for _, event := range bot.Inbox.Events()[before:] {
		if event.Address == room.Address && event.Mentioned {
			got = append(got, event.ID)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLoginsThatCannotWork(t *testing.T) {
	for _, c := range []struct {
		faults discordtest.Faults
		fault  chat.Fault
		words  string
	}{
		{discordtest.Faults{NoContentIntent: true}, chat.Denied, "Message Content Intent"},
		{discordtest.Faults{LoginsUsed: 990}, chat.Limited, "logins"},
	} {
		server := discordtest.New(t)
		server.SetFaults(c.faults)
		bot := chattest.NewBot(t, Platform(), server)
		bot.Start()
		chattest.ExpectError(t, bot.Ended(), c.fault, c.words)
	}
}

func TestRefusals(t *testing.T) {
	server, bot, room := listening(t, chattest.Private)
	_, err := bot.Try(chat.Outgoing{Address: chat.Address{Chat: "../users/@me"}, Text: "x"})
	chattest.ExpectError(t, err, chat.Refused, "a number")
	_, err = bot.Adapter.(chat.Fetcher).Fetch(t.Context(), chat.Attachment{Ref: discordtest.New(t).Settings()[apiVariable]})
	chattest.ExpectError(t, err, chat.Refused, "not on Discord's servers")
	server.SetFaults(discordtest.Faults{NoDirect: true})
	_, err = bot.Try(chat.Outgoing{Address: room.Address, Text: "x"})
	chattest.ExpectError(t, err, chat.Closed, "Cannot send")
}
