package mattermosttest

import (
	"html"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest/stage"
)

func (s *Server) route(mux *http.ServeMux) {
	mux.HandleFunc("GET /api/v4/users/me", func(w http.ResponseWriter, _ *http.Request) {
		stage.Reply(w, http.StatusOK, stage.Object{"id": botID, "username": botName, "is_bot": true})
	})
	mux.HandleFunc("POST /api/v4/users/me/typing", func(_ http.ResponseWriter, r *http.Request) {
		s.Type(gjson.GetBytes(stage.Body(r), "channel_id").Str)
	})
	mux.HandleFunc("GET /api/v4/websocket", s.socket)
	mux.HandleFunc("GET /api/v4/users/me/channels", s.channels)
	mux.HandleFunc("GET /api/v4/channels/{id}/posts", s.page)
	mux.HandleFunc("POST /api/v4/posts", s.create)
	mux.HandleFunc("PUT /api/v4/posts/{id}/patch", s.patch)
	mux.HandleFunc("POST /api/v4/files", s.upload)
	mux.HandleFunc("GET /api/v4/files/{file}", s.Download)
}

func fail(w http.ResponseWriter, status int, words string) {
	stage.Reply(w, status, stage.Object{"id": "api.app_error", "message": words, "status_code": status})
}

func (s *Server) authorized(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer "+s.Secret {
			next.ServeHTTP(w, r)
		} else {
			fail(w, http.StatusUnauthorized, "Invalid or expired session, please login again.")
		}
	}
}

func (s *Server) socket(w http.ResponseWriter, r *http.Request) {
	s.SkipWaiting()
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	ctx := conn.CloseRead(s.t.Context())
	write := func(event []byte) bool { return conn.Write(ctx, websocket.MessageText, event) == nil }
	write([]byte(`{"event":"hello","data":{"server_version":"10.11.0"},"seq":0}`))
	s.Follow(ctx, write)
	_ = conn.CloseNow()
}

func (s *Server) channels(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listed = true
	var all []any
	for id, posts := range s.history {
		all = append(all, stage.Object{"id": id, "type": s.channelType(id), "last_post_at": posts[len(posts)-1]["create_at"]})
	}
	if all == nil {
		fail(w, http.StatusNotFound, "No channels were found.")
		return
	}
	stage.Reply(w, http.StatusOK, all)
}

func (s *Server) page(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	page, _ := strconv.Atoi(r.FormValue("page"))
	size, _ := strconv.Atoi(r.FormValue("per_page"))
	size = min(size, 200)
	history, order, posts := s.history[r.PathValue("id")], []any{}, stage.Object{}
	for i := len(history) - 1 - page*size; i >= 0 && len(order) < size; i-- {
		id, _ := history[i]["id"].(string)
		order, posts[id] = append(order, id), history[i]
	}
	stage.Reply(w, http.StatusOK, stage.Object{"order": order, "posts": posts})
}

func (s *Server) upload(w http.ResponseWriter, r *http.Request) {
	file, id := stage.Upload(r, "files"), s.newID()
	if _, known := s.Chats.Get(r.FormValue("channel_id")); !known || file == nil {
		fail(w, http.StatusBadRequest, "Invalid or missing channel_id in request body.")
		return
	}
	s.Files.Put(id, file)
	stage.Reply(w, http.StatusCreated, stage.Object{"file_infos": []any{stage.Object{"id": id}}})
}

func (s *Server) create(w http.ResponseWriter, r *http.Request) {
	got := gjson.ParseBytes(stage.Body(r))
	at := chat.Address{Chat: got.Get("channel_id").Str, Thread: got.Get("root_id").Str}
	_, member := s.Chats.Get(at.Chat)
	root, _ := s.posts.Get(at.Thread)
	shown, ok := s.read(s.newID(), got)
	switch {
	case s.TooFast():
		w.Header().Set("Retry-After", "1")
		http.Error(w, "limit exceeded", http.StatusTooManyRequests)
	case !member:
		fail(w, http.StatusForbidden, "You do not have the appropriate permissions.")
	case at.Thread != "" && (root["channel_id"] != at.Chat || root["root_id"] != ""):
		fail(w, http.StatusBadRequest, "Invalid RootId parameter.")
	case !ok:
		fail(w, http.StatusBadRequest, "Message is too long.")
	default:
		id := s.Show(at, got.Get("pending_post_id").Str, shown)
		if id == shown.ID {
			s.publish(id, chattest.Room{Address: at, User: botID}, stage.Object{"message": shown.Text})
		}
		stage.Reply(w, http.StatusCreated, stage.Object{"id": id})
	}
}

func (s *Server) patch(w http.ResponseWriter, r *http.Request) {
	post, _ := s.posts.Get(r.PathValue("id"))
	channel, _ := post["channel_id"].(string)
	if shown, ok := s.read(r.PathValue("id"), gjson.ParseBytes(stage.Body(r))); !ok || !s.Revise(channel, shown) {
		fail(w, http.StatusBadRequest, "Unable to update the post.")
	}
}

// read returns what users will see, and whether it is within the limit. Props that are left out stay.
func (s *Server) read(id string, post gjson.Result) (chattest.Shown, bool) {
	shown := chattest.Shown{ID: id, Text: post.Get("message").Str}
	shown.Pinged = Pings(shown.Text)
	shown.File, _ = s.Files.Get(post.Get("file_ids.0").Str)
	if post.Get("props").Exists() {
		s.actions.Put(id, post.Get("props.attachments.0.actions"))
	}
	actions, _ := s.actions.Get(id)
	for _, action := range actions.Array() {
		shown.Buttons = append(shown.Buttons, action.Get("name").Str)
	}
	return shown, utf8.RuneCountInString(shown.Text) <= 16383
}

// Pings reports whether the server would find a name in a message. It skips code, and resolves escapes and entities.
func Pings(message string) bool {
	prose := regexp.MustCompile("(?ms)^```[^`\n]*\n.*?^```$|\\\\`|`[^`\n]+`").ReplaceAllString(strings.ReplaceAll(message, "\r", "\n"), " ")
	prose = html.UnescapeString(strings.ReplaceAll(prose, `\@`, "@"))
	words := strings.FieldsFunc(prose, func(r rune) bool { return r != '@' && !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	return slices.ContainsFunc(words, func(word string) bool { return len(word) > 1 && word[0] == '@' })
}
