package anthropic

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/wire"
	"github.com/assay-agent/assay/internal/llm/wire/wiretest"
)

// streamOf streams blocks, each given as its start and its deltas.
func streamOf(reason string, blocks ...[]string) wiretest.Answer {
	events := []string{`{"type":"message_start","message":{"usage":{"input_tokens":5,"cache_read_input_tokens":70,"cache_creation_input_tokens":25,"output_tokens":1}}}`, `{"type":"ping"}`}
	for i, b := range blocks {
		events = append(events, fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, i, b[0]))
		for _, delta := range b[1:] {
			events = append(events, fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":%s}`, i, delta))
		}
		events = append(events, fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, i))
	}
	return wiretest.Stream(append(events, `{"type":"message_delta","delta":{"stop_reason":"`+reason+`"},"usage":{"output_tokens":9}}`, `{"type":"message_stop"}`)...)
}

func TestThinkingGoesBackInOrder(t *testing.T) {
	rig := wiretest.New(Format{}, wire.Options{}, streamOf("tool_use",
		[]string{`{"type":"thinking"}`, `{"thinking":"a<"}`, `{"thinking":"b"}`, `{"signature":"S1"}`},
		[]string{`{"type":"text"}`, `{"text":"one "}`},
		[]string{`{"type":"redacted_thinking","data":"R"}`},
		[]string{`{"type":"tool_use","id":"t1","name":"f","input":{}}`, `{"partial_json":"{\"x\":"}`, `{"partial_json":" 1}"}`},
		[]string{`{"type":"thinking"}`, `{"signature":"S2"}`},
		[]string{`{"type":"thinking"}`, `{"thinking":" unsigned"}`},
		[]string{`{"type":"text","text":"two"}`},
		[]string{`{"type":"tool_use","id":"t2","name":"g","input":{"y":2}}`},
	))
	reply := rig.Ask(t)
	m := reply.Message
	if m.Text != "one two" || m.Reasoning != "a<b unsigned" || reply.Usage != (llm.Usage{Input: 100, Output: 9, CacheRead: 70, CacheWrite: 25}) {
		t.Errorf("got %+v, %+v", m, reply.Usage)
	}
	failed := wiretest.Result(m.Calls[1], "no")
	failed.IsError = true
	rig.Ask(t, m, failed, wiretest.Result(m.Calls[0], "ok"), wiretest.User("next"))
	rig.Want(t, `[{"role":"assistant","content":[{"type":"thinking","thinking":"a<b","signature":"S1"},{"type":"text","text":"one "},`+
		`{"type":"redacted_thinking","data":"R"},{"type":"tool_use","id":"t1","name":"f","input":{"x":1}},`+
		`{"type":"thinking","thinking":"","signature":"S2"},{"type":"text","text":"two"},{"type":"tool_use","id":"t2","name":"g","input":{"y":2}}]},`+
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"t1","content":"ok"},{"type":"tool_result","tool_use_id":"t2","content":"no","is_error":true}]},`+
		`{"role":"user","content":[{"type":"text","text":"next"}]}]`)

	edited := *m
	edited.Text = "é"
	rig.Ask(t, &edited)
	rig.Want(t, `"text":"é"`, "!one", `"S1"`)
}

func TestCacheMarksGiveWayStepByStep(t *testing.T) {
	ok := streamOf("end_turn")
	rejected := wiretest.Answer{Status: 400, Body: `{"error":{"message":"cache_control: Extra inputs are not permitted"}}`}
	req := llm.Request{System: "S", Messages: []*llm.Message{wiretest.User("a"), wiretest.User("b")}}
	const top, system, last = `"stream":true,"cache_control"`, `"text":"S","cache_control"`, `"text":"b","cache_control"`

	rig := wiretest.New(Format{}, wire.Options{}, ok, rejected, ok, rejected, ok)
	rig.Do(t, req)
	rig.Want(t, top, system, "!"+last)
	rig.Do(t, req)
	rig.Want(t, "!"+top, system, last, `"text":"a"}`)
	rig.Do(t, req)
	rig.Want(t, "!cache_control")
}

func TestEffort(t *testing.T) {
	for effort, want := range map[string]string{
		"": "!thinking", "none": `"thinking":{"type":"disabled"}`, "high": `"thinking":{"type":"adaptive"},"output_config":{"effort":"high"}`,
	} {
		rig := wiretest.New(Format{}, wire.Options{Effort: effort}, streamOf("end_turn"))
		rig.Ask(t)
		rig.Want(t, want, "!budget_tokens")
	}
}

func TestFinish(t *testing.T) {
	for reason, want := range map[string]llm.Finish{
		"max_tokens": llm.FinishLength, "model_context_window_exceeded": llm.FinishLength, "refusal": llm.FinishFiltered,
	} {
		reply := wiretest.New(Format{}, wire.Options{}, streamOf(reason, []string{`{"type":"tool_use","id":"t","name":"f","input":{}}`})).Ask(t)
		if reply.Finish != want || wiretest.Calls(reply) != "f{}!" {
			t.Errorf("%s: got %s, %s", reason, reply.Finish, wiretest.Calls(reply))
		}
	}
}

func TestErrorEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rig := wiretest.New(Format{}, wire.Options{}, wiretest.Stream(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`))
		if _, err := rig.Try(t.Context(), llm.Request{}); llm.KindOf(err) != llm.ErrTransient || !strings.Contains(err.Error(), "Overloaded") {
			t.Errorf("got %v", err)
		}
	})
}
