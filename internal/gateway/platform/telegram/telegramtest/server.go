// Package telegramtest is a fake of Telegram's Bot API, with its documented limits and errors.
// It uses none of the adapter's types, and serves an adapter in any process.
package telegramtest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
)

// The bot's identity.
const (
	BotID   = 4242
	BotName = "assay_test_bot"
)

// Object is a JSON object of the Bot API.
type Object = map[string]any

// Server is a [chattest.Rig] with every ability but keys. Its Link drops connections and stages outages.
type Server struct {
	*chattest.Link
	token   string
	closing context.Context

	mu         sync.Mutex
	changed    chan struct{} // closed and replaced at each change of the queue or its readers
	chats      map[string]*room
	files      map[string][]byte
	queue      []update // not yet confirmed
	nextUpdate int64
	polls      int
	hook       webhook
	presses    map[string]bool // whether each has been answered
	calls      map[string]int
	planned    map[string][]*Refusal
	unpaced    bool
	limitEvery int
	posts      int
	recent     window
}

// Refusal is an error of the Bot API.
type Refusal struct {
	Code        int
	Description string
	RetryAfter  int
}

func bad(reason string) *Refusal {
	return &Refusal{Code: http.StatusBadRequest, Description: "Bad Request: " + reason}
}

func tooFast(seconds int) *Refusal {
	return &Refusal{http.StatusTooManyRequests, fmt.Sprintf("Too Many Requests: retry after %d", seconds), seconds}
}

// New starts a server that lasts until the test ends.
func New(t testing.TB) *Server {
	s := &Server{
		token: newToken(), closing: t.Context(), changed: make(chan struct{}), nextUpdate: 900_000_000,
		chats: map[string]*room{}, files: map[string][]byte{}, presses: map[string]bool{},
		calls: map[string]int{}, planned: map[string][]*Refusal{},
	}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	var caller sync.WaitGroup
	caller.Go(s.callWebhook)
	t.Cleanup(caller.Wait)
	t.Cleanup(server.Close)
	s.Link = chattest.NewLink(t, server.Listener.Addr().String())
	return s
}

func newToken() string { return fmt.Sprint(BotID, ":", rand.Text()) }

// Settings open an adapter that polls.
func (s *Server) Settings() map[string]string {
	return map[string]string{"TELEGRAM_BOT_TOKEN": s.token, "TELEGRAM_API_URL": "http://" + s.Addr()}
}

// WrongSettings have a token that was revoked.
func (s *Server) WrongSettings() map[string]string {
	settings := s.Settings()
	settings["TELEGRAM_BOT_TOKEN"] = newToken()
	return settings
}

// Cannot names the one ability that Telegram lacks.
func (*Server) Cannot(ability chattest.Ability) string {
	if ability == chattest.Keys {
		return "the Bot API takes no key with a message"
	}
	return ""
}

// Refuse has the next call of a method fail.
func (s *Server) Refuse(method string, refusal Refusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.planned[method] = append(s.planned[method], &refusal)
}

// Calls counts the calls of a method, or with "429" the calls that were refused as too fast.
func (s *Server) Calls(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[method]
}

// params are a call's parameters, which may come as JSON or as a form.
type params struct {
	values map[string]string
	file   *chat.File
}

func readParams(r *http.Request) (params, error) {
	p := params{values: map[string]string{}}
	if r.Header.Get("Content-Type") == "application/json" {
		var raw map[string]json.RawMessage
		err := json.NewDecoder(r.Body).Decode(&raw)
		for name, value := range raw {
			var text string
			if json.Unmarshal(value, &text) != nil {
				text = string(value)
			}
			p.values[name] = text
		}
		return p, err
	}
	for _, field := range []string{"photo", "document"} {
		if part, header, err := r.FormFile(field); err == nil {
			data, _ := io.ReadAll(part)
			p.file = &chat.File{Name: header.Filename, Type: header.Header.Get("Content-Type"), Data: data}
		}
	}
	for name := range r.Form {
		p.values[name] = r.Form.Get(name)
	}
	return p, nil
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if id, ok := strings.CutPrefix(r.URL.Path, "/file/bot"+s.token+"/files/"); ok {
		s.mu.Lock()
		data := s.files[id]
		s.mu.Unlock()
		_, _ = w.Write(data)
		return
	}
	result, refusal := s.answer(r)
	answer := Object{"ok": true, "result": result}
	w.Header().Set("Content-Type", "application/json")
	if refusal != nil {
		answer = Object{"ok": false, "error_code": refusal.Code, "description": refusal.Description}
		if refusal.RetryAfter > 0 {
			answer["parameters"] = Object{"retry_after": refusal.RetryAfter}
		}
		w.WriteHeader(refusal.Code)
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (s *Server) answer(r *http.Request) (result any, refusal *Refusal) {
	method, ok := strings.CutPrefix(r.URL.Path, "/bot"+s.token+"/")
	if !ok {
		return nil, &Refusal{Code: http.StatusUnauthorized, Description: "Unauthorized"}
	}
	p, err := readParams(r)
	if err != nil {
		return nil, bad("can't parse the request")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[method]++
	if planned := s.planned[method]; len(planned) > 0 {
		refusal, s.planned[method] = planned[0], planned[1:]
	} else {
		result, refusal = s.dispatch(r.Context(), method, p)
	}
	if refusal != nil && refusal.RetryAfter > 0 {
		s.calls["429"]++
	}
	return result, refusal
}

func checkCommands(encoded string) *Refusal {
	var commands []struct{ Command, Description string }
	if json.Unmarshal([]byte(encoded), &commands) != nil || len(commands) > 100 {
		return bad("can't parse commands JSON object")
	}
	for _, c := range commands {
		if c.Command == "" || len(c.Command) > 32 || strings.Trim(c.Command, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" || c.Description == "" || len(c.Description) > 256 {
			return bad("BOT_COMMAND_INVALID")
		}
	}
	return nil
}

func (s *Server) dispatch(ctx context.Context, method string, p params) (any, *Refusal) {
	switch method {
	case "getMe":
		return me(), nil
	case "setMyCommands":
		return true, checkCommands(p.values["commands"])
	case "getUpdates":
		return s.getUpdates(ctx, p)
	case "setWebhook", "deleteWebhook":
		return true, s.setWebhook(p)
	case "answerCallbackQuery":
		id := p.values["callback_query_id"]
		if answered, known := s.presses[id]; answered || !known {
			return nil, bad("query is too old and response timeout expired or query ID is invalid")
		}
		s.presses[id] = true
		return true, nil
	case "getFile":
		id := p.values["file_id"]
		if data, known := s.files[id]; !known {
			return nil, bad("invalid file_id")
		} else if len(data) > 20<<20 {
			return nil, bad("file is too big")
		}
		return Object{"file_id": id, "file_path": "files/" + id}, nil
	case "sendMessage", "sendPhoto", "sendDocument", "editMessageText", "sendChatAction":
		return s.post(method, p)
	}
	return nil, &Refusal{Code: http.StatusNotFound, Description: http.StatusText(http.StatusNotFound)}
}

func me() Object {
	return Object{"id": BotID, "is_bot": true, "first_name": "Assay", "username": BotName}
}

// decode reads a parameter that holds JSON, and leaves into alone if there is none.
func (p params) decode(name string, into any) error {
	return json.Unmarshal([]byte(cmp.Or(p.values[name], "null")), into)
}
