package wire_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/anthropic"
	"github.com/assay-agent/assay/internal/llm/chat"
	"github.com/assay-agent/assay/internal/llm/gemini"
	"github.com/assay-agent/assay/internal/llm/responses"
	"github.com/assay-agent/assay/internal/llm/wire"
	"github.com/assay-agent/assay/internal/llm/wire/wiretest"
)

// A dialect is a format and a reply in it: reasoning signed "SIG<>", the text
// "a<b", and a call with the id "c1" to f with {"cmd":"x && y"}.
type dialect struct {
	format wire.Format
	opts   wire.Options
	events []string
}

func dialects() map[string]dialect {
	const quoted = `"{\"cmd\": \"x && y\"}"`
	chatEvents := []string{
		`{"choices":[{"delta":{"reasoning_content":"hm","reasoning_details":[{"type":"reasoning.encrypted","data":"SIG<>"}],"content":"a<b"}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"id":"c1","function":{"name":"f","arguments":` + quoted + `}}]},"finish_reason":"stop"}]}`,
	}
	return map[string]dialect{
		"chat":          {chat.Format{}, wire.Options{}, chatEvents},
		"chat/claude":   {chat.Format{}, wire.Options{Vendor: "openrouter", Model: "anthropic/claude-x"}, chatEvents},
		"chat/deepseek": {chat.Format{}, wire.Options{Vendor: "deepseek"}, chatEvents},
		"chat/mistral":  {chat.Format{}, wire.Options{Vendor: "mistral"}, chatEvents},
		"responses": {responses.Format{}, wire.Options{}, []string{
			`{"type":"response.output_item.done","item":{"type":"reasoning","summary":[{"text": "a & b"}],"encrypted_content":"SIG<>"}}`,
			`{"type":"response.output_text.delta","delta":"a<b"}`,
			`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c1","name":"f","arguments":` + quoted + `}}`,
			`{"type":"response.completed"}`,
		}},
		"anthropic": {anthropic.Format{}, wire.Options{}, []string{
			`{"type":"content_block_start","content_block":{"type":"thinking","thinking":"hm","signature":"SIG<>"}}`,
			`{"type":"content_block_stop"}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"a<b"}}`,
			`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"c1","name":"f"}}`,
			`{"type":"content_block_delta","index":2,"delta":{"partial_json":` + quoted + `}}`,
			`{"type":"message_stop"}`,
		}},
		"gemini": {gemini.Format{}, wire.Options{}, []string{
			`{"candidates":[{"content":{"parts":[{"text":"a<b"},{"functionCall":{"id":"c1","name":"f","args":{"cmd": "x && y"}},"thoughtSignature":"SIG<>"}]}}]}`,
			`{"candidates":[{"finishReason":"STOP"}]}`,
		}},
	}
}

func (d dialect) rig() *wiretest.Rig {
	return wiretest.New(d.format, d.opts, wiretest.Stream(d.events...))
}

func eachDialect(t *testing.T, test func(*testing.T, dialect)) {
	for name, d := range dialects() {
		t.Run(name, func(t *testing.T) { test(t, d) })
	}
}

func restored(t *testing.T, req llm.Request) (after llm.Request) {
	data, err := json.Marshal(req)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &after); err != nil {
		t.Fatal(err)
	}
	return after
}

func TestEachRequestExtendsTheLast(t *testing.T) {
	const awkward = "<a> & \u2028 \\u003c \\\\u0026 \xff \ufffd \x00 \"é😀"
	picture := []llm.Image{{MediaType: "image/png", Data: []byte("png")}}
	eachDialect(t, func(t *testing.T, d dialect) {
		req := llm.Request{
			System: "S" + awkward, CacheKey: "K",
			Tools: []llm.ToolSpec{{Name: "f", Description: awkward, Schema: []byte(`{ "type": "object", "properties": {"<": {}} }`)}},
		}
		rig, previous := d.rig(), ""
		step := func(messages ...*llm.Message) *llm.Message {
			t.Helper()
			req.Messages = append(req.Messages, messages...)
			m := rig.Do(t, req).Message
			rig.Want(t, "!temperature", "!top_p", "!budget_tokens")
			sent := rig.Sent[len(rig.Sent)-1]
			if !strings.HasPrefix(sent, previous) {
				t.Fatalf("the prefix changed\nwas %s\nnow %s", previous, sent)
			}
			previous = strings.TrimSuffix(sent, "]}")
			restarted := d.rig()
			if restarted.Do(t, restored(t, req)); restarted.Sent[0] != sent {
				t.Fatalf("a restart changed the request\nwas %s\nnow %s", sent, restarted.Sent[0])
			}
			return m
		}
		m := step(wiretest.User(awkward))
		m = step(m, wiretest.Result(m.Calls[0], awkward))
		step(m, &llm.Message{Role: llm.RoleTool, CallID: m.Calls[0].ID, Images: picture})
		step(wiretest.User("after results"))
		m = step(&llm.Message{Role: llm.RoleUser, Text: "after a user", Images: picture})
		step(m, wiretest.Result(m.Calls[0], ""))
		step(&llm.Message{Role: llm.RoleAssistant}, wiretest.User("after an empty reply"))
		step(&llm.Message{Role: llm.RoleAssistant, Text: awkward}, wiretest.User("thanks"))
		rig.Want(t, "SIG<>", "x && y")
		if n := strings.Count(previous, "cG5n"); n != 2 {
			t.Errorf("%d images were sent, want 2", n)
		}
	})
}

func TestReplies(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		rig := d.rig()
		first := rig.Ask(t)
		if first.Message.Text != "a<b" || rig.Shown(llm.DeltaText) != "a<b" || wiretest.Calls(first) != `f{"cmd":"x && y"}` || first.Finish != llm.FinishStop {
			t.Errorf("got %+v", first.Message)
		}
		second := rig.Ask(t, first.Message)
		if a, b := first.Message.Calls[0].ID, second.Message.Calls[0].ID; a != "c1" || b == a || b == "" {
			t.Errorf("got the ids %q and %q", a, b)
		}
	})
}

func TestOnlyItsAuthorGetsNative(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		m := d.rig().Ask(t).Message
		eachDialect(t, func(t *testing.T, other dialect) {
			other.opts.Provider = "other"
			rig := other.rig()
			rig.Ask(t, wiretest.User("go"), m, wiretest.Result(m.Calls[0], "ok"))
			rig.Want(t, "!SIG", "a<b", "x && y")
		})
	})
}

func TestBrokenHistoryIsMended(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		call, stray := llm.Call{ID: "c9", Name: "odd name!", Args: []byte(`{"cut`)}, llm.Call{ID: "stray"}
		history := []*llm.Message{
			wiretest.Result(stray, "ORPHAN"), wiretest.User("go"), wiretest.Result(stray, "ORPHAN"),
			{Role: llm.RoleAssistant, Text: " \n", Reasoning: "BLANK"}, wiretest.User(""),
			{Role: llm.RoleAssistant, Calls: []llm.Call{call}}, wiretest.Result(stray, "ORPHAN"),
		}
		rig := d.rig()
		rig.Ask(t, history...)
		rig.Want(t, "!ORPHAN", "!BLANK", `!" \n"`, "!odd name", "!cut", "No result was recorded", "(empty)")
		rig.Ask(t, append(history, wiretest.Result(call, "LATE"), wiretest.Result(call, "TWICE"))...)
		rig.Want(t, "LATE", "!TWICE", "!No result was recorded")
	})
}

func TestRewrittenHistoryIsEncodedAfresh(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		rig := d.rig()
		m := rig.Ask(t).Message
		a, b, result := wiretest.User("a"), wiretest.User("b"), wiretest.Result(m.Calls[0], "ok")
		for i, messages := range [][]*llm.Message{{a, m, result, b}, {a, m, result}, {a, m}, {a, m, result}, {a, b}, {a}, {b, a}, {a, b, m, result}} {
			req := llm.Request{System: strings.Repeat("S", i/3), Messages: messages}
			fresh := d.rig()
			fresh.Do(t, req)
			if rig.Do(t, req); rig.Sent[i+1] != fresh.Sent[0] {
				t.Errorf("got  %s\nwant %s", rig.Sent[i+1], fresh.Sent[0])
			}
		}
	})
}

func TestMissingEndIsRetried(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		synctest.Test(t, func(t *testing.T) {
			rig := d.rig()
			rig.Answers = slices.Insert(rig.Answers, 0, wiretest.Stream(d.events[:len(d.events)-1]...))
			if reply := rig.Ask(t); len(rig.Sent) != 2 || reply.Message.Text != "a<b" || rig.Shown(llm.DeltaText) != "a<b" {
				t.Errorf("%d requests, deltas %v", len(rig.Sent), rig.Deltas)
			}
		})
	})
}

func TestToolsAreMadeAcceptable(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		name := "server.tool/" + strings.Repeat("x", 80)
		safe := wire.ToolName(name)
		for i := range d.events {
			d.events = slices.Clone(d.events)
			d.events[i] = strings.Replace(d.events[i], `"name":"f"`, `"name":"`+safe+`"`, 1)
		}
		rig := d.rig()
		reply := rig.Do(t, llm.Request{Tools: []llm.ToolSpec{
			{Name: name, Schema: []byte(`{"oneOf":[{"properties":{"a":{"const":1}}},{"properties":{"a":{"const":2},"b":{}}}]}`)},
			{Name: "bare"},
		}})
		rig.Want(t, safe, "!server.tool", `{"properties":{"a":{"anyOf":[{"const":1},{"const":2}]},"b":{}},"type":"object"}`, `{"properties":{},"type":"object"}`)
		if len(safe) > 64 || reply.Message.Calls[0].Name != name {
			t.Errorf("sent %s, got back %s", safe, reply.Message.Calls[0].Name)
		}
	})
}
