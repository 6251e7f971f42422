package gemini

import (
	"testing"
	"testing/synctest"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/wire"
	"github.com/assay-agent/assay/internal/llm/wire/wiretest"
)

const stop = `{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":9,"candidatesTokenCount":2,"thoughtsTokenCount":5,"cachedContentTokenCount":4}}`

func withParts(parts string) string { return `{"candidates":[{"content":{"parts":[` + parts + `]}}]}` }

func TestSignaturesStayOnTheirParts(t *testing.T) {
	rig := wiretest.New(Format{}, wire.Options{}, wiretest.Stream(
		withParts(`{"text":"hm","thought":true},{"text":"!","thought":true,"thoughtSignature":"S0"},{"text":"a"}`),
		withParts(`{"text":"b","thoughtSignature":"S1"},{"functionCall":{"name":"f","args":{"x":1},"id":"own"},"thoughtSignature":"S2"}`),
		withParts(`{"functionCall":{"name":"g"}},{"text":"","thoughtSignature":"S3"}`), stop,
	))
	reply := rig.Ask(t)
	m := reply.Message
	if m.Text != "ab" || m.Reasoning != "hm!" || reply.Usage != (llm.Usage{Input: 9, Output: 7, CacheRead: 4, Reasoning: 5}) {
		t.Errorf("got %+v, %+v", m, reply.Usage)
	}
	failed := wiretest.Result(m.Calls[1], "no")
	failed.IsError = true
	rig.Ask(t, m, wiretest.Result(m.Calls[0], "ok"), failed)
	rig.Want(t, `[{"role":"model","parts":[{"text":"!","thought":true,"thoughtSignature":"S0"},{"text":"ab","thoughtSignature":"S1"},`+
		`{"functionCall":{"id":"own","name":"f","args":{"x":1}},"thoughtSignature":"S2"},{"functionCall":{"name":"g","args":{}}},{"text":"","thoughtSignature":"S3"}]},`+
		`{"role":"user","parts":[{"functionResponse":{"id":"own","name":"f","response":{"output":"ok"}}},{"functionResponse":{"name":"g","response":{"error":"no"}}}]}]`)

	foreign := *m
	foreign.Native = nil
	rig.Ask(t, &foreign)
	rig.Want(t, `"args":{"x":1}},"thoughtSignature":"skip_thought_signature_validator"`, "!S2")
}

func TestHead(t *testing.T) {
	const schema = `{"type":"object","properties":{"a":{"type":["array","null"],"uniqueItems":true}},"additionalProperties":false}`
	rig := wiretest.New(Format{}, wire.Options{MaxOutput: 5000, Effort: "low"}, wiretest.Stream(stop))
	rig.Do(t, llm.Request{System: "S", Tools: []llm.ToolSpec{{Name: "f", Schema: []byte(schema)}}})
	rig.Want(t, `"parametersJsonSchema":`+schema, `"maxOutputTokens":5000`, `"thinkingLevel":"low"`, `"systemInstruction":{"parts":[{"text":"S"}]}`)
}

func TestFinish(t *testing.T) {
	for event, want := range map[string]llm.Finish{
		`{"candidates":[{"finishReason":"MAX_TOKENS"}]}`:              llm.FinishLength,
		`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`: llm.FinishMalformed,
		`{"candidates":[{"finishReason":"RECITATION"}]}`:              llm.FinishFiltered,
		`{"promptFeedback":{"blockReason":"SAFETY"}}`:                 llm.FinishFiltered,
	} {
		if reply := wiretest.New(Format{}, wire.Options{}, wiretest.Stream(event)).Ask(t); reply.Finish != want {
			t.Errorf("%s: got %s", event, reply.Finish)
		}
	}
}

func TestBareErrorInTheStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answer := wiretest.Stream(withParts(`{"text":"a"}`))
		answer.Body += "{\n  \"error\": {\n    \"code\": 400,\n    \"message\": \"no\"\n  }\n}\n"
		if _, err := wiretest.New(Format{}, wire.Options{}, answer).Try(t.Context(), llm.Request{}); llm.KindOf(err) != llm.ErrRequest {
			t.Errorf("got %v", err)
		}
	})
}
