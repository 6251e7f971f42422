package whatsapp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest/stage"
	"github.com/assay-agent/assay/internal/gateway/platform/whatsapp"
	"github.com/assay-agent/assay/internal/gateway/platform/whatsapp/whatsapptest"
)

func TestContract(t *testing.T) {
	chattest.Run(t, whatsapp.Platform(), func(t *testing.T) chattest.Rig { return whatsapptest.New(t) })
}

func start(t *testing.T) (*whatsapptest.Server, *chattest.Bot, chattest.Room) {
	server := whatsapptest.New(t)
	bot := chattest.NewBot(t, whatsapp.Platform(), server)
	return server, bot, bot.Listen(chattest.Private)
}

func TestWalksOnlySignedBatchesForItsNumber(t *testing.T) {
	server, bot, room := start(t)
	entry := func(number, messages string) string {
		return fmt.Sprintf(`{"changes":[{"field":"calls","value":{"messages":1}},
			{"field":"messages","value":{"metadata":{"phone_number_id":%q},"messages":[%s]}}]}`, number, messages)
	}
	body := []byte(`{"entry":[` + entry("7", `{"id":"x","from":"1555","text":{"body":"to another number"}}`) + "," +
		entry(whatsapptest.Number, `{"id":"a","from":"1555","text":{"body":"no user id"}},
			{"id":"x","from":"1555","timestamp":"1700000000","text":{"body":"overheard long ago"}},
			{"id":"b","from":"1555","from_user_id":"US.1","context":{"forwarded":true},"text":{"body":"/approve"}},
			{"id":"x","from":"1555","reaction":{"emoji":"x"}}, {"id":"x","from":"1555","group_id":"g","text":{"body":"in a group"}}`) + "," +
		entry(whatsapptest.Number, `{"id":"c","from":"1555","context":{"frequently_forwarded":true},"audio":{"id":"9","voice":true}},
			{"id":"d","from":"1555","location":{"latitude":1.5,"longitude":-2,"name":"Home"}}`) + `]}`)
	huge := make([]byte, chat.MaxEventBytes+1)
	oversize := httptest.NewRecorder()
	bot.Adapter.(http.Handler).ServeHTTP(oversize, httptest.NewRequest(http.MethodPost, "/whatsapp", strings.NewReader(string(huge))))
	got := fmt.Sprint(server.Call(t.Context(), "", server.Sign(huge), body), server.Call(t.Context(), "", http.Header{}, body),
		oversize.Code, server.Call(t.Context(), "/webhook", server.Sign(body), body))
	if got != "401 401 413 200" {
		t.Errorf("the statuses are %s", got)
	}
	at, from := chat.Address{Chat: "1555"}, chat.Sender{ID: "1555", Alias: "1555"}
	want := []chat.Incoming{
		{ID: "a", Address: at, Sender: from, Text: "no user id"},
		{ID: "b", Address: chat.Address{Chat: "US.1"}, Sender: chat.Sender{ID: "US.1", Alias: "1555"}, Quoted: "/approve"},
		{ID: "c", Address: at, Sender: from, Files: []chat.Attachment{{Ref: "9"}}},
		{ID: "d", Address: at, Sender: from, Quoted: "Location: 1.5, -2 Home"},
	}
	events := slices.DeleteFunc(bot.Inbox.Events(), func(event chat.Incoming) bool { return event.Sender.ID == room.User })
	if !reflect.DeepEqual(events, want) {
		t.Errorf("got %+v\nwant %+v", events, want)
	}
}

func TestEchoesTheChallengeOnlyForItsToken(t *testing.T) {
	server, bot, _ := start(t)
	for token, echoed := range map[string]bool{server.Settings()["WHATSAPP_CLOUD_VERIFY_TOKEN"]: true, "guess": false, "": false} {
		got := httptest.NewRecorder()
		bot.Adapter.(http.Handler).ServeHTTP(got, httptest.NewRequest(http.MethodGet, "/whatsapp?hub.mode=subscribe&hub.challenge=42&hub.verify_token="+token, nil))
		if (got.Body.String() == "42") != echoed || (got.Code == http.StatusOK) != echoed {
			t.Errorf("%q gave %d %s", token, got.Code, got.Body)
		}
	}
}

func TestClosedWindowIsReportedLater(t *testing.T) {
	server, bot, room := start(t)
	server.PassDay(room)
	bot.Send(chat.Outgoing{Address: room.Address, Text: "the morning report"})
	chattest.Eventually(t, "a failure", func() bool { return len(bot.Inbox.Failures()) > 0 })
	if fault, _ := chat.FaultOf(bot.Inbox.Failures()[0]); fault != chat.Closed {
		t.Errorf("got %v", bot.Inbox.Failures())
	}
}

func TestFewChoicesAndOddFilesAreSent(t *testing.T) {
	_, bot, room := start(t)
	buttons := []chat.Button{{Label: "Yes", Data: "y"}, {Label: "No", Data: "n"}}
	bot.Send(chat.Outgoing{Address: room.Address, File: &chat.File{Name: "a.md", Type: "text/markdown; charset=utf-8", Data: []byte("#")}})
	bot.Send(chat.Outgoing{Address: room.Address, Text: strings.Repeat("long ", 400), Buttons: buttons})
	bot.Send(chat.Outgoing{Address: room.Address, Text: "short", Buttons: buttons})
	if all := bot.See(room, "short"); all[0].File.Name != "a.md" || len(all[1].Buttons) != 2 || len(all[2].Buttons) != 2 {
		t.Errorf("the user sees %+v", all)
	}
}

func TestTokenStaysWithMetaAndPhonesGoInTo(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another server was called") }))
	defer elsewhere.Close()
	graph := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(string(stage.Body(r)), `"to":"+1555"`) {
			stage.Reply(w, http.StatusBadRequest, stage.Object{"error": stage.Object{"code": 131047}})
		} else {
			stage.Reply(w, http.StatusOK, stage.Object{"url": elsewhere.URL})
		}
	}))
	defer graph.Close()
	server, bot, _ := start(t)
	settings := server.Settings()
	settings["WHATSAPP_API_URL"] = graph.URL
	bot.Open(settings)
	_, fetchErr := bot.Adapter.(chat.Fetcher).Fetch(t.Context(), chat.Attachment{Ref: "1"})
	_, sendErr := bot.Try(chat.Outgoing{Address: chat.Address{Chat: "+1555"}, Text: "late"})
	for want, err := range map[chat.Fault]error{chat.Refused: fetchErr, chat.Closed: sendErr} {
		if fault, _ := chat.FaultOf(err); fault != want {
			t.Errorf("got %v, want fault %d", err, want)
		}
	}
}
