// Package webhook takes signed events from other programs, and posts signed answers.
package webhook

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
	"github.com/assay-agent/assay/internal/text"
)

// Chat is the chat of every event, and its route is the thread. No sender signs the
// route, so if each route were a chat, an event could be replayed once on each.
const Chat = "events"

const (
	maxRouteBytes  = 64
	maxAnswerBytes = 128 << 10
)

//go:embed prompt.md
var defaultPrompt string

// Platform describes signed webhooks.
func Platform() chat.Platform {
	return chat.Platform{
		Name:  "webhook",
		Title: "Webhooks",
		Guide: "Make up a long secret, and give it to the sender with the address of /webhook/ROUTE on this gateway. ROUTE is a name of your choice.",
		Settings: []chat.Setting{
			{Name: "WEBHOOK_SECRET", Help: "the secret with which senders sign", Required: true, Secret: true},
			{Name: "WEBHOOK_PROMPT", Help: "what to do with each event"},
			{Name: "WEBHOOK_DELIVER", Help: "where answers go, as PLATFORM[:CHAT[:THREAD]]"},
			{Name: "WEBHOOK_REPLY_URL", Help: "an address to which answers are posted, signed, if WEBHOOK_DELIVER is not set", Secret: true, Advanced: true},
			{Name: "WEBHOOK_ROUTES", Help: "the only routes, with commas between; each may have its own settings, such as WEBHOOK_PROMPT_ROUTE", Advanced: true},
		},
		Open: open,
	}
}

type route struct {
	secret          secret
	prompt, deliver string
	replies         *rest.Client // nil if there is no address
}

type adapter struct {
	common route
	routes map[string]route // if empty, every name is a route with the common settings
	door   rest.Door
}

func open(get func(string) string) (chat.Adapter, error) {
	common, err := readRoute(get, "")
	if err != nil {
		return nil, err
	}
	a := &adapter{common: common, routes: map[string]route{}}
	for _, name := range strings.Fields(strings.ReplaceAll(get("WEBHOOK_ROUTES"), ",", " ")) {
		if !wellNamed(name) {
			return nil, fmt.Errorf("WEBHOOK_ROUTES has %q, but a route's name is up to %d letters, digits, - and _", name, maxRouteBytes)
		}
		if a.routes[name], err = readRoute(get, "_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))); err != nil {
			return nil, err
		}
	}
	return a, nil
}

func readRoute(get func(string) string, suffix string) (r route, err error) {
	own := func(name string) string {
		if get(name+suffix) != "" {
			return name + suffix
		}
		return name
	}
	r.prompt, r.deliver = cmp.Or(get(own("WEBHOOK_PROMPT")), strings.TrimSpace(defaultPrompt)), get(own("WEBHOOK_DELIVER"))
	if get("WEBHOOK_REPLY_URL"+suffix) != "" {
		r.deliver = get("WEBHOOK_DELIVER" + suffix) // a route's own address comes before the common chat
	}
	secretName, urlName := own("WEBHOOK_SECRET"), own("WEBHOOK_REPLY_URL")
	if r.secret, err = newSecret(secretName, get(secretName)); err != nil {
		return r, err
	}
	if address := get(urlName); address != "" {
		_, err = rest.BaseURL(urlName, address)
		r.replies = &rest.Client{Base: address, Secrets: []string{address}, Explain: func(failure rest.Failure) error {
			// The receiver's words may repeat its address, and its refusal is no reason to stop taking events.
			err := failure.Err("check " + urlName + ", and that the receiver has " + secretName)
			if err.Fault == chat.Denied {
				err.Fault = chat.Refused
			}
			return err
		}}
	}
	return r, err
}

func wellNamed(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	return name != "" && len(name) <= maxRouteBytes && strings.Trim(name, allowed) == ""
}

func (a *adapter) route(name string) (route, bool) {
	if len(a.routes) == 0 {
		return a.common, wellNamed(name)
	}
	r, ok := a.routes[name]
	return r, ok
}

func (a *adapter) Traits() chat.Traits {
	return chat.Traits{Signed: true, Letters: true, Fits: func(markdown string) bool { return len(markdown) <= maxAnswerBytes }}
}

func (a *adapter) Listen(ctx context.Context, inbox chat.Inbox) error { return a.door.Hold(ctx, inbox) }

func (a *adapter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, name, _ := strings.Cut(strings.Trim(r.URL.Path, "/"), "/") // after /webhook or /webhooks
	route, known := a.route(name)
	switch {
	case !known:
		http.Error(w, "no such route; post to /webhook/ROUTE", http.StatusNotFound)
		return
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "events are sent with POST", http.StatusMethodNotAllowed)
		return
	}
	body, ok := rest.ReadBody(w, r)
	if !ok {
		return
	}
	id, err := route.secret.verify(r.Header, body, time.Now())
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}
	inbox, ok := a.door.Inbox(w)
	if !ok {
		return
	}
	inbox.Heard()
	kind := r.Header.Get("X-GitHub-Event")
	if kind == "ping" {
		return // GitHub only tests the address
	}
	event := chat.Incoming{
		ID: id, Address: chat.Address{Chat: Chat, Thread: name}, Sender: chat.Sender{ID: name},
		Text: route.prompt, Quoted: text.Decode(body), AnswerTo: route.deliver,
	}
	if wellNamed(kind) {
		event.Quoted = "X-GitHub-Event: " + kind + "\n\n" + event.Quoted
	}
	if err := inbox.Receive(r.Context(), event); err != nil {
		rest.Refuse(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusAccepted)
	fmt.Fprintf(w, "{\"status\":\"accepted\",\"id\":%q}\n", id)
}

func (a *adapter) Send(ctx context.Context, message chat.Outgoing) (string, error) {
	name := cmp.Or(message.Address.Thread, message.Address.Chat)
	route, known := a.route(name)
	switch {
	case !known:
		return "", chat.Errorf(chat.Refused, "there is no route %q; see WEBHOOK_ROUTES", name)
	case route.replies == nil:
		return "", chat.Errorf(chat.Refused, "the answer has nowhere to go; set WEBHOOK_DELIVER or WEBHOOK_REPLY_URL")
	}
	body, err := json.Marshal(struct {
		Route   string `json:"route"`
		ReplyTo string `json:"reply_to,omitempty"`
		Text    string `json:"text"`
	}{name, message.ReplyTo, message.Text})
	if err != nil {
		return "", err
	}
	id := answerPrefix + cmp.Or(message.Key, rand.Text())
	if err := route.replies.Do(ctx, rest.Request{Body: body, Header: route.secret.sign(id, body, time.Now())}, nil); err != nil {
		return "", err
	}
	return id, nil
}
