// Package scripted is a stand-in for a model, for the demo and for tests. It
// exercises the mechanism around a model and says nothing about any real one.
package scripted

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/llm"
)

// Step is one scripted reply. It may look at the request, and fail like a provider.
type Step func(llm.Request) (llm.Reply, error)

// Model plays its steps in order, and fails when they run out.
type Model struct {
	Window int

	mu       sync.Mutex
	next     func() Step
	requests []llm.Request
}

// New returns a model that plays steps once.
func New(steps ...Step) *Model {
	return &Model{next: func() Step {
		if len(steps) == 0 {
			return Fail(&llm.Error{Kind: llm.ErrRequest, Message: "the script has no more replies"})
		}
		step := steps[0]
		steps = steps[1:]
		return step
	}}
}

// Always returns a model that answers every request with step.
func Always(step Step) *Model {
	return &Model{next: func() Step { return step }}
}

// Say is a reply without calls.
func Say(text string) Step { return Reply(llm.Message{Text: text}, llm.FinishStop) }

// Call is a reply that calls one tool. args is a JSON object.
func Call(name, args string) Step {
	return Reply(llm.Message{Calls: []llm.Call{{Name: name, Args: json.RawMessage(args)}}}, llm.FinishStop)
}

// Reply is any reply. Calls without an id are given one.
func Reply(message llm.Message, finish llm.Finish) Step {
	return func(llm.Request) (llm.Reply, error) { return llm.Reply{Message: &message, Finish: finish}, nil }
}

// Fail is a failed request.
func Fail(err error) Step {
	return func(llm.Request) (llm.Reply, error) { return llm.Reply{}, err }
}

// Info implements llm.Model.
func (m *Model) Info(context.Context) llm.Info {
	return llm.Info{Provider: "scripted", Name: "script", ContextWindow: m.Window}
}

// Requests returns what the model has been sent.
func (m *Model) Requests() []llm.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Stream implements llm.Model.
func (m *Model) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	if err := ctx.Err(); err != nil {
		return llm.Reply{}, err
	}
	m.mu.Lock()
	m.requests = append(m.requests, request)
	step, number := m.next(), len(m.requests)
	m.mu.Unlock()

	reply, err := step(request)
	reply.Model = "scripted/script"
	if reply.Message == nil {
		return reply, err
	}
	message := *reply.Message
	message.Role, message.Calls = llm.RoleAssistant, slices.Clone(message.Calls)
	for i := range message.Calls {
		if message.Calls[i].ID == "" {
			message.Calls[i].ID = fmt.Sprintf("call_%d_%d", number, i)
		}
	}
	for word := range strings.SplitAfterSeq(message.Text, " ") {
		if word != "" {
			emit(llm.Delta{Kind: llm.DeltaText, Text: word})
		}
	}
	reply.Message = &message
	return reply, err
}
