package whatsapptest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest/stage"
)

func fail(w http.ResponseWriter, code int, words string) {
	stage.Reply(w, http.StatusBadRequest, stage.Object{"error": stage.Object{"code": code, "type": "OAuthException", "message": words}})
}

func (s *Server) authorized(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); token != s.Secret {
			fail(w, 190, "Malformed access token "+token) // Meta does repeat it
			return
		}
		next.ServeHTTP(w, r)
	}
}

func (s *Server) describe(w http.ResponseWriter, r *http.Request) {
	id := r.PathValue("id")
	if _, isFile := s.Files.Get(id); !isFile && id != Number {
		fail(w, 100, "Unsupported get request. Object with ID '"+id+"' does not exist")
		return
	}
	stage.Reply(w, http.StatusOK, stage.Object{"id": id, "url": s.URL + "/whatsapp_business/attachments/" + id})
}

func (s *Server) upload(w http.ResponseWriter, r *http.Request) {
	limits := map[string]int{
		"image/jpeg": 5 << 20, "image/png": 5 << 20, "audio/ogg": 16 << 20, "audio/mpeg": 16 << 20, "video/mp4": 16 << 20,
		"text/plain": 100 << 20, "application/pdf": 100 << 20,
	}
	file := stage.Upload(r, "file")
	if file == nil || r.FormValue("messaging_product") != "whatsapp" || len(file.Data) > limits[file.Type] {
		fail(w, 100, "Param file must be a file of a supported type and size")
		return
	}
	id := fmt.Sprint(s.Serial())
	s.Files.Put(id, file)
	stage.Reply(w, http.StatusOK, stage.Object{"id": id})
}

func (s *Server) message(w http.ResponseWriter, r *http.Request) {
	got := gjson.ParseBytes(stage.Body(r))
	if user, ok := s.authors.Get(got.Get("message_id").Str); ok && got.Get("status").Str == "read" && got.Get("typing_indicator.type").Str == "text" {
		s.Type(user)
		stage.Reply(w, http.StatusOK, stage.Object{"success": true})
		return
	}
	user := got.Get("recipient").Str
	shown := chattest.Shown{ID: fmt.Sprint("wamid.", s.Serial()), ReplyTo: got.Get("context.message_id").Str}
	inWindow, known := s.inWindow.Get(user)
	switch {
	case got.Get("messaging_product").Str != "whatsapp", !known, got.Get("to").Exists(), !s.read(got, &shown):
		fail(w, 100, "Invalid parameter")
		return
	case s.TooFast():
		fail(w, 131056, "(Business Account, Consumer Account) pair rate limit hit")
		return
	}
	status := stage.Object{"id": shown.ID, "status": "sent", "recipient_user_id": user, "biz_opaque_callback_data": got.Get("biz_opaque_callback_data").Str}
	if inWindow {
		s.Show(chat.Address{Chat: user}, "", shown)
	} else {
		status["status"], status["errors"] = "failed", []any{stage.Object{"code": 131047, "title": "Re-engagement message"}}
	}
	stage.Reply(w, http.StatusOK, stage.Object{"messaging_product": "whatsapp", "messages": []any{stage.Object{"id": shown.ID}}})
	s.notify(shown.ID, stage.Object{"statuses": []any{status}})
}

func within(s string, limit int) bool { return s != "" && len(utf16.Encode([]rune(s))) <= limit }

// read fills in what the user will see, and reports whether the message is within the limits.
func (s *Server) read(message gjson.Result, shown *chattest.Shown) bool {
	kind := message.Get("type").Str
	content := message.Get(kind)
	switch kind {
	case "text":
		shown.Text = content.Get("body").Str
		return within(shown.Text, 4096)
	case "interactive":
		return s.readChoices(content, shown)
	}
	file, ok := s.Files.Get(content.Get("id").Str)
	if ok {
		shown.File = &chat.File{Name: content.Get("filename").Str, Type: file.Type, Data: file.Data}
	}
	return ok && (kind == "document" || strings.HasPrefix(file.Type, kind+"/") && shown.File.Name == "")
}

func (s *Server) readChoices(content gjson.Result, shown *chattest.Shown) bool {
	kind, choices := content.Get("type").Str, content.Get("action.buttons.#.reply").Array()
	maxChoices, maxTitle, maxBody := 3, 20, 1024
	if kind == "list" {
		choices, maxChoices, maxTitle, maxBody = content.Get("action.sections.0.rows").Array(), 10, 24, 4096
	}
	for _, choice := range choices {
		title := choice.Get("title").Str
		if !within(title, maxTitle) || !within(choice.Get("id").Str, 200) || slices.Contains(shown.Buttons, title) {
			return false
		}
		shown.Buttons = append(shown.Buttons, title)
		s.choices.Put(shown.ID+title, stage.Object{"type": kind + "_reply", kind + "_reply": choice.Value()})
	}
	shown.Text = content.Get("body.text").Str
	return len(choices) > 0 && len(choices) <= maxChoices && within(shown.Text, maxBody) && (kind == "button" || within(content.Get("action.button").Str, 20))
}
