package feishu_test

import (
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest/stage"
	"github.com/assay-agent/assay/internal/gateway/platform/feishu"
	"github.com/assay-agent/assay/internal/gateway/platform/feishu/feishutest"
)

func TestContract(t *testing.T) {
	chattest.Run(t, feishu.Platform(), func(t *testing.T) chattest.Rig { return feishutest.New(t) })
}

func start(t *testing.T, kind chattest.Kind) (*feishutest.Server, *chattest.Bot, chattest.Room) {
	server := feishutest.New(t)
	bot := chattest.NewBot(t, feishu.Platform(), server)
	return server, bot, bot.Listen(kind)
}

func TestReadsRichTextAndForwards(t *testing.T) {
	server, bot, room := start(t, chattest.Group)
	server.Write(room, stage.Object{
		"message_type": "post",
		"content": `{"title":"Plan","content":[[{"tag":"at","user_id":"@_user_1"},{"tag":"text","text":"ask "},{"tag":"at","user_id":"@_user_10"}],
			[{"tag":"a","text":"here","href":"https://example.com"},{"tag":"img","image_key":"img_1"}]]}`,
		"mentions": []any{stage.Object{"key": "@_user_1", "id": stage.Object{"open_id": feishutest.BotID}}, stage.Object{"key": "@_user_10", "name": "Ann"}},
	})
	if got := bot.Hear("Plan"); got.Text != "Plan\nask @Ann\nhere (https://example.com)" || !got.Mentioned || len(got.Files) != 1 {
		t.Errorf("got %+v", got)
	}
	server.Forward(room, "/approve", "please")
	if got := bot.Hear("please"); got.Text != "" || got.Quoted != "/approve\n\nplease" {
		t.Errorf("got %+v", got)
	}
}

func TestPressKeepsItsThread(t *testing.T) {
	server, bot, room := start(t, chattest.Thread)
	id := bot.Send(chat.Outgoing{Address: room.Address, Text: "May I", Buttons: []chat.Button{{Label: "Yes", Data: "y"}}})
	if err := server.Press(room, id, "Yes"); err != nil {
		t.Fatal(err)
	}
	press := bot.Event("a press", func(event chat.Incoming) bool { return event.Press == "y" })
	bot.Send(chat.Outgoing{Address: press.Address, ReplyTo: press.ID, Text: "Done"})
	bot.See(room, "Done")
}

func TestSendsMarkdownThatCardsRefuse(t *testing.T) {
	_, bot, room := start(t, chattest.Private)
	for _, text := range []string{"![chart](https://example.com/a.png)", strings.Repeat("|a|b|\n|-|-|\n|1|2|\n\n", 5)} {
		bot.Send(chat.Outgoing{Address: room.Address, Text: text})
		bot.See(room, text)
	}
}

func TestReplacesATokenThatEndedEarly(t *testing.T) {
	server, bot, room := start(t, chattest.Private)
	server.ExpireToken()
	message := chat.Outgoing{Address: room.Address, Text: "again"}
	_, err := bot.Try(message)
	if fault, _ := chat.FaultOf(err); err == nil || fault != chat.Passing {
		t.Errorf("got fault %d (%v)", fault, err)
	}
	bot.Send(message)
}
