package mattermost

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"strconv"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

type props struct {
	FromBot     string       `json:"from_bot"` // an edit replaces all the props
	Attachments []attachment `json:"attachments,omitempty"`
}

type attachment struct {
	Actions []action `json:"actions"`
}

type action struct {
	ID          string `json:"id"`
	Type        string `json:"type"`
	Name        string `json:"name"`
	Integration struct {
		URL     string `json:"url"`
		Context seal   `json:"context"`
	} `json:"integration"`
}

// seal is what the server hides from its users, and sends back on a press. It signs no
// callback, so only a seal that this adapter signed shows that the server is calling.
type seal struct {
	Button    string `json:"button"` // a sealed, as JSON
	Signature string `json:"signature"`
}

type sealed struct {
	Address chat.Address `json:"address"`
	Data    string       `json:"data"`
}

func (a *adapter) props(message chat.Outgoing) *props {
	if a.callback == "" {
		return nil
	}
	var actions []action
	for i, button := range message.Buttons {
		content, _ := json.Marshal(sealed{message.Address, button.Data}) // only strings and a bool
		act := action{ID: "choice" + strconv.Itoa(i), Type: "button", Name: button.Label}
		act.Integration.URL, act.Integration.Context = a.callback, seal{string(content), hex.EncodeToString(rest.MAC(a.buttonKey, content))}
		actions = append(actions, act)
	}
	out := &props{FromBot: "true"}
	if actions != nil {
		out.Attachments = []attachment{{actions}}
	}
	return out
}

// withButtons is the adapter when the server can call it.
type withButtons struct{ *adapter }

func (a withButtons) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, ok := rest.ReadBody(w, r)
	if !ok {
		return
	}
	var press struct {
		User    string `json:"user_id"`
		Name    string `json:"user_name"`
		Channel string `json:"channel_id"`
		Post    string `json:"post_id"`
		Trigger string `json:"trigger_id"`
		Context seal
	}
	var button sealed
	if json.Unmarshal(body, &press) != nil || !rest.SignedHex(press.Context.Signature, a.buttonKey, []byte(press.Context.Button)) ||
		json.Unmarshal([]byte(press.Context.Button), &button) != nil || button.Address.Chat != press.Channel || press.User == "" {
		http.Error(w, "this is not one of the bot's buttons", http.StatusUnauthorized)
		return
	}
	inbox, ok := a.door.Inbox(w)
	if !ok {
		return
	}
	id := hex.EncodeToString(rest.MAC(a.buttonKey, []byte("press "+cmp.Or(press.Trigger, rand.Text())))[:16])
	event := chat.Incoming{ID: id, Address: button.Address, Sender: chat.Sender{ID: press.User, Name: press.Name}, ReplyTo: press.Post, Press: button.Data}
	if err := inbox.Receive(r.Context(), event); err != nil {
		rest.Refuse(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, "{}")
}
