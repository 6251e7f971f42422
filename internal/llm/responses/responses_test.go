package responses

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/wire"
	"github.com/assay-agent/assay/internal/llm/wire/wiretest"
)

func itemDone(item string) string { return `{"type":"response.output_item.done","item":` + item + `}` }

func TestItemsGoBack(t *testing.T) {
	rig := wiretest.New(Format{}, wire.Options{Effort: "low", MaxOutput: 5000}, wiretest.Stream(
		`{"type":"response.reasoning_summary_text.delta","delta":"a"}`,
		`{"type":"response.reasoning_summary_part.added","summary_index":1}`,
		`{"type":"response.reasoning_summary_text.delta","delta":"b"}`,
		itemDone(`{"type":"reasoning","id":"rs_1","status":"completed","encrypted_content":"E"}`),
		itemDone(`{"type":"reasoning","id":"rs_unstored","summary":[]}`),
		`{"type":"response.output_text.delta","delta":"one"}`,
		itemDone(`{"type":"message","phase":"commentary","content":[{"type":"output_text","text":"one"}]}`),
		itemDone(`{"type":"message","phase":"final_answer","content":[{"type":"output_text","text":"two"}]}`),
		`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"c1","name":"f"}}`,
		itemDone(`{"type":"function_call","id":"fc_1","call_id":"c1","name":"f","arguments":"{\"x\":1}"}`),
		`{"type":"response.completed","response":{"error":null,"usage":{"input_tokens":9,"output_tokens":5,"input_tokens_details":{"cached_tokens":4},"output_tokens_details":{"reasoning_tokens":2}}}}`,
	))
	reply := rig.Ask(t)
	m := reply.Message
	if m.Text != "onetwo" || m.Reasoning != "a\n\nb" || reply.Usage != (llm.Usage{Input: 9, Output: 5, CacheRead: 4, Reasoning: 2}) {
		t.Errorf("got %+v, %+v", m, reply.Usage)
	}
	rig.Do(t, llm.Request{CacheKey: "K", Tools: []llm.ToolSpec{{Name: "f"}}, Messages: []*llm.Message{m, wiretest.Result(m.Calls[0], "ok")}})
	rig.Want(t, `"store":false,"include":["reasoning.encrypted_content"],"max_output_tokens":5000`, `"effort":"low"`, `"prompt_cache_key":"K"`, `"strict":false`,
		`[{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"E"},`+
			`{"type":"message","role":"assistant","content":[{"type":"output_text","text":"one"}],"phase":"commentary"},`+
			`{"type":"message","role":"assistant","content":[{"type":"output_text","text":"two"}],"phase":"final_answer"},`+
			`{"type":"function_call","call_id":"c1","name":"f","arguments":"{\"x\":1}"},{"type":"function_call_output","call_id":"c1","output":"ok"}]`)
}

func TestEndings(t *testing.T) {
	for _, tc := range []struct {
		last   string
		finish llm.Finish
		kind   llm.ErrorKind
	}{
		{`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`, llm.FinishLength, ""},
		{`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`, llm.FinishFiltered, ""},
		{`{"type":"response.failed","response":{"error":{"code":"context_length_exceeded","message":"why"}}}`, "", llm.ErrOverflow},
		{`{"type":"error","code":"server_error","message":"why"}`, "", llm.ErrTransient},
	} {
		synctest.Test(t, func(t *testing.T) {
			reply, err := wiretest.New(Format{}, wire.Options{}, wiretest.Stream(
				`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"c","name":"f"}}`,
				`{"type":"response.function_call_arguments.delta","delta":"{\"x\":"}`, tc.last,
			)).Try(t.Context(), llm.Request{})
			if reply.Finish != tc.finish || llm.KindOf(err) != tc.kind || wiretest.Calls(reply) != "f{}!" || err != nil && !strings.Contains(err.Error(), ": why") {
				t.Errorf("%s: got %s, %s, %v", tc.last, reply.Finish, wiretest.Calls(reply), err)
			}
		})
	}
}

func TestOutputOnlyInTheLastEvent(t *testing.T) {
	reply := wiretest.New(Format{}, wire.Options{}, wiretest.Stream(`{"type":"response.completed","response":{"output":[`+
		`{"type":"message","content":[{"text":"hi"}]},{"type":"function_call","call_id":"c","name":"f","arguments":"{}"}]}}`)).Ask(t)
	if reply.Message.Text != "hi" || wiretest.Calls(reply) != "f{}" {
		t.Errorf("got %+v", reply.Message)
	}
}
