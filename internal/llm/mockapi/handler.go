package mockapi

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

const bytesPerToken = 4

// A wire is one vendor's format.
type wire struct {
	name, suffix string
	// parse fills in the request from its body. An error becomes a 400.
	parse func(*Request) error
	// begin streams the reasoning and the text, and returns a function that
	// streams the calls and ends the reply.
	begin func(stream, *Request, Reply) (finish func())
}

func wireFor(path string) (wire, bool) {
	for _, w := range []wire{
		{WireChat, "/chat/completions", parseChat, beginChat},
		{WireResponses, "/responses", parseResponses, beginResponses},
		{WireAnthropic, "/messages", parseAnthropic, beginAnthropic},
		{WireGemini, geminiSuffix, parseGemini, beginGemini},
	} {
		if strings.HasSuffix(path, w.suffix) {
			return w, true
		}
	}
	return wire{}, false
}

// Handler answers each well-formed model request with respond's reply. Like the
// real services, it refuses with a 400 a history in which a call has no result or
// a result has no call; respond does not see those. Requests that overlap call
// respond concurrently.
func Handler(respond func(*Request) Reply) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := &Request{Header: r.Header.Clone(), Received: time.Now()}
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/models") {
			listModels(w)
			return
		}
		format, ok := wireFor(r.URL.Path)
		if !ok || r.Method != http.MethodPost {
			refuse(w, http.StatusNotFound, fmt.Errorf("no such endpoint: %s %s", r.Method, r.URL.Path))
			return
		}
		if err := req.read(r, format); err != nil {
			refuse(w, http.StatusBadRequest, err)
			return
		}

		reply := respond(req).withDefaults(req)
		maps.Copy(w.Header(), reply.Header)
		switch {
		case reply.Status != 0:
			w.WriteHeader(reply.Status)
			_, _ = io.WriteString(w, reply.Body)
		case req.blocking:
			sendJSON(w, http.StatusOK, chatCompletion(req, reply))
		default:
			finish := format.begin(newStream(w), req, reply)
			if reply.Hang {
				_ = http.NewResponseController(w).Flush()
				<-r.Context().Done()
				return
			}
			finish()
		}
	})
}

func (req *Request) read(r *http.Request, format wire) (err error) {
	if req.Body, err = io.ReadAll(r.Body); err != nil {
		return err
	}
	req.Wire = format.name
	if req.Wire == WireGemini {
		_, req.Model, _ = strings.Cut(strings.TrimSuffix(r.URL.Path, geminiSuffix), "/models/")
		req.blocking = r.URL.Query().Get("alt") != "sse"
	}
	if err := format.parse(req); err != nil {
		return err
	}
	switch {
	case req.Model == "":
		return errors.New("the request names no model")
	case len(req.Messages) == 0:
		return errors.New("the request has no messages")
	case req.blocking && req.Wire != WireChat:
		return errors.New("this mock answers the " + req.Wire + " format only with server-sent events")
	}
	return checkPairs(req.Messages)
}

func (r Reply) withDefaults(req *Request) Reply {
	size := len(r.Text) + len(r.Reasoning)
	r.Calls = slices.Clone(r.Calls)
	for i := range r.Calls {
		call := &r.Calls[i]
		call.ID = cmp.Or(call.ID, newID("call"))
		if len(call.Args) == 0 {
			call.Args = json.RawMessage("{}")
		}
		size += len(call.Name) + len(call.Args)
	}
	r.InputTokens = cmp.Or(r.InputTokens, len(req.Body)/bytesPerToken+1)
	r.OutputTokens = cmp.Or(r.OutputTokens, size/bytesPerToken+1)
	return r
}

// newID is random, not counted, because a conversation can outlive a server.
func newID(prefix string) string {
	return prefix + "_" + strings.ToLower(rand.Text()[:16])
}

// listModels answers in OpenAI's and Anthropic's shape (data) and Gemini's (models) at once.
func listModels(w http.ResponseWriter) {
	sendJSON(w, http.StatusOK, object{
		"object": "list",
		"data":   []object{{"id": ModelName, "object": "model", "type": "model"}},
		"models": []object{{"name": "models/" + ModelName, "supportedGenerationMethods": []string{"generateContent"}}},
	})
}

// refuse puts the message at error.message, where all four formats have it.
func refuse(w http.ResponseWriter, status int, err error) {
	sendJSON(w, status, object{
		"type":  "error",
		"error": object{"type": "invalid_request_error", "message": err.Error()},
	})
}

func sendJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body.encode())
}
