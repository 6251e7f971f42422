package mockapi

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
)

// A dialect holds the parts of one conversation in one wire format.
type dialect struct {
	wire, path         string
	envelope           string // has a %s for the messages
	user, call, result string
	textPath, argsPath string // where a stream's events carry them
	end                string // in the last event of a finished stream
}

func dialects() []dialect {
	return []dialect{{
		wire: WireChat, path: "/v1/chat/completions",
		envelope: `{"model":"m","stream":true,"tools":[{"type":"function","function":{"name":"ls"}}],"messages":[{"role":"system","content":"Be brief."},%s]}`,
		user:     `{"role":"user","content":[{"type":"text","text":"Look."},{"type":"image_url","image_url":{"url":"data:,"}}]}`,
		call:     `{"role":"assistant","content":null,"tool_calls":[{"id":"c1","type":"function","function":{"name":"ls","arguments":"{\"a\":1}"}}]}`,
		result:   `{"role":"tool","tool_call_id":"c1","content":"a.txt"}`,
		textPath: "choices.delta.content", argsPath: "choices.delta.tool_calls.function.arguments", end: "[DONE]",
	}, {
		wire: WireResponses, path: "/v1/responses",
		envelope: `{"model":"m","stream":true,"instructions":"Be brief.","tools":[{"type":"function","name":"ls"}],"input":[%s]}`,
		user:     `{"role":"user","content":[{"type":"input_text","text":"Look."},{"type":"input_image","image_url":"data:,"}]}`,
		call:     `{"type":"reasoning","summary":[]},{"type":"function_call","call_id":"c1","name":"ls","arguments":"{\"a\":1}"}`,
		result:   `{"type":"function_call_output","call_id":"c1","output":"a.txt"}`,
		textPath: "response.output.content.text", argsPath: "response.output.arguments", end: "response.completed",
	}, {
		wire: WireAnthropic, path: "/v1/messages",
		envelope: `{"model":"m","stream":true,"max_tokens":9,"system":"Be brief.","tools":[{"name":"ls"}],"messages":[%s]}`,
		user:     `{"role":"user","content":[{"type":"text","text":"Look."},{"type":"image","source":{}}]}`,
		call:     `{"role":"assistant","content":[{"type":"tool_use","id":"c1","name":"ls","input":{"a":1}}]}`,
		result:   `{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":"a.txt"}]}`,
		textPath: "delta.text", argsPath: "delta.partial_json", end: "message_stop",
	}, {
		wire: WireGemini, path: "/v1beta/models/m:streamGenerateContent?alt=sse",
		envelope: `{"systemInstruction":{"parts":[{"text":"Be brief."}]},"tools":[{"functionDeclarations":[{"name":"ls"}]}],"contents":[%s]}`,
		user:     `{"role":"user","parts":[{"text":"Look."},{"inlineData":{"mimeType":"image/png","data":""}}]}`,
		call:     `{"role":"model","parts":[{"functionCall":{"id":"c1","name":"ls","args":{"a":1}}}]}`,
		result:   `{"role":"user","parts":[{"functionResponse":{"name":"ls","response":{"output":"a.txt"}}}]}`,
		textPath: "candidates.content.parts.text", argsPath: "candidates.content.parts.functionCall.args", end: "STOP",
	}}
}

func (d dialect) body(messages ...string) string {
	return fmt.Sprintf(d.envelope, strings.Join(messages, ","))
}

func eachDialect(t *testing.T, test func(*testing.T, dialect)) {
	for _, d := range dialects() {
		t.Run(d.wire, func(t *testing.T) { test(t, d) })
	}
}

// post returns a nil Request if the script was not asked.
func post(path, body string, reply Reply) (seen *Request, w *httptest.ResponseRecorder) {
	w = httptest.NewRecorder()
	Handler(func(req *Request) Reply {
		seen = req
		return reply
	}).ServeHTTP(w, httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
	return seen, w
}

// gather joins the values at a dotted path in all of a stream's events.
func gather(stream, path string) string {
	var joined string
	for line := range strings.Lines(stream) {
		var event any
		if json.Unmarshal([]byte(strings.TrimPrefix(line, "data: ")), &event) == nil {
			joined += valuesAt(event, strings.Split(path, "."))
		}
	}
	return joined
}

func valuesAt(value any, path []string) (joined string) {
	switch value := value.(type) {
	case string:
		return value
	case []any:
		for _, item := range value {
			joined += valuesAt(item, path)
		}
	case map[string]any:
		if len(path) == 0 {
			return string(object(value).encode())
		}
		return valuesAt(value[path[0]], path[1:])
	}
	return joined
}

func TestEveryWireGivesTheSameRequest(t *testing.T) {
	want := Request{Model: "m", System: "Be brief.", Tools: []string{"ls"}, Messages: []Message{
		{Role: RoleUser, Text: "Look.", Images: 1},
		{Role: RoleAssistant, Calls: []Call{{"c1", "ls", json.RawMessage(`{"a":1}`)}}},
		{Role: RoleTool, Text: "a.txt", CallID: "c1"},
	}}
	eachDialect(t, func(t *testing.T, d dialect) {
		req, w := post(d.path, d.body(d.user, d.call, d.result), Reply{})
		if req == nil {
			t.Fatalf("refused: %s", w.Body)
		}
		got := Request{Model: req.Model, System: req.System, Tools: req.Tools, Messages: req.Messages}
		if req.Wire != d.wire || !reflect.DeepEqual(got, want) {
			t.Errorf("wire %s gave\n%+v, want\n%+v", req.Wire, got, want)
		}
	})
}

func TestBrokenRequestsAreRefused(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		for name, body := range map[string]string{
			"call at the end":       d.body(d.user, d.call),
			"call never answered":   d.body(d.user, d.call, d.user),
			"result too late":       d.body(d.user, d.call, d.user, d.result),
			"result with no call":   d.body(d.user, d.result),
			"two results, one call": d.body(d.user, d.call, d.result, d.result),
			"unknown role":          d.body(strings.Replace(d.user, `"user"`, `"robot"`, 1)),
			"not JSON":              "{",
		} {
			if req, w := post(d.path, body, Reply{}); req != nil || w.Code != http.StatusBadRequest {
				t.Errorf("%s: status %d, want 400", name, w.Code)
			}
		}
	})
}

func TestAnthropicReasoningMustComeBackIntact(t *testing.T) {
	d := dialects()[2]
	_, w := post(d.path, d.body(d.user), Reply{Reasoning: "Hmm."})
	seal := gather(w.Body.String(), "delta.signature")
	for thinking, want := range map[string]int{"Hmm.": http.StatusOK, "Aha.": http.StatusBadRequest} {
		turn := fmt.Sprintf(`{"role":"assistant","content":[{"type":"thinking","thinking":%q,"signature":%q}]}`, thinking, seal)
		if _, w := post(d.path, d.body(d.user, turn, d.user), Reply{}); w.Code != want {
			t.Errorf("%s: status %d, want %d", thinking, w.Code, want)
		}
	}
}

func TestStreamCarriesTheReply(t *testing.T) {
	reply := Reply{Text: "aé€é\n", Calls: []Call{{Name: "ls", Args: json.RawMessage(`{"a":"€"}`)}}, InputTokens: 98765}
	eachDialect(t, func(t *testing.T, d dialect) {
		_, w := post(d.path, d.body(d.user), reply)
		stream := w.Body.String()
		if got := gather(stream, d.textPath); got != reply.Text {
			t.Errorf("text %q", got)
		}
		if got := gather(stream, d.argsPath); got != string(reply.Calls[0].Args) {
			t.Errorf("arguments %q", got)
		}
		for _, want := range []string{`:"call_`, ":98765", d.end} {
			if !strings.Contains(stream, want) {
				t.Errorf("no %s in\n%s", want, stream)
			}
		}
	})
	if reply.Calls[0].ID != "" {
		t.Error("the script's reply was changed, so its next use would repeat an id")
	}
}

func TestChatWithoutStreaming(t *testing.T) {
	_, w := post("/chat/completions", `{"model":"m","messages":[{"role":"user","content":"Hi"}]}`, Reply{Text: "Hello"})
	if got := gather(w.Body.String(), "choices.message.content"); got != "Hello" {
		t.Errorf("got %s", w.Body)
	}
}

func TestScriptedFailure(t *testing.T) {
	d := dialects()[0]
	_, w := post(d.path, d.body(d.user), Reply{Status: 429, Body: "slow down", Header: http.Header{"Retry-After": {"2"}}})
	if w.Code != http.StatusTooManyRequests || w.Body.String() != "slow down" || w.Header().Get("Retry-After") != "2" {
		t.Errorf("got %d %v %s", w.Code, w.Header(), w.Body)
	}
}

func TestHangLastsUntilTheClientLeaves(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		copied := httptest.NewRecorder()
		handler := Handler(func(*Request) Reply { return Reply{Text: "§", Hang: true} })
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			handler.ServeHTTP(tee{w, copied}, r)
		}))
		defer server.Close()
		resp, err := http.Post(server.URL+d.path, "application/json", strings.NewReader(d.body(d.user)))
		if err != nil {
			t.Fatal(err)
		}
		_, err = bufio.NewReader(resp.Body).ReadString("§"[1])
		resp.Body.Close()
		server.Close() // waits for the handler
		if err != nil || strings.Contains(copied.Body.String(), d.end) {
			t.Errorf("want the text and no end; got %v after\n%s", err, copied.Body)
		}
	})
}

type tee struct {
	http.ResponseWriter
	copied *httptest.ResponseRecorder
}

func (t tee) Unwrap() http.ResponseWriter { return t.ResponseWriter }

func (t tee) Write(p []byte) (int, error) {
	t.copied.Body.Write(p)
	return t.ResponseWriter.Write(p)
}

func TestModelList(t *testing.T) {
	w := httptest.NewRecorder()
	Handler(nil).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/v1/models", nil))
	if got := gather(w.Body.String(), "data.id"); got != ModelName {
		t.Errorf("got %s", w.Body)
	}
}

func TestExtends(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		previous, _ := post(d.path, d.body(d.user, d.call, d.result), Reply{})
		longer := d.body(d.user, d.call, d.result, d.user)
		for _, c := range []struct{ body, want string }{
			{longer, "<nil>"},
			{strings.Replace(longer, `"Look."`, `"Look.","cache_control":{"type":"ephemeral"}`, 1), "<nil>"},
			{strings.Replace(longer, `"Look."`, ` "Look."`, 1), "message 0 changed"},
			{strings.Replace(longer, "brief", "kind", 1), "system prompt changed"},
			{strings.Replace(longer, `"ls"`, `"cat"`, 1), "tool list changed"},
			{d.body(d.user), "shrank"},
		} {
			next, _ := post(d.path, c.body, Reply{})
			if got := fmt.Sprint(Extends(previous, next)); !strings.Contains(got, c.want) {
				t.Errorf("got %q, want %q, for %s", got, c.want, c.body)
			}
		}
	})
}
