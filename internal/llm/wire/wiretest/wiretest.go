// Package wiretest runs a wire format against canned answers, in memory, so
// that tests can use fake time.
package wiretest

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/wire"
)

// Idle is how long a Rig's client waits for a silent server.
const Idle = 10 * time.Minute

// Answer is what the server does with one request.
type Answer struct {
	Status  int // 200 unless set
	Header  http.Header
	Body    string
	Trickle bool  // send a byte at a time
	Hang    bool  // go silent after the body, without closing
	Err     error // fail to connect
}

// Stream returns an answer with the given events.
func Stream(events ...string) Answer {
	var body strings.Builder
	for _, event := range events {
		body.WriteString("data: " + event + "\n\n")
	}
	return Answer{Body: body.String()}
}

// Rig is a client and a server that gives answers in order, repeating the last.
type Rig struct {
	Answers []Answer
	Sent    []string // the request bodies
	Deltas  []llm.Delta

	client *wire.Client
}

// New returns a rig for a model that is "test/m" unless opts says otherwise.
func New(format wire.Format, opts wire.Options, answers ...Answer) *Rig {
	opts.Provider, opts.Model = cmp.Or(opts.Provider, "test"), cmp.Or(opts.Model, "m")
	r := &Rig{Answers: answers}
	base := &url.URL{Scheme: "http", Host: "model.test", Path: "/v1"}
	r.client = wire.NewClient(wire.Server{Format: format, BaseURL: base, Transport: r}, opts, Idle)
	return r
}

// RoundTrip implements http.RoundTripper.
func (r *Rig) RoundTrip(req *http.Request) (*http.Response, error) {
	sent, err := io.ReadAll(req.Body)
	answer := r.Answers[0]
	if r.Sent = append(r.Sent, string(sent)); len(r.Answers) > 1 {
		r.Answers = r.Answers[1:]
	}
	if err = cmp.Or(err, answer.Err); err != nil {
		return nil, err
	}
	var body io.Reader = strings.NewReader(answer.Body)
	if answer.Trickle {
		body = iotest.OneByteReader(body)
	}
	if answer.Hang {
		silence, end := io.Pipe()
		context.AfterFunc(req.Context(), func() { end.CloseWithError(context.Canceled) })
		body = io.MultiReader(body, silence)
	}
	return &http.Response{StatusCode: cmp.Or(answer.Status, http.StatusOK), Header: answer.Header, Body: io.NopCloser(body), Request: req}, nil
}

// Try sends req.
func (r *Rig) Try(ctx context.Context, req llm.Request) (llm.Reply, error) {
	return r.client.Stream(ctx, req, func(d llm.Delta) { r.Deltas = append(r.Deltas, d) })
}

// Ask sends messages, and fails the test if that fails.
func (r *Rig) Ask(t *testing.T, messages ...*llm.Message) llm.Reply {
	t.Helper()
	return r.Do(t, llm.Request{Messages: messages})
}

// Do sends req, and fails the test if that fails.
func (r *Rig) Do(t *testing.T, req llm.Request) llm.Reply {
	t.Helper()
	reply, err := r.Try(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// Shown joins the deltas of one kind, as a reader would be left seeing them.
func (r *Rig) Shown(kind llm.DeltaKind) string {
	var shown strings.Builder
	for _, d := range r.Deltas {
		if d.Kind == llm.DeltaRestart && kind != llm.DeltaNotice {
			shown.Reset()
		} else if d.Kind == kind {
			shown.WriteString(d.Text)
		}
	}
	return shown.String()
}

// Want checks that the last request is JSON and has each piece. A piece that
// starts with "!" must be absent.
func (r *Rig) Want(t *testing.T, pieces ...string) {
	t.Helper()
	sent := r.Sent[len(r.Sent)-1]
	if !json.Valid([]byte(sent)) {
		t.Fatalf("the request is not JSON: %s", sent)
	}
	for _, piece := range pieces {
		if text, absent := strings.CutPrefix(piece, "!"); strings.Contains(sent, text) == absent {
			t.Errorf("want %s\nsent %s", piece, sent)
		}
	}
}

// User returns a user message.
func User(text string) *llm.Message { return &llm.Message{Role: llm.RoleUser, Text: text} }

// Result returns the answer to a call.
func Result(call llm.Call, text string) *llm.Message {
	return &llm.Message{Role: llm.RoleTool, CallID: call.ID, CallName: call.Name, Text: text}
}

// Calls writes a reply's calls as name{args}, with "!" after an invalid one.
func Calls(reply llm.Reply) string {
	var calls []string
	for _, call := range reply.Message.Calls {
		written := call.Name + string(call.Args)
		if call.Invalid != "" {
			written += "!"
		}
		calls = append(calls, written)
	}
	return strings.Join(calls, " ")
}
