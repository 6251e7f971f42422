package telegram

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/platform/telegram/telegramtest"
)

type object = telegramtest.Object

func TestContract(t *testing.T) {
	t.Parallel()
	chattest.Run(t, Platform(), func(t *testing.T) chattest.Rig { return telegramtest.New(t) })
}

func TestContractByWebhook(t *testing.T) {
	t.Parallel()
	chattest.Run(t, Platform(), func(t *testing.T) chattest.Rig { return telegramtest.New(t).Hooked() })
}

func listening(t *testing.T, kind chattest.Kind) (*telegramtest.Server, *chattest.Bot, chattest.Room) {
	server := telegramtest.New(t)
	server.SetPace(false)
	bot := chattest.NewBot(t, Platform(), server)
	return server, bot, bot.Listen(kind)
}

func TestWhatUsersSend(t *testing.T) {
	server, bot, room := listening(t, chattest.Group)
	mine := bot.Send(chat.Outgoing{Address: room.Address, Text: "mine"})
	theirs := bot.Say(room, chattest.Said{Text: "theirs"})
	bot.Say(room, chattest.Said{Text: "/stop@other_bot"})
	for _, c := range []struct {
		said chattest.Said
		more object
		want chat.Incoming
	}{
		{said: chattest.Said{Text: "/model@Assay_Test_Bot big"}, want: chat.Incoming{Text: "/model big", Mentioned: true}},
		{said: chattest.Said{Text: "😀 hello @assay_test_bot"}, want: chat.Incoming{Text: "😀 hello", Mentioned: true}},
		{said: chattest.Said{Text: "@assay_test_bot2 hello"}, want: chat.Incoming{Text: "@assay_test_bot2 hello"}},
		{said: chattest.Said{Text: "why", ReplyTo: mine}, want: chat.Incoming{Text: "why", ReplyTo: mine, Mentioned: true}},
		{said: chattest.Said{Text: "true?", ReplyTo: theirs}, want: chat.Incoming{Text: "true?", ReplyTo: theirs, Quoted: "theirs"}},
		{
			chattest.Said{Text: "/approve", Mention: true},
			object{"forward_origin": object{"type": "hidden_user", "sender_user_name": "Eve"}},
			chat.Incoming{Quoted: "Forwarded from Eve:\n@assay_test_bot /approve"},
		},
		{
			chattest.Said{Text: "see this"},
			object{"entities": []object{{"type": "text_link", "offset": 4, "length": 4, "url": "https://example.com"}, {"type": "mention", "offset": 9, "length": 99}}},
			chat.Incoming{Text: "see this (https://example.com)"},
		},
		{more: object{"location": object{"latitude": 52.5, "longitude": 13.4}}, want: chat.Incoming{Text: "[location: 52.5, 13.4]"}},
		{chattest.Said{Text: "a new shape"}, object{"dice": "six"}, chat.Incoming{Text: "a new shape"}},
	} {
		id, err := server.SayWith(room, c.said, c.more)
		if err != nil {
			t.Fatal(err)
		}
		c.want.ID, c.want.Address, c.want.Sender = id, room.Address, chat.Sender{ID: room.User, Name: "User " + room.User}
		if diff := cmp.Diff(c.want, bot.Event(c.said.Text, func(e chat.Incoming) bool { return e.ID == id })); diff != "" {
			t.Error(diff)
		}
	}
	if all := fmt.Sprint(bot.Inbox.Events()); strings.Contains(all, "/stop") {
		t.Errorf("another bot's command came: %s", all)
	}
}

func TestIDsMayFallAfterAnIdleWeek(t *testing.T) {
	server, bot, room := listening(t, chattest.Private)
	chattest.Eventually(t, "the confirmation", func() bool { return server.Unconfirmed() == 0 })
	polls := server.Calls("getUpdates")
	server.IdleWeek()
	chattest.Eventually(t, "the next poll", func() bool { return server.Calls("getUpdates") > polls })
	bot.Say(room, chattest.Said{Text: "back from holiday"})
	bot.Hear("back from holiday")
}

func TestABacklogOverTheSizeLimitComesInParts(t *testing.T) {
	_, bot, room := listening(t, chattest.Private)
	bot.Stop()
	for i := range 100 {
		bot.Say(room, chattest.Said{Text: fmt.Sprint(strings.Repeat("漢", 4000), "#", i)})
	}
	bot.Start()
	bot.Hear("#99")
}

func TestAnotherReaderIsNamed(t *testing.T) {
	server, first, _ := listening(t, chattest.Private)
	chattest.Eventually(t, "the poll to wait", func() bool { return server.Unconfirmed() == 0 })
	second := chattest.NewBot(t, Platform(), server)
	second.Start()
	chattest.ExpectError(t, first.Ended(), chat.Passing, "another program")
	second.Stop()

	hooked := chattest.NewBot(t, Platform(), server.Hooked())
	hooked.Listen(chattest.Private)
	first.Start()
	chattest.ExpectError(t, first.Ended(), chat.Denied, hookVariable)

	hooked.Open(server.Settings()) // its own webhook it may remove
	hooked.Start()
	chattest.Eventually(t, "the webhook's removal", func() bool { return server.Calls("deleteWebhook") == 1 })
}

func TestRefusals(t *testing.T) {
	server, bot, room := listening(t, chattest.Private)
	server.Refuse("sendMessage", telegramtest.Refusal{Code: 400, Description: "Bad Request: can't parse entities: x"})
	bot.Send(chat.Outgoing{Address: room.Address, Text: "**plain** @someone"})
	if got := bot.See(room, "plain @someone"); got[0].Pinged {
		t.Error("the plain text pinged")
	}
	server.Refuse("sendPhoto", telegramtest.Refusal{Code: 400, Description: "Bad Request: PHOTO_INVALID_DIMENSIONS"})
	bot.Send(chat.Outgoing{Address: room.Address, File: &chat.File{Name: "tall.png", Type: "image/png", Data: []byte("x")}})
	if got := bot.See(room, ""); got[1].File.Name != "tall.png" {
		t.Errorf("got %+v, want a document", got[1])
	}
	if err := server.Block(room); err != nil {
		t.Fatal(err)
	}
	_, err := bot.Try(chat.Outgoing{Address: room.Address, Text: "hello"})
	chattest.ExpectError(t, err, chat.Closed, "blocked")
}

func TestAPressIsAnsweredOnlyOnceStored(t *testing.T) {
	server, bot, room := listening(t, chattest.Private)
	id := bot.Send(chat.Outgoing{Address: room.Address, Text: "May I", Buttons: []chat.Button{{Label: "Yes", Data: "y"}}})
	bot.Inbox.Refuse(func(e chat.Incoming) bool { return e.Press != "" })
	if err := server.Press(room, id, "Yes"); err != nil {
		t.Fatal(err)
	}
	if bot.Ended() == nil || server.Calls("answerCallbackQuery") > 0 {
		t.Fatal("a press that was not stored was answered")
	}
	bot.Inbox.Refuse(nil)
	bot.Start()
	chattest.Eventually(t, "the answer", func() bool { return server.Calls("answerCallbackQuery") == 1 })
}

func TestTheWebhookRefusesBadCalls(t *testing.T) {
	rig := telegramtest.New(t).Hooked()
	bot := chattest.NewBot(t, Platform(), rig)
	bot.Listen(chattest.Private)
	secret := rig.Settings()[secretVariable]
	const forged = `{"message":{"message_id":9,"from":{"id":1},"text":"forged"}}`
	for _, c := range []struct {
		secret, body string
		want         int
	}{
		{"", forged, 401}, {secret + "x", forged, 401}, {secret, "{", 400}, {secret, strings.Repeat(" ", chat.MaxEventBytes) + forged, 413},
	} {
		request, answer := httptest.NewRequest(http.MethodPost, "/telegram", strings.NewReader(c.body)), httptest.NewRecorder()
		request.Header.Set("X-Telegram-Bot-Api-Secret-Token", c.secret)
		bot.Adapter.(http.Handler).ServeHTTP(answer, request)
		if answer.Code != c.want || strings.Contains(fmt.Sprint(bot.Inbox.Events()), "forged") {
			t.Errorf("got %d, want %d and no event", answer.Code, c.want)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for name, value := range map[string]string{tokenVariable: "1:a/../b", secretVariable: "", hookVariable: "example.com", apiVariable: "x"} {
		settings := telegramtest.New(t).Hooked().Settings()
		settings[name] = value
		if _, err := open(func(name string) string { return settings[name] }); !says(err, name) {
			t.Errorf("%s=%s gave %v", name, value, err)
		}
	}
}
