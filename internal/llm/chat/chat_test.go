package chat

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/wire"
	"github.com/assay-agent/assay/internal/llm/wire/wiretest"
)

const stop = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`

func inDelta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func callStream(fragments ...string) wiretest.Answer {
	var events []string
	for _, f := range fragments {
		events = append(events, inDelta(`"tool_calls":[`+f+`]`))
	}
	return wiretest.Stream(append(events, stop, "[DONE]")...)
}

func TestSloppyCalls(t *testing.T) {
	const (
		f     = `"function":{"name":"f","arguments":"{\"x\":1}"}`
		g     = `"function":{"name":"g","arguments":"{\"y\":2}"}`
		begin = `"function":{"name":"f","arguments":"{\"x\":"}`
		end   = `"function":{"arguments":"1}"}`
		named = `"function":{"name":"f","arguments":"1}"}`
	)
	for _, tc := range []struct {
		name, want string
		fragments  []string
	}{
		{"no index or id", `f{"x":1}`, []string{`{` + begin + `}`, `{` + end + `}`}},
		{"index -1", `f{"x":1}`, []string{`{"index":-1,"id":"a",` + begin + `}`, `{"index":-1,` + end + `}`}},
		{"arguments as an object", `f{"x":1}`, []string{`{"function":{"name":"f","arguments":{"x": 1}}}`}},
		{"arguments encoded twice", `f{"x":1}`, []string{`{"function":{"name":"f","arguments":"\"{\\\"x\\\":1}\""}}`}},
		{"two with no index", `f{"x":1} g{"y":2}`, []string{`{` + f + `}`, `{` + g + `}`}},
		{"two at index 0", `f{"x":1} g{"y":2}`, []string{`{"index":0,"id":"a",` + f + `}`, `{"index":0,"id":"b",` + g + `}`}},
		{"one tool twice, no ids", `f{"x":1} f{"x":1}`, []string{`{` + f + `}`, `{` + f + `}`}},
		{"one tool twice, new id", `f{"x":1} f{"x":1}`, []string{`{"id":"a",` + f + `}`, `{"id":"b",` + begin + `}`, `{` + end + `}`}},
		{"one id twice", `f{"x":1} g{"y":2}`, []string{`{"index":0,"id":"a",` + f + `}`, `{"index":1,"id":"a",` + g + `}`}},
		{"name repeated", `f{"x":1}`, []string{`{"id":"a",` + begin + `}`, `{` + named + `}`}},
		{"id changes", `f{"x":1}`, []string{`{"id":"a",` + begin + `}`, `{"id":"b",` + end + `}`}},
		{"id changes, name repeated", `f{"x":1}`, []string{`{"id":"a",` + begin + `}`, `{"id":"b",` + named + `}`}},
		{"id changes after an empty start", `f{"x":1}`, []string{`{"id":"a","function":{"name":"f"}}`, `{"id":"b","function":{"arguments":"{\"x\":1}"}}`}},
		{"interleaved by index", `f{"x":1} g{"y":2}`, []string{`{"index":0,` + begin + `}`, `{"index":1,` + g + `}`, `{"index":0,` + end + `}`}},
		{"interleaved by id", `f{"x":1} g{"y":2}`, []string{`{"id":"a",` + begin + `}`, `{"id":"b",` + g + `}`, `{"id":"a",` + end + `}`}},
		{"placeholder first", `f{"x":1}`, []string{`{"id":"a","function":{"name":"f","arguments":"{}"}}`, `{"id":"a",` + f + `}`}},
		{"no arguments", `f{}`, []string{`{"id":7,"function":{"name":"f","arguments":null}}`}},
		{"cut off", `f{}!`, []string{`{` + begin + `}`}},
		{"not JSON", `f{}!`, []string{`{"function":{"name":"f","arguments":"{x:1}"}}`}},
		{"not an object", `f{}!`, []string{`{"function":{"name":"f","arguments":"[1]"}}`}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			reply := wiretest.New(Format{}, wire.Options{}, callStream(tc.fragments...)).Ask(t)
			if got := wiretest.Calls(reply); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
			seen := map[string]bool{"": true}
			for _, call := range reply.Message.Calls {
				if seen[call.ID] {
					t.Errorf("id %q is empty or repeated", call.ID)
				}
				seen[call.ID] = true
			}
		})
	}
}

func TestSloppyFraming(t *testing.T) {
	hi := inDelta(`"content":"hi"`)
	for name, body := range map[string]string{
		"comments":            ": wait\n\nid: 1\nevent: chunk\ndata: " + hi + "\n\n:\n\ndata: " + stop + "\n\n",
		"empty data":          "data:\n\ndata: " + hi + "\n\ndata: \n\ndata: ping\n\ndata: " + stop + "\n\n",
		"null error":          wiretest.Stream(`{"error":null,"choices":[{"delta":{"content":"hi"}}]}`, stop).Body,
		"changing id":         wiretest.Stream(`{"id":"a","choices":[{"delta":{"content":"h"}}]}`, `{"id":"b","choices":[{"delta":{"content":"i"}}]}`, stop).Body,
		"no last blank line":  "data: " + hi + "\n\ndata: " + stop,
		"no blank lines":      "data:" + hi + "\ndata:" + stop + "\ndata:[DONE]\n",
		"BOM and CRLF":        "\ufeffdata: " + hi + "\r\n\r\ndata: " + stop + "\r\n\r\n",
		"data on two lines":   "data: {\"choices\":\ndata: [{\"delta\":{\"content\":\"hi\"}}]}\n\ndata: [DONE]\n\n",
		"a field's odd type":  wiretest.Stream(`{"choices":[{"delta":{"reasoning":{},"content":"hi"}}]}`, stop).Body,
		"plain JSON":          `{"choices":[{"message":{"content":"hi"}}]}`,
		"indented plain JSON": "\n{\n \"choices\": [\n\n  {\n   \"message\": {\"content\": \"hi\"},\n \"finish_reason\": \"stop\"}\n ]\n}\n",
	} {
		t.Run(name, func(t *testing.T) {
			for _, trickle := range []bool{false, true} {
				reply := wiretest.New(Format{}, wire.Options{}, wiretest.Answer{Body: body, Trickle: trickle}).Ask(t)
				if reply.Message.Text != "hi" || reply.Finish != llm.FinishStop {
					t.Errorf("got %q, %s", reply.Message.Text, reply.Finish)
				}
			}
		})
	}
}

func TestLongLine(t *testing.T) {
	long := strings.Repeat("é", 200_000)
	if reply := wiretest.New(Format{}, wire.Options{}, wiretest.Stream(inDelta(`"content":"`+long+`"`), stop)).Ask(t); reply.Message.Text != long {
		t.Errorf("got %d bytes", len(reply.Message.Text))
	}
}

func TestPlainJSONCalls(t *testing.T) {
	body := `{"choices":[{"message":{"content":null,"tool_calls":[{"function":{"name":"f"}},{"function":{"name":"f"}}]}}],"usage":{"prompt_tokens":3}}`
	if reply := wiretest.New(Format{}, wire.Options{}, wiretest.Answer{Body: body}).Ask(t); wiretest.Calls(reply) != "f{} f{}" || reply.Usage.Input != 3 {
		t.Errorf("got %s, %+v", wiretest.Calls(reply), reply.Usage)
	}
}

func TestBrokenStreams(t *testing.T) {
	hi := "data: " + inDelta(`"content":"hi"`) + "\n\n"
	for _, tc := range []struct {
		name, body string
		kind       llm.ErrorKind
		says       string
	}{
		{"no finish reason", hi, llm.ErrTransient, "cut off"},
		{"half an event", hi + `data: {"choi`, llm.ErrTransient, "cut off"},
		{"nothing", "", llm.ErrTransient, "cut off"},
		{"error event", hi + "data: " + `{"error":{"code":400,"message":"no good"}}`, llm.ErrRequest, "no good"},
		{"error after the finish", wiretest.Stream(stop, `{"error":{"code":502,"message":"upstream"}}`).Body, llm.ErrTransient, "upstream"},
		{"bare error line", hi + `{"error":"runner died"}` + "\n", llm.ErrTransient, "runner died"},
		{"error field", hi + `error: {"code":400,"message":"no slot"}`, llm.ErrRequest, "no slot"},
		{"error in the choice", wiretest.Stream(`{"choices":[{"error":{"code":400,"message":"nope"}}]}`).Body, llm.ErrRequest, "nope"},
		{"error as the reason", wiretest.Stream(`{"choices":[{"finish_reason":"error"}]}`, "[DONE]").Body, llm.ErrTransient, "cut off"},
		{"rejected call", wiretest.Stream(`{"error":{"message":"bad call","code":"tool_use_failed"}}`).Body, llm.ErrBadToolCall, "bad call"},
		{"web page", "\n<!DOCTYPE html><html>", llm.ErrRequest, "base_url"},
		{"plain text", "It works!", llm.ErrRequest, "base_url"},
		{"other JSON", `{"message":"Welcome"}`, llm.ErrRequest, "Welcome"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				reply, err := wiretest.New(Format{}, wire.Options{}, wiretest.Answer{Body: tc.body}).Try(t.Context(), llm.Request{})
				if llm.KindOf(err) != tc.kind || !strings.Contains(err.Error(), tc.says) {
					t.Errorf("got %s: %v", llm.KindOf(err), err)
				}
				if strings.HasPrefix(tc.body, hi) && reply.Message.Text != "hi" {
					t.Errorf("the text so far is lost: %q", reply.Message.Text)
				}
			})
		})
	}
}

func TestFinish(t *testing.T) {
	for choice, want := range map[string]llm.Finish{
		`"finish_reason":"tool_calls"`:                                             llm.FinishStop,
		`"finish_reason":"length"`:                                                 llm.FinishLength,
		`"finish_reason":"content_filter"`:                                         llm.FinishFiltered,
		`"delta":{"refusal":"No."},"finish_reason":"stop"`:                         llm.FinishFiltered,
		`"finish_reason":"error","native_finish_reason":"MALFORMED_FUNCTION_CALL"`: llm.FinishMalformed,
		`"delta":{"tool_calls":[{"id":"nameless"}]},"finish_reason":"stop"`:        llm.FinishMalformed,
	} {
		if reply := wiretest.New(Format{}, wire.Options{}, wiretest.Stream(`{"choices":[{`+choice+`}]}`)).Ask(t); reply.Finish != want {
			t.Errorf("%s: got %s", choice, reply.Finish)
		}
	}
}

func TestCallCutBeforeItsArguments(t *testing.T) {
	answer := wiretest.Stream(inDelta(`"tool_calls":[{"function":{"name":"f"}},{"index":1,"function":{"name":"g"}}]`), `{"choices":[{"finish_reason":"length"}]}`)
	reply := wiretest.New(Format{}, wire.Options{}, answer).Ask(t)
	if wiretest.Calls(reply) != "f{} g{}!" || !strings.Contains(reply.Message.Calls[1].Invalid, "smaller pieces") {
		t.Errorf("got %+v", reply.Message.Calls)
	}
}

func TestUsageComesLast(t *testing.T) {
	for last, want := range map[string]llm.Usage{
		`"usage":null`: {},
		`"usage":{"prompt_tokens":9,"completion_tokens":4,"cost":0.5,"prompt_tokens_details":{"cached_tokens":5,"cache_write_tokens":2}}`:                       {Input: 9, Output: 4, CacheRead: 5, CacheWrite: 2, CostUSD: 0.5},
		`"usage":{"prompt_tokens":9,"completion_tokens":4,"total_tokens":20,"cost_in_usd_ticks":5000000000,"completion_tokens_details":{"reasoning_tokens":7}}`: {Input: 9, Output: 11, Reasoning: 7, CostUSD: 0.5},
		`"x_groq":{"usage":{"prompt_tokens":9,"prompt_cache_hit_tokens":3}}`:                                                                                    {Input: 9, CacheRead: 3},
	} {
		if reply := wiretest.New(Format{}, wire.Options{}, wiretest.Stream(stop, `{"choices":[],`+last+`}`, "[DONE]")).Ask(t); reply.Usage != want {
			t.Errorf("%s: got %+v", last, reply.Usage)
		}
	}
}

func TestReasoningGoesBack(t *testing.T) {
	const call = `"tool_calls":[{"id":"a","function":{"name":"f"},"extra_content":{"google":{"thought_signature":"G"}}}]`
	for _, tc := range []struct {
		name   string
		deltas []string
		want   []string
	}{
		{"reasoning", []string{`"reasoning":"hm"`}, []string{"!hm", `"extra_content":{"google":{"thought_signature":"G"}}`}},
		{"reasoning_content", []string{`"reasoning_content":"hm","reasoning":"hm"`}, []string{`"reasoning_content":"hm"`}},
		{"chunks", []string{`"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]}]`}, []string{"!hm"}},
		{"details", []string{
			`"reasoning":"h","reasoning_details":[{"type":"reasoning.text","text":"h","format":"c"}]`,
			`"reasoning_details":[{"type":"reasoning.text","text":"m"},{"type":"reasoning.text","signature":"S"},{"type":"reasoning.encrypted","data":"D"}]`,
		}, []string{`"reasoning_details":[{"type":"reasoning.text","text":"hm","signature":"S","format":"c","index":0},{"type":"reasoning.encrypted","data":"D","index":0}]`}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var events []string
			for _, d := range append(tc.deltas, call) {
				events = append(events, inDelta(d))
			}
			rig := wiretest.New(Format{}, wire.Options{}, wiretest.Stream(append(events, stop)...))
			m := rig.Ask(t).Message
			if m.Reasoning != "hm" || rig.Shown(llm.DeltaReasoning) != "hm" {
				t.Errorf("got reasoning %q", m.Reasoning)
			}
			rig.Ask(t, m, wiretest.Result(m.Calls[0], "ok"), wiretest.User("later"))
			rig.Want(t, tc.want...)
		})
	}
}

func TestDialects(t *testing.T) {
	call := llm.Call{ID: "functions.f:0", Name: "f"}
	req := llm.Request{System: "S", CacheKey: "K", Messages: []*llm.Message{
		wiretest.User("go"), {Role: llm.RoleAssistant, Calls: []llm.Call{call}}, wiretest.Result(call, "ok"), wiretest.User("more"),
	}}
	for vendor, want := range map[string][]string{
		"":           {`"max_tokens":5000`, `"reasoning_effort":"low"`, `"include_usage":true`, `{"role":"system","content":"S"}`, "!cache", "!reasoning_content"},
		"openai":     {`"max_completion_tokens":5000`, `!"max_tokens"`, `"prompt_cache_key":"K"`},
		"deepseek":   {`"reasoning_content":""`},
		"gemini":     {`"thought_signature":"skip_thought_signature_validator"`},
		"mistral":    {"!stream_options", `"tool_call_id":"` + wire.ShortID(call.ID) + `"},{"role":"assistant"`},
		"openrouter": {`"reasoning":{"effort":"low"}`, `"tool_call_id":"functions.f:0"`, "!cache_control"},
	} {
		t.Run(vendor, func(t *testing.T) {
			rig := wiretest.New(Format{}, wire.Options{Vendor: vendor, MaxOutput: 5000, Effort: "low"}, wiretest.Stream(stop))
			rig.Do(t, req)
			rig.Want(t, want...)
		})
	}
	t.Run("Claude through OpenRouter", func(t *testing.T) {
		rig := wiretest.New(Format{}, wire.Options{Vendor: "openrouter", Model: "anthropic/claude-x"}, wiretest.Stream(stop))
		rig.Do(t, req)
		rig.Want(t, `"cache_control":{"type":"ephemeral"},"messages"`, `"text":"S","cache_control"`, `"content":"more"}]}`, "!functions.f:0")
	})
}
