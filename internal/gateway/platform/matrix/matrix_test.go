package matrix

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/platform/matrix/matrixtest"
)

func TestContract(t *testing.T) {
	chattest.Run(t, Platform(), func(t *testing.T) chattest.Rig { return matrixtest.New(t) })
}

func newBot(t *testing.T) (*chattest.Bot, *matrixtest.Rig) {
	t.Parallel()
	rig := matrixtest.New(t)
	return chattest.NewBot(t, Platform(), rig), rig
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestHistoryIsSkipped(t *testing.T) {
	bot, rig := newBot(t)
	joined, later := must(rig.NewRoom(chattest.Private)), must(rig.NewRoom(chattest.Private))
	must(rig.Bot.JoinRoomByID(t.Context(), id.RoomID(joined.Address.Chat)))
	must(rig.Bot.LeaveRoom(t.Context(), id.RoomID(later.Address.Chat)))
	bot.Say(joined, chattest.Said{Text: "old news"})
	bot.Say(later, chattest.Said{Text: "old news"})
	bot.Listen(chattest.Private)
	bot.Stop()

	must(rig.User(later).InviteUser(t.Context(), id.RoomID(later.Address.Chat), &mautrix.ReqInviteUser{UserID: rig.Bot.UserID}))
	bot.Say(later, chattest.Said{Text: "before it joins"})
	bot.Start()
	bot.Hear("before it joins")
	bot.Say(later, chattest.Said{Text: "after it joins"})
	bot.Hear("after it joins")
	if got := fmt.Sprint(bot.Inbox.Events()); strings.Contains(got, "old news") {
		t.Errorf("history was delivered: %s", got)
	}
}

func TestARoomIsPrivateWhileNobodyElseCanRead(t *testing.T) {
	bot, rig := newBot(t)
	room := bot.Listen(chattest.Private)
	user, roomID, third := rig.User(room), id.RoomID(room.Address.Chat), must(rig.Register())
	expect := func(words string, group bool) {
		t.Helper()
		bot.Say(room, chattest.Said{Text: words})
		if got := bot.Hear(words).Address.Group; got != group {
			t.Errorf("%s: Group is %t", words, got)
		}
	}
	must(user.InviteUser(t.Context(), roomID, &mautrix.ReqInviteUser{UserID: third.UserID}))
	expect("a third is invited", true)
	must(third.LeaveRoom(t.Context(), roomID))
	expect("the third declined", false)
	must(user.SendStateEvent(t.Context(), roomID, event.StateJoinRules, "", map[string]string{"join_rule": "public"}))
	expect("anyone may join", true)
}

func TestEncryptionIsExplainedOnce(t *testing.T) {
	bot, rig := newBot(t)
	room := bot.Listen(chattest.Private)
	user, roomID := rig.User(room), id.RoomID(room.Address.Chat)
	must(user.SendStateEvent(t.Context(), roomID, event.StateEncryption, "", map[string]string{"algorithm": "m.megolm.v1.aes-sha2"}))
	must(user.SendMessageEvent(t.Context(), roomID, event.EventEncrypted, map[string]string{"ciphertext": "AAAA"}))
	bot.Say(room, chattest.Said{Text: "in the clear"})
	bot.Hear("in the clear")
	if all := bot.See(room, encryptionWarning); len(all) != 1 {
		t.Errorf("the user sees %+v", all)
	}
}

func TestOddEventsHoldNothingUp(t *testing.T) {
	bot, rig := newBot(t)
	room := bot.Listen(chattest.Private)
	for _, content := range []string{`"info":7`, `"m.relates_to":[]`, `"m.mentions":{"user_ids":1}`} {
		// The server refuses some of them itself.
		_, _ = rig.User(room).SendMessageEvent(t.Context(), id.RoomID(room.Address.Chat), event.EventMessage,
			json.RawMessage(`{"msgtype":"m.file","body":"x",`+content+`}`))
	}
	bot.Say(room, chattest.Said{Text: "and now"})
	bot.Hear("and now")
}

func TestPasswordAndAlias(t *testing.T) {
	bot, rig := newBot(t)
	settings := map[string]string{"MATRIX_HOMESERVER": "http://" + rig.Addr(), "MATRIX_USER_ID": rig.Bot.UserID.String(), "MATRIX_PASSWORD": matrixtest.Password}
	bot.Open(settings)
	room := bot.Listen(chattest.Private)
	alias := id.NewRoomAlias(rig.Bot.UserID.Localpart(), rig.Bot.UserID.Homeserver())
	must(rig.User(room).CreateAlias(t.Context(), alias, id.RoomID(room.Address.Chat)))
	message := chat.Outgoing{Key: "one", Address: chat.Address{Chat: alias.String()}, Text: "by alias"}
	first := bot.Send(message)
	bot.Open(settings)
	if second := bot.Send(message); second != first {
		t.Errorf("after a new login one key gave %s and %s", first, second)
	}
	bot.See(room, "by alias")

	must(rig.Bot.LogoutAll(t.Context()))
	if _, err := bot.Try(message); err == nil || faultOf(err) != chat.Passing {
		t.Errorf("after a logout: %v", err)
	}
	bot.Send(message)

	settings["MATRIX_PASSWORD"] = "not-the-password"
	bot.Open(settings)
	if _, err := bot.Try(message); faultOf(err) != chat.Denied || !strings.Contains(err.Error(), "MATRIX_PASSWORD") {
		t.Errorf("with a wrong password: %v", err)
	}
}

func faultOf(err error) chat.Fault {
	fault, _ := chat.FaultOf(err)
	return fault
}

func TestAnOversizeSyncIsAskedForInLess(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.FormValue("filter"), `"limit":1,`) && r.FormValue("since") != "" {
			w.Header().Set("Content-Length", fmt.Sprint(maxSyncBytes+1))
		}
		fmt.Fprint(w, `{"user_id":"@bot:x","next_batch":"s2"}`)
	}))
	defer server.Close()
	l := listener{adapter: &adapter{base: server.URL, token: "token"}}
	if news, err := l.sync(t.Context(), "s1", 0); err != nil || news.Next != "s2" {
		t.Errorf("got %+v, %v", news, err)
	}
}

func TestFetchTakesOnlyMediaAddresses(t *testing.T) {
	for _, ref := range []string{"", "https://x.test/a", "mxc://../a", "mxc://x.test/..", "mxc://x.test/a/b", "mxc://x.test"} {
		if _, err := new(adapter).Fetch(t.Context(), chat.Attachment{Ref: ref}); faultOf(err) != chat.Refused {
			t.Errorf("%q: %v", ref, err)
		}
	}
}

func TestIncoming(t *testing.T) {
	const link = `"format":"org.matrix.custom.html","formatted_body":"<a href=\"https://matrix.to/#/%40bot%3Ax.org\">R &amp; D</a>"`
	for content, want := range map[string]*chat.Incoming{
		`"body":"@bot:x.org: hi"`:                                               {Text: "hi", Mentioned: true},
		`"body":"ask @bot:x.org.uk"`:                                            {Text: "ask @bot:x.org.uk"},
		`"body":"R & D /new",` + link:                                           {Text: "/new", Mentioned: true},
		`"body":"[R & D](https://matrix.to/#/%40bot%3Ax.org) hi",` + link:       {Text: "hi", Mentioned: true},
		`"body":"hi","m.mentions":{"user_ids":["@bot:x.org"]}`:                  {Text: "hi", Mentioned: true},
		`"body":"hi","m.mentions":{"room":true}`:                                {Text: "hi"},
		`"body":"> <b> is a tag\nno?"`:                                          {Text: "> <b> is a tag\nno?"},
		`"body":"* hi","m.relates_to":{"rel_type":"m.replace","event_id":"$a"}`: nil,
		`"body":7`: nil,
		`"body":"look","msgtype":"m.image","filename":"a.png","url":"mxc://x/y"`: {Text: "look", Files: []chat.Attachment{{Name: "a.png", Ref: "mxc://x/y"}}},
	} {
		got, ok := roomEvent{Type: "m.room.message", Content: []byte(`{"msgtype":"m.text",` + content + `}`)}.incoming("@bot:x.org")
		if ok != (want != nil) || ok && !cmp.Equal(got, *want) {
			t.Errorf("%s: got %+v, %t; want %+v", content, got, ok, want)
		}
	}
}
