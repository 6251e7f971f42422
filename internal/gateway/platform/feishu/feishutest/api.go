package feishutest

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest/stage"
)

func (s *Server) route(mux *http.ServeMux) {
	mux.HandleFunc("POST /open-apis/auth/v3/tenant_access_token/internal", s.signIn)
	mux.HandleFunc("POST /callback/ws/endpoint", s.endpoint)
	mux.HandleFunc("GET /ws/v2", s.socket)
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /open-apis/bot/v3/info": func(w http.ResponseWriter, _ *http.Request) {
			stage.Reply(w, http.StatusOK, stage.Object{"code": 0, "bot": stage.Object{"open_id": BotID}})
		},
		"GET /open-apis/im/v1/messages/{id}": func(w http.ResponseWriter, r *http.Request) {
			items, _ := s.bundles.Get(r.PathValue("id"))
			succeed(w, stage.Object{"items": items})
		},
		"POST /open-apis/im/v1/messages":                      s.create,
		"POST /open-apis/im/v1/messages/{id}/reply":           s.create,
		"PATCH /open-apis/im/v1/messages/{id}":                s.patch,
		"GET /open-apis/im/v1/messages/{id}/resources/{file}": s.Download,
		"POST /open-apis/im/v1/images":                        s.uploader("image", 10<<20),
		"POST /open-apis/im/v1/files":                         s.uploader("file", 30<<20),
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer "+s.token() {
				fail(w, 99991663, "Invalid access token for authorization.")
				return
			}
			handler(w, r)
		})
	}
}

func fail(w http.ResponseWriter, code int, words string) {
	stage.Reply(w, http.StatusBadRequest, stage.Object{"code": code, "msg": words})
}

func succeed(w http.ResponseWriter, data stage.Object) {
	stage.Reply(w, http.StatusOK, stage.Object{"code": 0, "msg": "success", "data": data})
}

func (s *Server) token() string {
	return fmt.Sprint("t-", s.expiries.Load(), strings.ToLower(s.Secret))
}

func (s *Server) signIn(w http.ResponseWriter, r *http.Request) {
	answer := stage.Object{"code": 10014, "msg": "app secret invalid"}
	if got := gjson.ParseBytes(stage.Body(r)); got.Get("app_id").Str == appID && got.Get("app_secret").Str == s.Secret {
		answer = stage.Object{"code": 0, "tenant_access_token": s.token(), "expire": 7200}
	}
	stage.Reply(w, http.StatusOK, answer)
}

func (s *Server) endpoint(w http.ResponseWriter, r *http.Request) {
	if got := gjson.ParseBytes(stage.Body(r)); got.Get("AppID").Str != appID || got.Get("AppSecret").Str != s.Secret {
		stage.Reply(w, http.StatusOK, stage.Object{"code": 1000040345, "msg": "app_id or app_secret is invalid"})
		return
	}
	succeed(w, stage.Object{"URL": fmt.Sprintf("ws://%s/ws/v2?device_id=1&service_id=%d", s.Addr(), service), "ClientConfig": stage.Object{"PingInterval": 90}})
}

func (s *Server) uploader(field string, limit int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		file, key := stage.Upload(r, field), s.newID(field)
		if file == nil || len(file.Data) == 0 || len(file.Data) > limit || r.FormValue(field+"_type") == "" {
			fail(w, 234001, "Invalid request param.")
			return
		}
		file.Name = r.FormValue("file_name")
		s.Files.Put(key, file)
		succeed(w, stage.Object{field + "_key": key})
	}
}

func (s *Server) create(w http.ResponseWriter, r *http.Request) {
	got := gjson.ParseBytes(stage.Body(r))
	shown := chattest.Shown{ID: s.newID("om"), ReplyTo: r.PathValue("id")}
	at, isReply := s.places.Get(shown.ReplyTo)
	if isReply && at.Thread == "" && got.Get("reply_in_thread").Bool() {
		at.Thread = shown.ReplyTo
	}
	if shown.ReplyTo == "" && r.FormValue("receive_id_type") == "chat_id" {
		at.Chat = got.Get("receive_id").Str
	}
	_, member := s.Chats.Get(at.Chat)
	switch kind := got.Get("msg_type").Str; {
	case s.TooFast():
		w.Header().Set("X-Ogw-Ratelimit-Reset", "1")
		fail(w, 99991400, "request trigger frequency limit")
		return
	case shown.ReplyTo != "" && !isReply:
		fail(w, 230011, "The message was withdrawn.")
		return
	case !member:
		fail(w, 230002, "The bot can not be outside the group.")
		return
	case kind != "interactive":
		if shown.File, _ = s.Files.Get(gjson.Get(got.Get("content").Str, kind+"_key").Str); shown.File == nil {
			fail(w, 230001, "Your request contains an invalid request parameter.")
			return
		}
	case !s.readCard(w, got, &shown):
		return
	}
	s.places.Put(shown.ID, at)
	succeed(w, stage.Object{"message_id": s.Show(at, got.Get("uuid").Str, shown)})
}

func (s *Server) patch(w http.ResponseWriter, r *http.Request) {
	shown := chattest.Shown{ID: r.PathValue("id")}
	at, _ := s.places.Get(shown.ID)
	switch {
	case !s.readCard(w, gjson.ParseBytes(stage.Body(r)), &shown):
	case s.Revise(at.Chat, shown):
		succeed(w, nil)
	default:
		fail(w, 230011, "The message was withdrawn.")
	}
}

// readCard fills in what users will see. If the card is unfit, it has answered.
func (s *Server) readCard(w http.ResponseWriter, request gjson.Result, shown *chattest.Shown) bool {
	card := gjson.Parse(request.Get("content").Str)
	fit := card.Get("schema").Str == "2.0" && card.Get("config.update_multi").Bool()
	for _, element := range card.Get("body.elements").Array() {
		switch plain := element.Get("text.content").Str; element.Get("tag").Str {
		case "markdown":
			text := element.Get("content").Str
			shown.Text, shown.Pinged = shown.Text+text, shown.Pinged || regexp.MustCompile(`<at\s`).MatchString(text)
			fit = fit && strings.Count(text, "\n|-") <= 4 && !strings.Contains(text, "![")
		case "div":
			shown.Text += plain
		case "button":
			shown.Buttons = append(shown.Buttons, plain)
			s.values.Put(shown.ID+plain, element.Get(`behaviors.#(type=="callback").value`))
		default:
			fit = false
		}
	}
	switch {
	case len(request.Raw) > 30_000:
		fail(w, 230025, "The length of the message content reaches its limit.")
	case !fit:
		fail(w, 230099, "Failed to create card content.")
	default:
		return true
	}
	return false
}
