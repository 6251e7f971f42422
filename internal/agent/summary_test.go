package agent_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/scripted"
	"github.com/assay-agent/assay/internal/tool"
)

func allText(requests ...llm.Request) string {
	var b strings.Builder
	for _, request := range requests {
		for _, message := range request.Messages {
			b.WriteString(message.Text + "\n")
		}
	}
	return b.String()
}

func (r *rig) compress(ctx context.Context) error {
	_, err := r.Compress(ctx, r.conversation, "", func(agent.Event) {})
	return err
}

func TestFailedSummariesDiscardNothing(t *testing.T) {
	model := scripted.Always(scripted.Say("ok"))
	model.Window = 8192
	r := newRig(t, model)
	r.Summarizer = scripted.Always(scripted.Say("the first summary"))
	r.send(t.Context(), "begin")
	if err := r.compress(t.Context()); err != nil {
		t.Fatal(err)
	}

	failing := scripted.New()
	r.Summarizer = failing
	const turns = 120
	keptAfterFailure := false
	for i := range turns {
		if turn := r.send(t.Context(), fmt.Sprintf("%s fact-%d.", strings.Repeat("word ", 80), i)); turn.Err != nil {
			t.Fatal(turn.Err)
		}
		sent := allText(lastRequest(model))
		if !strings.Contains(sent, "the first summary") {
			t.Fatalf("turn %d lost the earlier summary", i)
		}
		keptAfterFailure = keptAfterFailure || len(failing.Requests()) > 0 && strings.Contains(sent, "fact-0.")
	}
	if !keptAfterFailure {
		t.Error("messages were dropped while they still fitted")
	}
	before := allText(r.conversation.Request())
	if err := r.compress(t.Context()); err == nil || allText(r.conversation.Request()) != before {
		t.Errorf("a failed summary by hand changed the history, or gave no error (%v)", err)
	}

	mended := scripted.Always(scripted.Say("the second summary"))
	mended.Window, r.Summarizer = 4096, mended
	r.restart()
	if err := r.compress(t.Context()); err != nil {
		t.Fatal(err)
	}
	seen := allText(mended.Requests()...)
	for i := range turns {
		if !strings.Contains(seen, fmt.Sprintf("fact-%d.", i)) {
			t.Fatalf("the next summary never saw turn %d", i)
		}
	}
	for i, request := range mended.Requests() {
		if carried := map[bool]string{true: "the first summary", false: "the second summary"}[i == 0]; requestBytes(request) > 3*4096 || !strings.Contains(allText(request), carried) {
			t.Errorf("piece %d has %d bytes, or lacks %q", i, requestBytes(request), carried)
		}
	}
}

func TestACutOffSummaryIsAFailure(t *testing.T) {
	r := newRig(t, scripted.Always(scripted.Say("ok")))
	r.Summarizer = scripted.Always(scripted.Reply(llm.Message{Text: "Goal: to"}, llm.FinishLength))
	r.send(t.Context(), "begin")
	if err := r.compress(t.Context()); err == nil || !strings.Contains(allText(r.conversation.Request()), "begin") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAnUnfinishedRequestOutlivesASummary(t *testing.T) {
	for status, step := range map[journal.Status]scripted.Step{journal.StatusDone: scripted.Say("ok"), journal.StatusHalted: printCalls(1, 10)} {
		model, summarizer := scripted.New(step, scripted.Say("ok")), scripted.Always(scripted.Say("notes"))
		r := newRig(t, model)
		r.Summarizer, r.Limits.Steps = summarizer, 1
		if err := r.compress(t.Context()); !errors.Is(err, agent.ErrNothingToCompress) {
			t.Errorf("a new conversation gave %v", err)
		}
		r.send(t.Context(), "drop the table")
		if err := errors.Join(r.compress(t.Context()), r.conversation.Refresh()); err != nil {
			t.Fatal(err)
		}
		if err := r.compress(t.Context()); !errors.Is(err, agent.ErrNothingToCompress) {
			t.Errorf("%s: compressing twice gave %v", status, err)
		}
		r.restart()
		r.send(t.Context(), "next")
		done := status == journal.StatusDone
		if sent := allText(lastRequest(model)); strings.Contains(sent, "drop the table") == done || pairingError(lastRequest(model)) != nil {
			t.Errorf("%s: sent %q", status, sent)
		}
		if told := allText(summarizer.Requests()...); strings.Contains(told, "was answered") != done {
			t.Errorf("%s: the summariser was told %q", status, told)
		}
	}
}

// slow takes a time of its own in each layer.
type slow struct{ inner func(context.Context) }

func (slow) Brief(context.Context, *agent.Turn) (string, error) {
	time.Sleep(time.Millisecond)
	return "", nil
}

type slowGuard struct{ slow }

func (g slowGuard) Check(ctx context.Context, _ tool.Call) (tool.Decision, error) {
	time.Sleep(10 * time.Millisecond)
	g.inner(ctx)
	return tool.Decision{Verdict: tool.Ask}, nil
}

func (slowGuard) Approve(context.Context, tool.Call, []tool.Decision) error {
	time.Sleep(time.Hour)
	return nil
}

func TestTimeIsChargedToOneLayer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		asked := newRig(t, scripted.Always(func(request llm.Request) (llm.Reply, error) {
			time.Sleep(time.Minute)
			return scripted.Say("fine")(request)
		}))
		guard := slowGuard{slow{func(ctx context.Context) { asked.send(ctx, "may it?") }}}
		r := newRig(t, scripted.New(printCalls(2, 1), scripted.Say("ok")))
		r.Briefers, r.Door.Guards, r.Door.Approver = []agent.Briefer{slow{}, guard}, []tool.Guard{guard}, guard
		r.onRun = func() { time.Sleep(100 * time.Millisecond) }
		if got, want := r.send(t.Context(), "go").End.Times, (journal.Times{Tool: 200_000, Guard: 21_000, Recall: 1000}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}
