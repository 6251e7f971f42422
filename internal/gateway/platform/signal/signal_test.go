package signal_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/platform/signal"
	"github.com/assay-agent/assay/internal/gateway/platform/signal/signaltest"
)

func TestContract(t *testing.T) {
	chattest.Run(t, signal.Platform(), func(t *testing.T) chattest.Rig { return signaltest.New(t) })
}

func TestReadsEnvelopes(t *testing.T) {
	for noteToSelf, want := range map[string]string{"false": "", "true": "3 " + signaltest.Account + "/me a note false;"} {
		server := signaltest.New(t)
		bot, settings := chattest.NewBot(t, signal.Platform(), server), server.Settings()
		settings["SIGNAL_NOTE_TO_SELF"] = noteToSelf
		bot.Open(settings)
		for _, envelope := range []string{
			`{"sourceUuid":"u","typingMessage":{}}`,
			`{"sourceUuid":"u","dataMessage":{"timestamp":1,"message":null,"reaction":{"emoji":"x"}}}`,
			`{"sourceNumber":"BOT","syncMessage":{"sentMessage":{"timestamp":2,"message":"to a friend","destinationNumber":"+1"}}}`,
			`{"sourceNumber":"BOT","sourceUuid":"me","syncMessage":{"sentMessage":{"timestamp":3,"message":"a note","destinationNumber":"BOT"}}}`,
			`{"sourceNumber":null,"sourceUuid":"u","dataMessage":{"timestamp":4,"message":"😀 \ufffc and \ufffc!","mentions":[
				{"name":"Ann","start":9,"length":1},{"number":"BOT","start":3,"length":1},{"start":99,"length":1},{"start":-1,"length":1}]}}`,
		} {
			server.Emit("", json.RawMessage(strings.ReplaceAll(envelope, "BOT", signaltest.Account)))
		}
		bot.Start()
		bot.Hear("@Ann")
		got := ""
		for _, event := range bot.Inbox.Events() {
			got += fmt.Sprintf("%s %s/%s %s %t;", event.ID, event.Sender.ID, event.Sender.Alias, event.Text, event.Mentioned)
		}
		if want += "4:u u/u 😀  and @Ann! true;"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestKeepsWhatWasNotStoredForTheNextListen(t *testing.T) {
	bot := chattest.NewBot(t, signal.Platform(), signaltest.New(t))
	room := bot.Listen(chattest.Private)
	bot.Inbox.Refuse(func(chat.Incoming) bool { return true })
	bot.Say(room, chattest.Said{Text: "the only copy"})
	if bot.Ended() == nil {
		t.Error("Listen hid the failure")
	}
	bot.Inbox.Refuse(nil)
	bot.Start()
	bot.Hear("the only copy")
}

func TestJudgesTheDaemonsAnswers(t *testing.T) {
	const sent = chat.Fault(-1)
	for answer, want := range map[string]chat.Fault{
		`{"result":{"timestamp":1,"results":[{"type":"NETWORK_FAILURE"},{"type":"SUCCESS"}]}}`: sent,
		`{"result":{"timestamp":1,"results":[{"type":"UNREGISTERED_FAILURE"}]}}`:               chat.Refused,
		`{"error":{"code":-1,"data":{"response":{"results":[{"type":"NETWORK_FAILURE"}]}}}}`:   chat.Passing,
		`{"error":{"code":-4,"data":{"response":{"results":[{"type":"IDENTITY_FAILURE"}]}}}}`:  chat.Refused,
		`{"error":{"code":-32603,"message":"Failed (RetryLaterException)"}}`:                   chat.Limited,
		`{"error":{"code":-32603,"message":"StatusCode: 499 (DeprecatedVersionException)"}}`:   chat.Denied,
		`{}`: chat.Passing,
	} {
		daemon := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) }))
		settings := map[string]string{"SIGNAL_HTTP_URL": daemon.URL, "SIGNAL_ACCOUNT": signaltest.Account}
		adapter, _ := signal.Platform().Open(func(name string) string { return settings[name] })
		_, err := adapter.Send(t.Context(), chat.Outgoing{Address: chat.Address{Chat: "+1"}, Text: "hello"})
		if fault, _ := chat.FaultOf(err); (err == nil) != (want == sent) || err != nil && fault != want {
			t.Errorf("%s gave fault %d (%v), want %d", answer, fault, err, want)
		}
		daemon.Close()
	}
}
