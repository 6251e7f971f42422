// Package matrixtest plays the users of a real Synapse.
package matrixtest

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
)

// Password is that of every account.
const Password = "open-sesame"

// Rig is a new bot on the Synapse that .ci/chat-servers starts.
type Rig struct {
	*chattest.Link
	Bot *mautrix.Client

	ctx    context.Context
	server string
	admin  *mautrix.Client
	users  sync.Map // id to *mautrix.Client
}

// New registers a bot. It skips the test if there is no server.
func New(t testing.TB) *Rig {
	t.Helper()
	server := chattest.Server(t, "ASSAY_TEST_MATRIX")
	r := &Rig{Link: chattest.NewLink(t, server), ctx: t.Context(), server: "http://" + server}
	var err error
	if r.admin, err = r.register(true); err == nil {
		r.Bot, err = r.Register()
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// Register makes an account with no rate limit.
func (r *Rig) Register() (*mautrix.Client, error) {
	client, err := r.register(false)
	if err != nil {
		return nil, err
	}
	return client, r.override(http.MethodPost, client)
}

func (r *Rig) register(admin bool) (*mautrix.Client, error) {
	client, err := mautrix.NewClient(r.server, "", "")
	if err != nil {
		return nil, err
	}
	address := r.server + "/_synapse/admin/v1/register"
	var challenge struct{ Nonce string }
	if _, err := client.MakeRequest(r.ctx, http.MethodGet, address, nil, &challenge); err != nil {
		return nil, err
	}
	name, role := "u"+strings.ToLower(rand.Text()[:12]), "notadmin"
	if admin {
		role = "admin"
	}
	mac := hmac.New(sha1.New, []byte("for-tests"))
	mac.Write([]byte(strings.Join([]string{challenge.Nonce, name, Password, role}, "\x00")))
	var account mautrix.RespRegister
	_, err = client.MakeRequest(r.ctx, http.MethodPost, address, map[string]any{
		"nonce": challenge.Nonce, "username": name, "password": Password, "admin": admin, "mac": hex.EncodeToString(mac.Sum(nil)),
	}, &account)
	client.UserID, client.AccessToken = account.UserID, account.AccessToken
	r.users.Store(account.UserID.String(), client)
	return client, err
}

// User returns the client of a room's user.
func (r *Rig) User(room chattest.Room) *mautrix.Client {
	client, _ := r.users.Load(room.User)
	return client.(*mautrix.Client)
}

// Settings implements [chattest.Rig].
func (r *Rig) Settings() map[string]string {
	return map[string]string{"MATRIX_HOMESERVER": "http://" + r.Addr(), "MATRIX_ACCESS_TOKEN": r.Bot.AccessToken}
}

// WrongSettings implements [chattest.Rig].
func (r *Rig) WrongSettings() map[string]string {
	settings := r.Settings()
	settings["MATRIX_ACCESS_TOKEN"] = rand.Text()
	return settings
}

// Cannot implements [chattest.Rig].
func (r *Rig) Cannot(ability chattest.Ability) string {
	if ability == chattest.Redelivery {
		return "a sync repeats only what lies after its token, which the check of a failed store covers"
	}
	return ""
}

// NewRoom invites the bot, and leaves it to the adapter to join.
func (r *Rig) NewRoom(kind chattest.Kind) (chattest.Room, error) {
	user, err := r.Register()
	if err != nil {
		return chattest.Room{}, err
	}
	request := &mautrix.ReqCreateRoom{Preset: "private_chat", IsDirect: kind == chattest.Private, Invite: []id.UserID{r.Bot.UserID}}
	if kind != chattest.Private {
		third, err := r.Register()
		if err != nil {
			return chattest.Room{}, err
		}
		request.Invite = []id.UserID{third.UserID, r.Bot.UserID}
	}
	made, err := user.CreateRoom(r.ctx, request)
	if err != nil {
		return chattest.Room{}, err
	}
	room := chattest.Room{User: user.UserID.String(), Address: chat.Address{Chat: made.RoomID.String(), Group: kind != chattest.Private}}
	if kind == chattest.Thread {
		room.Address.Thread, err = r.Say(room, chattest.Said{Text: "a topic", Bot: true})
	}
	return room, err
}

// Say writes as Element does, with pills and the fallbacks of replies.
func (r *Rig) Say(room chattest.Room, message chattest.Said) (string, error) {
	user := r.User(room)
	content := &event.MessageEventContent{MsgType: event.MsgText, Body: message.Text, Mentions: &event.Mentions{}}
	if message.Mention {
		content.Body, content.Format = "The Bot: "+message.Text, event.FormatHTML
		content.FormattedBody = fmt.Sprintf(`<a href="https://matrix.to/#/%s">The Bot</a>: %s`, r.Bot.UserID, event.TextToHTML(message.Text))
		content.Mentions.Add(r.Bot.UserID)
	}
	if file := message.File; file != nil {
		uploaded, err := user.UploadBytes(r.ctx, file.Data, file.Type)
		if err != nil {
			return "", err
		}
		content.MsgType, content.URL, content.FileName = event.MsgFile, uploaded.ContentURI.CUString(), file.Name
		content.Info = &event.FileInfo{MimeType: file.Type, Size: len(file.Data)}
		if content.Body == "" {
			content.Body = file.Name
		}
	}
	if message.Voice {
		content.MsgType, content.MSC3245Voice = event.MsgAudio, &event.MSC3245Voice{}
	}
	if message.Bot {
		content.MsgType = event.MsgNotice
	}
	if message.ReplyTo != "" {
		content.Body = fmt.Sprintf("> <%s> earlier\n> words\n\n%s", r.Bot.UserID, content.Body)
		content.GetRelatesTo().SetReplyTo(id.EventID(message.ReplyTo))
	}
	if thread := id.EventID(room.Address.Thread); thread != "" {
		content.GetRelatesTo().SetThread(thread, thread)
	}
	sent, err := user.SendMessageEvent(r.ctx, id.RoomID(room.Address.Chat), event.EventMessage, content)
	if err != nil {
		return "", err
	}
	return sent.EventID.String(), nil
}

// Seen reads the room's history, and asks the server's push rules what pinged the user.
func (r *Rig) Seen(room chattest.Room) (all []chattest.Shown, err error) {
	user := r.User(room)
	var highlights struct{ Notifications []struct{ Event event.Event } }
	address := user.BuildURLWithQuery(mautrix.ClientURLPath{"v3", "notifications"}, map[string]string{"only": "highlight"})
	filter := &mautrix.FilterPart{Senders: []id.UserID{r.Bot.UserID}, Types: []event.Type{event.EventMessage}}
	history, err := user.Messages(r.ctx, id.RoomID(room.Address.Chat), "", "", mautrix.DirectionForward, filter, 1000)
	if err == nil {
		_, err = user.MakeRequest(r.ctx, http.MethodGet, address, nil, &highlights)
	}
	if err != nil {
		return nil, err
	}
	for _, e := range history.Chunk {
		var content event.MessageEventContent
		if err := json.Unmarshal(e.Content.VeryRaw, &content); err != nil {
			return nil, err
		}
		// Older servers and clients go by the body.
		pinged := strings.Contains(content.Body, "@room") || content.Mentions == nil || content.Mentions.Room ||
			slices.ContainsFunc(highlights.Notifications, func(n struct{ Event event.Event }) bool { return n.Event.ID == e.ID })
		if original := content.RelatesTo.GetReplaceID().String(); original != "" {
			if i := slices.IndexFunc(all, func(shown chattest.Shown) bool { return shown.ID == original }); i >= 0 {
				all[i].Text, all[i].Edited, all[i].Pinged = rendered(content.NewContent), true, all[i].Pinged || pinged
			}
			continue
		}
		if content.RelatesTo.GetThreadParent().String() != room.Address.Thread {
			continue
		}
		shown := chattest.Shown{ID: e.ID.String(), Text: rendered(&content), ReplyTo: content.RelatesTo.GetNonFallbackReplyTo().String(), Pinged: pinged}
		if content.URL != "" {
			shown.Text, shown.File = "", &chat.File{Name: content.GetFileName(), Type: content.GetInfo().MimeType}
			if shown.File.Data, err = user.DownloadBytes(r.ctx, content.URL.ParseOrIgnore()); err != nil {
				return nil, err
			}
		}
		all = append(all, shown)
	}
	return all, nil
}

func rendered(content *event.MessageEventContent) string {
	if content.Format == event.FormatHTML {
		return chattest.ReadHTML(content.FormattedBody)
	}
	return content.Body
}

// SawTyping implements [chattest.Watcher].
func (r *Rig) SawTyping(room chattest.Room) (bool, error) {
	// Synapse caches the answer to a sync, by its parameters.
	filter := fmt.Sprintf(`{"presence":{"types":[%q]}}`, rand.Text())
	news, err := r.User(room).SyncRequest(r.ctx, 0, "", filter, false, "")
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(news.Rooms.Join[id.RoomID(room.Address.Chat)].Ephemeral.Events, func(e *event.Event) bool {
		return e.Type.Type == event.EphemeralEventTyping.Type && strings.Contains(string(e.Content.VeryRaw), r.Bot.UserID.String())
	}), nil
}

// Limit puts the bot under the server's limit for good, and uses up its allowance. The wait depends on the clock.
func (r *Rig) Limit() (time.Duration, error) {
	own, err := r.Bot.CreateRoom(r.ctx, &mautrix.ReqCreateRoom{})
	if err == nil {
		err = r.override(http.MethodDelete, r.Bot)
	}
	if err == nil {
		_, err = r.Bot.SendText(r.ctx, own.RoomID, "spent")
	}
	return 0, err
}

// override sets or deletes an account's exemption from the rate limit.
func (r *Rig) override(method string, account *mautrix.Client) error {
	_, err := r.admin.MakeRequest(r.ctx, method, r.server+"/_synapse/admin/v1/users/"+account.UserID.String()+"/override_ratelimit", nil, nil)
	return err
}
