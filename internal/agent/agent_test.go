package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/scripted"
	"github.com/assay-agent/assay/internal/tool"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type printArgs struct {
	Bytes int `json:"bytes,omitempty"`
}

// rig is an agent with one tool, print, on a real journal.
type rig struct {
	agent.Agent
	store        *journal.Store
	conversation *agent.Conversation
	runs         int
	onRun        func()
}

func newRig(t testing.TB, model llm.Model) *rig {
	t.Helper()
	store, err := journal.Open(filepath.Join(t.TempDir(), "assay.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	r := &rig{store: store, conversation: agent.Open(store, journal.NewConversation(journal.PurposeChat, "", "/")), onRun: func() {}}
	printTool := tool.New(tool.Def[printArgs]{Name: "print", Run: func(_ context.Context, args printArgs) tool.Result {
		r.runs++
		r.onRun()
		return tool.OK("printed " + strings.Repeat("x", args.Bytes))
	}})
	r.Agent = agent.Agent{
		Model:  model,
		Door:   &tool.Door{Tools: tool.NewSet([]*tool.Tool{printTool}, nil)},
		System: func(context.Context) (string, error) { return "system", nil },
	}
	return r
}

func (r *rig) send(ctx context.Context, text string) *agent.Turn {
	return r.Run(ctx, r.conversation, journal.Request{Text: text}, func(agent.Event) {})
}

func (r *rig) restart() { r.conversation = agent.Open(r.store, r.conversation.Conversation) }

func printCalls(count, bytes int) scripted.Step {
	var message llm.Message
	for range count {
		message.Calls = append(message.Calls, llm.Call{Name: "print", Args: json.RawMessage(fmt.Sprintf(`{"bytes":%d}`, bytes))})
	}
	return scripted.Reply(message, llm.FinishStop)
}

func lastRequest(model *scripted.Model) llm.Request {
	requests := model.Requests()
	return requests[len(requests)-1]
}

func lastText(model *scripted.Model) string {
	messages := lastRequest(model).Messages
	return messages[len(messages)-1].Text
}

// pairingError holds a request to the rule that every provider has.
func pairingError(request llm.Request) error {
	var waiting []llm.Call
	for i, message := range request.Messages {
		switch {
		case i == 0 && message.Role != llm.RoleUser:
			return errors.New("the first message is not the user's")
		case i > 0 && message.Role == llm.RoleUser && request.Messages[i-1].Role != llm.RoleAssistant:
			return fmt.Errorf("message %d does not follow the model's", i)
		case message.Role == llm.RoleTool && (len(waiting) == 0 || waiting[0].ID != message.CallID || waiting[0].Name != message.CallName):
			return fmt.Errorf("message %d answers no call", i)
		case message.Role == llm.RoleTool:
			waiting = waiting[1:]
		case len(waiting) > 0:
			return fmt.Errorf("message %d comes before a result", i)
		case message.Role == llm.RoleAssistant && message.Text == "" && len(message.Calls) == 0:
			return fmt.Errorf("message %d is empty", i)
		default:
			waiting = message.Calls
		}
	}
	if len(waiting) > 0 {
		return errors.New("the last call has no result")
	}
	return nil
}

func TestUnusableReplies(t *testing.T) {
	cutOff := func(text string) scripted.Step { return scripted.Reply(llm.Message{Text: text}, llm.FinishLength) }
	malformed := scripted.Reply(llm.Message{}, llm.FinishMalformed)
	invalid := scripted.Reply(llm.Message{Calls: []llm.Call{{Name: "print", Args: json.RawMessage("{}"), Invalid: "the arguments were cut off"}}}, llm.FinishStop)
	cases := map[string]struct {
		script         []scripted.Step
		answer, failed string
		told           string
	}{
		"empty once":      {script: []scripted.Step{scripted.Say(" "), scripted.Say("hi")}, answer: "hi", told: "was empty"},
		"empty twice":     {script: []scripted.Step{scripted.Say(""), scripted.Say(""), scripted.Say("hi")}, failed: "empty reply"},
		"cut off":         {script: []scripted.Step{cutOff("one t"), scripted.Say("wo")}, answer: "one two", told: "cut off"},
		"always cut off":  {script: []scripted.Step{cutOff("a"), cutOff("b"), cutOff("c"), cutOff("d")}, answer: "abcd", failed: "output limit"},
		"malformed call":  {script: []scripted.Step{malformed, scripted.Say("hi")}, answer: "hi", told: "malformed"},
		"invalid call":    {script: []scripted.Step{invalid, scripted.Say("hi")}, answer: "hi", told: "smaller pieces"},
		"filtered":        {script: []scripted.Step{scripted.Reply(llm.Message{}, llm.FinishFiltered)}, failed: "blocked"},
		"rejected call":   {script: []scripted.Step{scripted.Fail(&llm.Error{Kind: llm.ErrBadToolCall, Message: "missing name"}), scripted.Say("hi")}, answer: "hi", told: "missing name"},
		"nothing to drop": {script: []scripted.Step{scripted.Fail(&llm.Error{Kind: llm.ErrOverflow, Message: "too long"})}, failed: "larger window"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			model := scripted.New(c.script...)
			r := newRig(t, model)
			turn := r.send(t.Context(), "go")
			if turn.Answer != c.answer || (turn.Err != nil) != (c.failed != "") || !strings.Contains(turn.End.Error, c.failed) {
				t.Errorf("answer %q, error %v", turn.Answer, turn.Err)
			}
			if !strings.Contains(lastText(model), c.told) || r.runs > 0 {
				t.Errorf("the model was last told %q, and the tool ran %d times", lastText(model), r.runs)
			}
			if err := pairingError(lastRequest(model)); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestCancelAnswersEveryCall(t *testing.T) {
	model := scripted.New(printCalls(3, 0), scripted.Say("hi"))
	r := newRig(t, model)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.onRun = cancel
	turn := r.send(ctx, "go")
	if turn.End.Status != journal.StatusCancelled || r.runs != 1 || turn.Steps()[2].Result.Status != tool.StatusCancelled {
		t.Fatalf("status %s after %d runs: %+v", turn.End.Status, r.runs, turn.Steps())
	}
	r.send(t.Context(), "again")
	if err := pairingError(lastRequest(model)); err != nil {
		t.Error(err)
	}
}

func TestCallIsStoredBeforeItRuns(t *testing.T) {
	r := newRig(t, scripted.New(printCalls(1, 0), scripted.Say("hi")))
	var lastKind string
	r.onRun = func() {
		entries, _ := r.store.Entries(r.conversation.ID, 0)
		lastKind = entries[len(entries)-1].Body.Kind()
	}
	if r.send(t.Context(), "go"); lastKind != "call" {
		t.Errorf("while the tool ran, the last entry was %q", lastKind)
	}
}

func TestRejectedReasoningIsDroppedForGood(t *testing.T) {
	signed := scripted.Reply(llm.Message{Text: "hi", Native: &llm.Native{Wire: "anthropic", Data: json.RawMessage(`["<sig>"]`)}}, llm.FinishStop)
	model := scripted.New(signed, scripted.Fail(&llm.Error{Kind: llm.ErrStaleNative}), scripted.Say("b"), scripted.Say("c"))
	r := newRig(t, model)
	for range 3 {
		if turn := r.send(t.Context(), "go"); turn.Err != nil {
			t.Fatal(turn.Err)
		}
		r.restart()
	}
	requests := model.Requests()
	if native := requests[1].Messages[1].Native; native == nil || string(native.Data) != `["<sig>"]` {
		t.Errorf("after a restart the reasoning was sent as %+v", native)
	}
	if requests[2].Messages[1].Native != nil || requests[3].Messages[1].Native != nil {
		t.Error("rejected reasoning was sent again")
	}
}

func TestServingTurnIsPaidForByItsParent(t *testing.T) {
	costly := func(llm.Request) (llm.Reply, error) {
		return llm.Reply{Message: &llm.Message{Text: "hi"}, Usage: llm.Usage{CostUSD: 2}}, nil
	}
	child := newRig(t, scripted.Always(costly))
	parent := newRig(t, scripted.Always(scripted.Call("consult", "{}")))
	parent.Limits.USD = 3
	parent.Door.Tools = tool.NewSet([]*tool.Tool{tool.New(tool.Def[struct{}]{Name: "consult", Run: func(ctx context.Context, _ struct{}) tool.Result {
		return tool.OK(child.send(ctx, "think").Answer)
	}})}, nil)
	if turn := parent.send(t.Context(), "go"); turn.End.Status != journal.StatusHalted || turn.End.Usage.CostUSD != 4 {
		t.Errorf("%+v", turn.End)
	}
}
