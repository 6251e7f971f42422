// Package signaltest is a fake of signal-cli's HTTP daemon, written from its manual and source.
package signaltest

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest/stage"
)

// Account is the bot's number.
const Account = "+15555550100"

const epoch = 1_700_000_000_000

// Server is a [chattest.Rig]. Like a daemon that receives on connection, it keeps events while nobody listens.
type Server struct {
	*stage.Stage
	stage.Feed
}

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	s, mux := &Server{}, http.NewServeMux()
	const once = "the daemon takes no acknowledgement, and forgets what it wrote to a closing connection"
	s.Stage = stage.New(t, mux, map[chattest.Ability]string{
		chattest.Threads: "Signal has none", chattest.OtherBots: "Signal does not mark bots", chattest.Keys: "the daemon drops no repeats",
		chattest.Retries: once, chattest.Backlog: once,
	})
	mux.HandleFunc("GET /api/v1/events", s.events)
	mux.HandleFunc("POST /api/v1/rpc", s.rpc)
	return s
}

// Settings implements [chattest.Rig].
func (s *Server) Settings() map[string]string {
	return map[string]string{"SIGNAL_HTTP_URL": s.URL, "SIGNAL_ACCOUNT": Account}
}

// WrongSettings implements [chattest.Rig].
func (s *Server) WrongSettings() map[string]string {
	return map[string]string{"SIGNAL_HTTP_URL": s.URL, "SIGNAL_ACCOUNT": "+15555550199"}
}

// NewRoom implements [chattest.Rig].
func (s *Server) NewRoom(kind chattest.Kind) (chattest.Room, error) {
	user := fmt.Sprintf("+1555%07d", s.Serial())
	room := chattest.Room{Address: chat.Address{Chat: user}, User: user}
	if kind != chattest.Private {
		room.Address = chat.Address{Chat: base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%32s", user)), Group: true}
	}
	s.Chats.Put(room.Address.Chat, kind)
	return room, nil
}

// Say implements [chattest.Rig].
func (s *Server) Say(room chattest.Room, said chattest.Said) (string, error) {
	sent, uuid := epoch+s.Serial(), "00000000-0000-4000-8000-0"+room.User[1:]
	message := stage.Object{"timestamp": sent, "message": said.Text}
	if room.Address.Group {
		message["groupInfo"] = stage.Object{"groupId": room.Address.Chat, "type": "DELIVER"}
	}
	if said.Mention {
		message["message"], message["mentions"] = "\ufffc "+said.Text, []any{stage.Object{"name": Account, "number": Account, "start": 0, "length": 1}}
	}
	if quoted, err := strconv.ParseInt(said.ReplyTo, 10, 64); err == nil {
		message["quote"] = stage.Object{"id": quoted, "authorNumber": Account, "authorUuid": "00000000-0000-4000-8000-000000000000"}
	}
	if file := said.File; file != nil {
		attachment := stage.Object{"id": fmt.Sprint(sent), "contentType": file.Type, "filename": file.Name, "size": len(file.Data)}
		if said.Voice {
			attachment["filename"] = nil
		}
		s.Files.Put(fmt.Sprint(sent), file)
		message["attachments"] = []any{attachment}
	}
	id := fmt.Sprint(sent, ":", uuid)
	s.Emit(id, stage.Object{"sourceNumber": room.User, "sourceUuid": uuid, "sourceName": "Tester", "timestamp": sent, "dataMessage": message})
	return id, nil
}

// Emit sends any envelope.
func (s *Server) Emit(id string, envelope any) {
	s.Add(id, stage.JSON(stage.Object{"account": Account, "envelope": envelope}))
}

func (s *Server) events(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("account") != Account {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	write := func(text string) bool {
		fmt.Fprint(w, text)
		return http.NewResponseController(w).Flush() == nil
	}
	write(":\n")
	s.Follow(r.Context(), func(event []byte) bool { return write("event:receive\ndata:" + string(event) + "\n\n") })
}

func (s *Server) rpc(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Content-Type") != "application/json" {
		w.WriteHeader(http.StatusUnsupportedMediaType)
		return
	}
	request := gjson.ParseBytes(stage.Body(r))
	field, value := s.answer(request.Get("method").Str, request.Get("params"))
	stage.Reply(w, http.StatusOK, stage.Object{"jsonrpc": "2.0", "id": request.Get("id").Value(), field: value})
}

func failure(code int, words string, data any) (string, stage.Object) {
	return "error", stage.Object{"code": code, "message": words, "data": data}
}

func (s *Server) answer(method string, params gjson.Result) (field string, value stage.Object) {
	to := params.Get("recipient").Str + params.Get("groupId").Str
	kind, known := s.Chats.Get(to)
	file, isFile := s.Files.Get(params.Get("id").Str)
	switch {
	case params.Get("account").Str != Account:
		return failure(-32602, "Specified account does not exist", nil)
	case !known || (kind != chattest.Private) != params.Get("groupId").Exists():
		return failure(-1, "The user "+to+" is not registered.", nil)
	case method == "sendTyping":
		s.Type(to)
		return "result", stage.Object{}
	case method == "getAttachment" && isFile:
		return "result", stage.Object{"data": file.Data}
	case method != "send":
		return failure(-32601, "Method not implemented", nil)
	case s.TooFast():
		results := []any{stage.Object{"type": "RATE_LIMIT_FAILURE", "retryAfterSeconds": 1}}
		return failure(-5, "Failed to send message due to rate limiting", stage.Object{"response": stage.Object{"results": results}})
	}
	return s.send(to, params)
}

func (s *Server) send(to string, params gjson.Result) (field string, value stage.Object) {
	sent := epoch + s.Serial()
	shown := chattest.Shown{ID: fmt.Sprint(sent), Text: params.Get("message").Str, Pinged: params.Get("mention").Exists()}
	styles := []string{"BOLD", "ITALIC", "SPOILER", "STRIKETHROUGH", "MONOSPACE"}
	for _, style := range params.Get("textStyle").Array() {
		var start, length int
		var name string
		_, err := fmt.Sscanf(style.Str, "%d:%d:%s", &start, &length, &name)
		if err != nil || start+length > len(utf16.Encode([]rune(shown.Text))) || !slices.Contains(styles, name) {
			return failure(-1, "Invalid textStyle syntax", nil)
		}
	}
	if uri := params.Get("attachments.0"); uri.Exists() {
		head, encoded, _ := strings.Cut(uri.Str, ";base64,")
		mime, name, _ := strings.Cut(strings.TrimPrefix(head, "data:"), ";filename=")
		data, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil || strings.ContainsAny(name, ";,") {
			return failure(-32603, "Failed to send message (AttachmentInvalidException)", nil)
		}
		shown.File = &chat.File{Name: name, Type: mime, Data: data}
	}
	if len(shown.Text) > 2000 {
		shown.Text, shown.File = shown.Text[:2000], &chat.File{Type: "text/x-signal-plain", Data: []byte(shown.Text)}
	}
	if shown.Text == "" && shown.File == nil {
		return failure(-1, "Sending empty message is not allowed", nil)
	}
	if quoted := params.Get("quoteTimestamp"); quoted.Exists() {
		shown.ReplyTo = strings.TrimSuffix(quoted.Raw+":"+params.Get("quoteAuthor").Str, ":"+Account)
	}
	s.Show(chat.Address{Chat: to}, "", shown)
	// A linked device would see this, and the adapter must not take it for a message.
	echo := stage.Object{"timestamp": sent, "message": shown.Text, "destinationNumber": to}
	s.Emit(shown.ID, stage.Object{"sourceNumber": Account, "syncMessage": stage.Object{"sentMessage": echo}})
	return "result", stage.Object{"timestamp": sent, "results": []any{stage.Object{"type": "SUCCESS"}}}
}
