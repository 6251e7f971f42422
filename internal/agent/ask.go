package agent

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
)

// maxSlips is how many broken calls or cut-off answers in a row get another try.
const maxSlips = 3

// ask takes one step: it gets the model's next reply and records it. It mends,
// once each, the failures that only a change to the history can mend.
func (t *Turn) ask(ctx context.Context) (llm.Reply, error) {
	if err := t.makeRoom(ctx); err != nil {
		return llm.Reply{}, err
	}
	t.End.Steps++
	mended := map[llm.ErrorKind]bool{}
	for {
		reply, err := t.stream(ctx)
		failure, ok := errors.AsType[*llm.Error](err)
		if !ok || mended[failure.Kind] {
			return reply, err
		}
		mended[failure.Kind] = true
		switch failure.Kind {
		case llm.ErrOverflow:
			err = t.overflowed(ctx, failure)
		case llm.ErrStaleNative:
			err = t.Record(&journal.Compaction{Reason: "the provider rejected earlier reasoning"})
		case llm.ErrBadToolCall:
			err = t.Record(&journal.Nudge{Reason: "malformed", Text: "The provider rejected your last tool call: " + failure.Message + "\nSend it again, corrected."})
		}
		if err != nil {
			return reply, err
		}
		t.emit(Event{Delta: llm.Delta{Kind: llm.DeltaRestart}})
	}
}

func (t *Turn) stream(ctx context.Context) (llm.Reply, error) {
	started := time.Now()
	reply, err := t.agent.Model.Stream(ctx, t.conversation.Request(), func(delta llm.Delta) {
		if delta.Kind == llm.DeltaNotice {
			t.Notify(delta.Text)
		} else {
			t.emit(Event{Delta: delta})
		}
	})
	t.spend(reply.Usage)
	entry := &journal.Reply{Model: reply.Model, Usage: reply.Usage, Millis: time.Since(started).Milliseconds()}
	switch {
	case err == nil:
		entry.Message, entry.Finish = *reply.Message, reply.Finish
		return reply, t.Record(entry)
	case ctx.Err() != nil && reply.Message != nil && reply.Message.Text != "":
		// The user has read this much, and may refer to it.
		entry.Message = llm.Message{Role: llm.RoleAssistant, Text: reply.Message.Text}
		return reply, errors.Join(err, t.Record(entry))
	}
	return reply, err
}

// takeAnswer deals with a reply that has no calls. It returns a nudge if the
// reply is no answer yet, and an error if nudging has not helped.
func (t *Turn) takeAnswer(reply llm.Reply) (*journal.Nudge, error) {
	said := reply.Message.Text
	if t.continuing {
		t.Answer += said
	} else {
		t.Answer = said
	}
	t.continuing = false

	var nudge *journal.Nudge
	var problem string
	tries := maxSlips
	switch {
	case reply.Finish == llm.FinishFiltered:
		tries, problem = 0, "refused the request, or its provider blocked the reply"
	case reply.Finish == llm.FinishMalformed:
		problem = "keeps sending tool calls that are not valid"
		nudge = &journal.Nudge{Reason: "malformed", Text: "Your tool call was malformed and did not run. Send it again with valid JSON, in smaller pieces if it was long."}
	case strings.TrimSpace(said) == "":
		tries, problem = 1, "sent an empty reply, also when asked again"
		nudge = &journal.Nudge{Reason: "empty", Text: "Your reply was empty. Go on with the task, or give your answer."}
	case reply.Finish == llm.FinishLength:
		t.continuing, problem = true, "keeps running into its output limit (model.max_output_tokens)"
		nudge = &journal.Nudge{Reason: "cut_off", Text: "Your reply was cut off. Go on from exactly where it stopped, and be brief."}
	default:
		t.slips = 0
		return nil, nil
	}
	if t.slips++; t.slips > tries {
		return nil, &llm.Error{Kind: llm.ErrRequest, Message: reply.Model + " " + problem, Advice: "Reword the request, or choose another model with `assay model`."}
	}
	return nudge, nil
}
