package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/tool"
)

// Turn is one request and all that follows from it. Briefers may add to
// Request and reviewers to End.
type Turn struct {
	Request journal.Request
	Answer  string // the model's latest words without a call
	End     journal.TurnEnd
	Err     error // the cause of StatusError

	agent        *Agent
	conversation *Conversation
	emit         func(Event)
	parent       *Turn      // the turn that this one serves, which pays for it
	spending     sync.Mutex // several turns may serve this one at once, while it waits
	handedUp     []string   // the untrusted sources that they read; under spending

	after       int64 // the entry before its first
	steps       []tool.Step
	nudges      []string
	told        []string
	callStarted []time.Time // a script's, and then its call's
	begun       bool
	slips       int  // unusable replies in a row
	continuing  bool // the next reply goes on from a cut-off Answer

	summaryFailed bool // so it is not tried again until it must be
	clock         clock
}

type turnKey struct{}

// TurnOf returns the turn that ctx belongs to, or nil. It lets a tool or guard
// see the turn that called it.
func TurnOf(ctx context.Context) *Turn {
	turn, _ := ctx.Value(turnKey{}).(*Turn)
	return turn
}

// Conversation returns the conversation that the turn is part of.
func (t *Turn) Conversation() *Conversation { return t.conversation }

// Steps returns the turn's finished calls, oldest first.
func (t *Turn) Steps() []tool.Step { return t.steps }

// Entries reads what the turn has stored so far.
func (t *Turn) Entries() ([]journal.Entry, error) { return t.conversation.Entries(t.after) }

// Nudged counts the turn's nudges with this reason.
func (t *Turn) Nudged(reason string) (count int) {
	for _, r := range t.nudges {
		if r == reason {
			count++
		}
	}
	return count
}

// Record stores entries together, then shows them.
func (t *Turn) Record(bodies ...journal.Body) error {
	entries, err := t.conversation.record(bodies...)
	for i := range entries {
		if nudge, ok := entries[i].Body.(*journal.Nudge); ok {
			t.nudges = append(t.nudges, nudge.Reason)
		}
		t.emit(Event{Entry: &entries[i]})
	}
	return err
}

// Notify tells the user something, and keeps it in the journal if it can.
func (t *Turn) Notify(text string) {
	if !t.begun || t.Record(&journal.Notice{Text: text}) != nil {
		t.emit(Event{Delta: llm.Delta{Kind: llm.DeltaNotice, Text: text}})
	}
}

// Progress shows the user how work that takes a while is going. It is not stored.
func (t *Turn) Progress(text string) {
	t.emit(Event{Delta: llm.Delta{Kind: llm.DeltaProgress, Text: text}})
}

// RecordCall implements tool.Log.
func (t *Turn) RecordCall(call tool.Call) error {
	t.callStarted = append(t.callStarted, time.Now())
	return t.Record(&journal.Call{Call: call})
}

// RecordResult implements tool.Log.
func (t *Turn) RecordResult(call tool.Call, result tool.Result) error {
	result = t.withHandedUp(result)
	t.steps = append(t.steps, tool.Step{Call: call, Result: result})
	last := len(t.callStarted) - 1
	started := t.callStarted[last]
	if t.callStarted = t.callStarted[:last]; last > 0 {
		defer t.clock.charge(&t.clock.Tool) // the script goes on
	}
	return t.Record(&journal.Result{CallID: call.ID, Tool: call.Name, Result: result, Millis: time.Since(started).Milliseconds()})
}

// NotifyOnce is Notify for what may come up many times in a turn.
func (t *Turn) NotifyOnce(text string) {
	if !slices.Contains(t.told, text) {
		t.told = append(t.told, text)
		t.Notify(text)
	}
}

func (t *Turn) closeUnfinished() error {
	if unfinished := t.conversation.unfinished(); len(unfinished) > 0 {
		return t.Record(unfinished...)
	}
	return nil
}

func (t *Turn) begin(ctx context.Context) error {
	if err := t.closeUnfinished(); err != nil {
		return err
	}
	t.clock.charge(&t.clock.Recall)
	t.after = t.conversation.seq
	var bodies []journal.Body
	if t.conversation.prefix == nil {
		prefix, err := t.agent.Prefix(ctx)
		if err != nil {
			return err
		}
		bodies = append(bodies, prefix)
	}
	for _, briefer := range t.agent.Briefers {
		t.clock.chargeBriefer(briefer)
		brief, err := briefer.Brief(ctx, t)
		if err != nil {
			return err
		}
		t.Request.Context = strings.TrimSpace(t.Request.Context + "\n" + brief)
	}
	t.clock.charge(nil)
	err := t.Record(append(bodies, &t.Request)...)
	t.begun = err == nil
	return err
}

// Prefix builds the fixed part of a new conversation's requests.
func (a *Agent) Prefix(ctx context.Context) (*journal.Prefix, error) {
	system, err := a.System(ctx)
	return &journal.Prefix{System: system, Tools: a.Door.Tools.Specs()}, err
}

// conclude gives the turn its status and records its end.
func (t *Turn) conclude(ctx context.Context, err error) {
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	switch h, halted := errors.AsType[*halt](err); {
	case halted:
		diagnostic := h.Diagnostic
		diagnostic.Attempts = cmp.Or(diagnostic.Attempts, t.End.Steps)
		t.End.Status, t.End.Diagnostic = journal.StatusHalted, &diagnostic
	case err != nil && ctx.Err() != nil:
		t.End.Status = journal.StatusCancelled
	case err != nil:
		t.fail(err)
	case t.End.Status == "":
		t.End.Status = journal.StatusDone
	}
	if !t.begun {
		return
	}
	t.clock.charge(&t.clock.Guard)
	for _, finisher := range t.agent.Finishers {
		if err := finisher.Finish(context.WithoutCancel(ctx), t); err != nil && t.Err == nil {
			t.fail(err)
		}
	}
	t.clock.charge(nil)
	t.End.Times = t.clock.Times
	// If the store failed with calls open, the next turn closes them.
	if len(t.conversation.open)+len(t.conversation.inner) > 0 {
		return
	}
	if err := t.Record(&t.End); err != nil && t.Err == nil {
		t.fail(err)
	}
}

func (t *Turn) fail(err error) {
	t.Err, t.End.Status, t.End.Error = err, journal.StatusError, err.Error()
}

func (t *Turn) spend(usage llm.Usage) {
	for ; t != nil; t = t.parent {
		t.spending.Lock()
		t.End.Usage.Add(usage)
		t.spending.Unlock()
	}
}
