// Package slacktest is a fake of Slack's Web API and Socket Mode, with their documented limits and errors.
// It uses none of the adapter's types.
package slacktest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
)

// BotUser is the bot's user id.
const BotUser = "U0BOT"

// Object is a JSON object of the API.
type Object = map[string]any

var (
	pingPattern = regexp.MustCompile(`<[@!]`)
	namePattern = regexp.MustCompile(`(^|\s)@\w`)
	markPattern = regexp.MustCompile(`<[^|>]*\|([^>]*)>|\*`)
)

// Server is a [chattest.Rig].
type Server struct {
	*chattest.Link
	botToken, appToken string

	mu       sync.Mutex
	clock    int64
	behind   time.Duration
	channels map[string]*channel
	files    map[string]*chat.File
	limited  bool
	lacking  string // a scope
	tickets  map[string]bool
	out      chan<- Object
	unacked  []Object
}

// New starts a server that lasts until the test ends.
func New(t testing.TB) *Server {
	s := &Server{botToken: rand.Text(), appToken: rand.Text(), channels: map[string]*channel{}, files: map[string]*chat.File{}, tickets: map[string]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /link", s.serveSocket)
	mux.HandleFunc("POST /api/{method}", s.serveAPI)
	mux.HandleFunc("/files/{id}", s.serveFile)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.Link = chattest.NewLink(t, server.Listener.Addr().String())
	return s
}

// Settings open an adapter.
func (s *Server) Settings() map[string]string {
	return map[string]string{"SLACK_BOT_TOKEN": s.botToken, "SLACK_APP_TOKEN": s.appToken, "SLACK_API_URL": "http://" + s.Addr() + "/api"}
}

// WrongSettings have a bot's token that was revoked.
func (s *Server) WrongSettings() map[string]string {
	settings := s.Settings()
	settings["SLACK_BOT_TOKEN"] = rand.Text()
	return settings
}

// Cannot names what Slack lacks.
func (*Server) Cannot(ability chattest.Ability) string {
	return map[chattest.Ability]string{
		chattest.Keys:   "chat.postMessage takes no key",
		chattest.Typing: "an app can show that it is working only in a thread",
	}[ability]
}

// Limit refuses the next message as too fast.
func (s *Server) Limit() (time.Duration, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limited = true
	return time.Second, nil
}

// Revoke takes a scope from the app.
func (s *Server) Revoke(scope string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lacking = scope
}

func (s *Server) newTS() string {
	s.clock = max(s.clock+1, time.Now().Add(-s.behind).UnixMicro())
	return fmt.Sprintf("%d.%06d", s.clock/1e6, s.clock%1e6)
}

// SetBehind dates what happens from now on earlier than it is.
func (s *Server) SetBehind(by time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.behind = by
}

func failure(code string) Object { return Object{"error": code} }

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	s.mu.Lock()
	defer s.mu.Unlock()
	answer := s.answer(r.PathValue("method"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.PostForm)
	if answer["ok"] = answer["error"] == nil; answer["error"] == "ratelimited" {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (s *Server) answer(method, token string, form url.Values) Object {
	switch {
	case token != s.botToken && token != s.appToken:
		return failure("invalid_auth")
	case (token == s.appToken) != (method == "apps.connections.open"):
		return failure("not_allowed_token_type")
	case s.lacking == "im:history" && method == "conversations.history", s.lacking == "files:write" && strings.HasPrefix(method, "files."):
		return Object{"error": "missing_scope", "needed": s.lacking}
	}
	switch method {
	case "auth.test":
		return Object{"user_id": BotUser, "bot_id": "B0BOT", "team_id": "T0"}
	case "apps.connections.open":
		ticket := rand.Text()
		s.tickets[ticket] = true
		return Object{"url": "ws://" + s.Addr() + "/link?ticket=" + ticket}
	case "files.getUploadURLExternal":
		if length, _ := strconv.Atoi(form.Get("length")); length == 0 || form.Get("filename") == "" {
			return failure("invalid_arguments")
		}
		id, address := s.store(&chat.File{Name: form.Get("filename")})
		return Object{"file_id": id, "upload_url": address}
	}
	c := s.channels[cmp.Or(form.Get("channel"), form.Get("channel_id"))]
	if c == nil {
		return failure("channel_not_found")
	}
	switch method {
	case "chat.postMessage", "chat.update":
		return s.post(c, form, method == "chat.update")
	case "conversations.history", "conversations.replies":
		return c.history(form)
	case "files.completeUploadExternal":
		var files []struct{ ID string }
		if json.Unmarshal([]byte(form.Get("files")), &files) != nil || len(files) != 1 || s.files[files[0].ID] == nil {
			return failure("file_not_found")
		}
		s.addOwn(c, form.Get("thread_ts")).shown.File = s.files[files[0].ID]
		return Object{}
	case "assistant.threads.setStatus":
		if c.find(form.Get("thread_ts")) == nil {
			return failure("invalid_thread_ts")
		}
		c.typing = true
		return Object{}
	}
	return failure("unknown_method")
}

func (s *Server) store(file *chat.File) (id, address string) {
	id = "F" + rand.Text()
	s.files[id] = file
	return id, "http://" + s.Addr() + "/files/" + id
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch file := s.files[r.PathValue("id")]; {
	case file == nil:
		http.NotFound(w, r)
	case r.Method == http.MethodPost:
		file.Data = data
	case r.Header.Get("Authorization") != "Bearer "+s.botToken || s.lacking == "files:read":
		fmt.Fprint(w, "<!DOCTYPE html><title>Sign in</title>")
	default:
		_, _ = w.Write(file.Data)
	}
}

// history pages through a channel, newest first, or through a thread, which always starts with its first message.
func (c *channel) history(form url.Values) Object {
	thread := form.Get("ts")
	var found []Object
	for _, m := range c.messages {
		if m.shown.ID == thread || m.thread == thread && m.shown.ID > form.Get("oldest") {
			found = append(found, m.object)
		}
	}
	if thread == "" {
		slices.Reverse(found)
	}
	from, _ := strconv.Atoi(form.Get("cursor"))
	limit, _ := strconv.Atoi(cmp.Or(form.Get("limit"), "100"))
	if found = found[from:]; len(found) <= limit {
		return Object{"messages": found}
	}
	return Object{"messages": found[:limit], "has_more": true, "response_metadata": Object{"next_cursor": strconv.Itoa(from + limit)}}
}

type text struct {
	Text     string
	Verbatim bool
}

type block struct {
	Type     string
	ID       string `json:"block_id"`
	Text     text
	Elements []struct {
		ID    string `json:"action_id"`
		Value string
		Text  text
	}
}

func (b block) valid() bool {
	ids := map[string]bool{}
	for _, button := range b.Elements {
		ids[button.ID] = true
	}
	if b.Type == "actions" {
		return len(ids) > 0 && len(ids) == len(b.Elements)
	}
	return b.Type == "section" && b.Text.Text != "" && utf8.RuneCountInString(b.Text.Text) <= 3000
}

func (s *Server) post(c *channel, form url.Values, edit bool) Object {
	var blocks []block
	m, words := c.find(form.Get("ts")), form.Get("text")
	switch {
	case json.Unmarshal([]byte(cmp.Or(form.Get("blocks"), "[]")), &blocks) != nil, slices.ContainsFunc(blocks, func(b block) bool { return !b.valid() }):
		return failure("invalid_blocks")
	case words == "":
		return failure("no_text")
	case edit && len(words) > 4000, utf8.RuneCountInString(words) > 40_000:
		return failure("msg_too_long")
	case edit && (m == nil || !m.byBot):
		return failure("message_not_found")
	case s.limited, !edit && time.Since(c.posted) < time.Second:
		s.limited = false
		return failure("ratelimited")
	case edit:
		m.shown.Edited = true
	default:
		m, c.posted = s.addOwn(c, form.Get("thread_ts")), time.Now()
	}
	if form.Has("blocks") { // an edit keeps them otherwise
		m.blocks = blocks
	}
	findsNames := form.Get("link_names") == "true" || form.Get("parse") == "full" || edit && !form.Has("parse")
	m.object["text"], m.shown.Buttons = words, nil
	for _, b := range m.blocks {
		if b.Type == "section" {
			words, findsNames = b.Text.Text, !b.Text.Verbatim
		}
		for _, button := range b.Elements {
			m.shown.Buttons = append(m.shown.Buttons, button.Text.Text)
		}
	}
	m.shown.Pinged = pingPattern.MatchString(words) || findsNames && namePattern.MatchString(words)
	m.shown.Text = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(markPattern.ReplaceAllString(words, "$1"))
	if edit {
		s.announce(c, Object{"type": "message", "subtype": "message_changed", "ts": s.newTS(), "message": m.object})
	} else {
		s.announce(c, m.object)
	}
	return Object{"channel": c.id, "ts": m.shown.ID}
}
