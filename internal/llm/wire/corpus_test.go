package wire_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/anthropic"
	"github.com/assay-agent/assay/internal/llm/chat"
	"github.com/assay-agent/assay/internal/llm/gemini"
	"github.com/assay-agent/assay/internal/llm/responses"
	"github.com/assay-agent/assay/internal/llm/wire"
	"github.com/assay-agent/assay/internal/llm/wire/wiretest"
)

type recording struct {
	Wire, Text, Reasoning, Error string
	Finish                       string `json:"finish_reason"`
	Usage                        map[string]any
	Calls                        []struct {
		ID, Name  string
		Arguments any
	} `json:"tool_calls"`
}

func TestRecordedStreams(t *testing.T) {
	root := os.Getenv("ASSAY_CORPUS")
	if root == "" {
		t.Skip("ASSAY_CORPUS does not name the public corpus")
	}
	paths, _ := filepath.Glob(filepath.Join(root, "streams", "*", "*.sse"))
	if len(paths) == 0 {
		t.Fatal("no streams in", root)
	}
	formats := map[string]wire.Format{
		"openai-chat": chat.Format{}, "openai-responses": responses.Format{}, "anthropic-messages": anthropic.Format{}, "gemini": gemini.Format{},
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) {
			var want recording
			if err := json.Unmarshal(read(t, strings.TrimSuffix(path, "sse")+"json"), &want); err != nil {
				t.Fatal(err)
			}
			for _, trickle := range []bool{false, true} {
				rig := wiretest.New(formats[want.Wire], wire.Options{}, wiretest.Answer{Body: string(read(t, path)), Trickle: trickle})
				want.check(t, rig)
			}
		})
	}
}

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func (want recording) check(t *testing.T, rig *wiretest.Rig) {
	reply, err := rig.Try(t.Context(), llm.Request{Tools: []llm.ToolSpec{{Name: "weather"}}})
	if (err == nil) != (want.Error == "") || err != nil && !strings.Contains(err.Error(), want.Error) {
		t.Fatalf("error %v, want %q", err, want.Error)
	}
	m := reply.Message
	if m.Text != want.Text || rig.Shown(llm.DeltaText) != want.Text {
		t.Errorf("text %q, want %q", m.Text, want.Text)
	}
	if m.Reasoning != want.Reasoning || rig.Shown(llm.DeltaReasoning) != want.Reasoning {
		t.Errorf("reasoning %q, want %q", m.Reasoning, want.Reasoning)
	}
	if finish, special := map[string]llm.Finish{"": "", "length": llm.FinishLength}[want.Finish]; special && reply.Finish != finish || !special && reply.Finish != llm.FinishStop {
		t.Errorf("finish %q, want %q", reply.Finish, want.Finish)
	}
	if usage := want.usage(); reply.Usage != usage {
		t.Errorf("usage %+v, want %+v", reply.Usage, usage)
	}
	if len(m.Calls) != len(want.Calls) {
		t.Fatalf("calls %s, want %v", wiretest.Calls(reply), want.Calls)
	}
	for i, call := range m.Calls {
		var args any
		w := want.Calls[i]
		if json.Unmarshal(call.Args, &args) != nil || !reflect.DeepEqual(args, w.Arguments) ||
			call.Name != w.Name || call.Invalid != "" || call.ID == "" || w.ID != "" && call.ID != w.ID {
			t.Errorf("call %+v, want %+v", call, w)
		}
	}
}

// usage restates the provider's own figures. Each provider has only some of the keys.
func (want recording) usage() llm.Usage {
	sum := func(keys ...string) (total float64) {
		for _, key := range keys {
			value := want.Usage[key]
			if outer, inner, nested := strings.Cut(key, "."); nested {
				details, _ := want.Usage[outer].(map[string]any)
				value = details[inner]
			}
			n, _ := value.(float64)
			total += n
		}
		return total
	}
	u := llm.Usage{
		Input:      int(sum("prompt_tokens", "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "promptTokenCount")),
		Output:     int(sum("output_tokens")),
		CacheRead:  int(sum("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens", "cache_read_input_tokens", "cachedContentTokenCount")),
		CacheWrite: int(sum("prompt_tokens_details.cache_write_tokens", "input_tokens_details.cache_write_tokens", "cache_creation_input_tokens")),
		Reasoning:  int(sum("completion_tokens_details.reasoning_tokens", "output_tokens_details.reasoning_tokens", "thoughtsTokenCount")),
		CostUSD:    sum("cost") + sum("cost_in_usd_ticks")/1e10,
	}
	if total := int(sum("total_tokens", "totalTokenCount")); total > 0 {
		u.Output = total - u.Input
	}
	return u
}
