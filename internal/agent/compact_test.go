package agent_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/scripted"
)

func requestBytes(request llm.Request) (size int) {
	for _, message := range request.Messages {
		size += len(message.Text) + 40*(1+len(message.Calls))
	}
	return size
}

func TestRandomConversationsFitTheWindow(t *testing.T) {
	const window = 8192
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 7))
		var task string
		model := scripted.Always(func(request llm.Request) (llm.Reply, error) {
			if err := pairingError(request); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			if size := requestBytes(request); size > window*3 {
				t.Fatalf("seed %d: a request of %d bytes", seed, size)
			}
			if !slices.ContainsFunc(request.Messages, func(m *llm.Message) bool { return strings.Contains(m.Text, task) }) {
				t.Fatalf("seed %d: the request is gone", seed)
			}
			if random.IntN(8) == 0 {
				return scripted.Say(strings.Repeat("word ", 1+random.IntN(1500)))(request)
			}
			return printCalls(1+random.IntN(3)*random.IntN(8), random.IntN(40_000))(request)
		})
		model.Window = window
		r := newRig(t, model)
		r.Summarizer = scripted.Always(scripted.Say(strings.Repeat("summary ", 2000)))
		if seed%2 == 0 {
			r.Summarizer = scripted.New() // always fails
		}
		for i := range 12 {
			task = fmt.Sprintf("task %d %s", i, strings.Repeat("detail ", random.IntN(800)))
			if turn := r.send(t.Context(), task); turn.Err != nil {
				t.Fatalf("seed %d: %v", seed, turn.Err)
			}
		}
		before := r.conversation.Request()
		r.restart()
		if err := r.conversation.Refresh(); err != nil || !reflect.DeepEqual(before, r.conversation.Request()) {
			t.Errorf("seed %d: a restart changed the history (%v)", seed, err)
		}
	}
}

func TestOverflowCompactsAndRetriesOnce(t *testing.T) {
	overflow := scripted.Fail(&llm.Error{Kind: llm.ErrOverflow, Message: "prompt is too long"})
	model := scripted.New(printCalls(1, 20_000), printCalls(1, 10), overflow, overflow)
	turn := newRig(t, model).send(t.Context(), "go")
	requests := model.Requests()
	if len(requests) != 4 || llm.KindOf(turn.Err) != llm.ErrOverflow {
		t.Fatalf("%d requests, error %v", len(requests), turn.Err)
	}
	if masked := requests[3].Messages[2].Text; len(masked) > 300 || !strings.Contains(masked, `session_search {"message_id": 5}`) {
		t.Errorf("the old output became %q", masked)
	}
}

func TestRequestLargerThanTheWindowIsNotSent(t *testing.T) {
	model := scripted.Always(scripted.Say("hi"))
	model.Window = 8192
	r := newRig(t, model)
	if turn := r.send(t.Context(), strings.Repeat("word ", 20_000)); turn.Err == nil || len(model.Requests()) > 0 {
		t.Fatalf("error %v after %d requests", turn.Err, len(model.Requests()))
	}
	if turn := r.send(t.Context(), "something shorter"); turn.Err != nil || agent.EstimateTokens(requestBytes(lastRequest(model))) > 8192 {
		t.Errorf("the conversation did not recover: %v", turn.Err)
	}
}
