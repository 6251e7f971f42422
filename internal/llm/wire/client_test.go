package wire_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/chat"
	"github.com/assay-agent/assay/internal/llm/responses"
	"github.com/assay-agent/assay/internal/llm/wire"
	"github.com/assay-agent/assay/internal/llm/wire/wiretest"
)

func rejection(status int, message string) wiretest.Answer {
	return wiretest.Answer{Status: status, Body: `{"error":{"message":` + string(wire.JSON(message)) + `}}`}
}

func TestFailures(t *testing.T) {
	for _, tc := range []struct {
		status int
		body   string
		kind   llm.ErrorKind
		window int
	}{
		{400, `{"error":{"message":"Too big.","code":"context_length_exceeded"}}`, llm.ErrOverflow, 0},
		{400, `{"type":"error","error":{"message":"prompt is too long: 210000 tokens > 200000 maximum"}}`, llm.ErrOverflow, 200000},
		{413, `{"error":{"type":"request_too_large","message":"Too big."}}`, llm.ErrOverflow, 0},
		{400, `[{"error":{"message":"The input token count (9000) exceeds the maximum number of tokens allowed (8192)."}}]`, llm.ErrOverflow, 8192},
		{400, `{"object":"error","message":"This model's maximum context length is 4096 tokens."}`, llm.ErrOverflow, 4096},
		{500, `{"error":{"message":"No room.","type":"exceed_context_size_error","n_ctx":2048}}`, llm.ErrOverflow, 2048},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"message\":\"prompt is too long\"}"}}}`, llm.ErrOverflow, 0},
		{429, `{"error":{"message":"No credit.","type":"insufficient_quota"}}`, llm.ErrQuota, 0},
		{402, `{"error":{"message":"Pay."}}`, llm.ErrQuota, 0},
		{400, `{"error":{"message":"Your credit balance is too low."}}`, llm.ErrQuota, 0},
		{401, `Unauthorized`, llm.ErrAuth, 0},
		{403, `{"detail":"Forbidden"}`, llm.ErrAuth, 0},
		{400, `{"error":{"message":"API key not valid."}}`, llm.ErrAuth, 0},
		{400, "{\"error\":{\"message\":\"messages.1.content.0: Invalid `signature` in `thinking` block\"}}", llm.ErrStaleNative, 0},
		{400, `{"error":{"message":"Corrupted thought signature."}}`, llm.ErrStaleNative, 0},
		{400, `{"error":{"message":"Not verified.","code":"invalid_encrypted_content"}}`, llm.ErrStaleNative, 0},
		{500, `{"error":"error parsing tool call: raw='x'"}`, llm.ErrBadToolCall, 0},
		{408, ``, llm.ErrTransient, 0},
		{429, `{"error":{"message":"input token count exceeds the maximum per minute"}}`, llm.ErrTransient, 0},
		{502, `<html>Bad gateway</html>`, llm.ErrTransient, 0},
		{529, `{"error":{"type":"overloaded_error"}}`, llm.ErrTransient, 0},
		{500, `{"error":{"message":"tools param requires --jinja flag"}}`, llm.ErrRequest, 0},
		{404, `{"error":"model not found"}`, llm.ErrRequest, 0},
	} {
		got := wire.Failure(tc.status, []byte(tc.body))
		if got.Kind != tc.kind || got.Window != tc.window || got.Message == "" || strings.Contains(got.Message, "<html>") {
			t.Errorf("%d %s: got %+v", tc.status, tc.body, *got)
		}
	}
}

func TestRetries(t *testing.T) {
	ok := said("hi", 1)
	after := func(status int, value string) wiretest.Answer {
		return wiretest.Answer{Status: status, Header: http.Header{"Retry-After": {value}}}
	}
	refused := wiretest.Answer{Err: &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}}
	const s = time.Second
	for _, tc := range []struct {
		name     string
		answers  []wiretest.Answer
		kind     llm.ErrorKind
		requests int
		min, max time.Duration // of fake time
		notice   string
	}{
		{"passing", []wiretest.Answer{{Status: 529}, ok}, "", 2, s / 4, s, ""},
		{"persistent", []wiretest.Answer{{Status: 500}}, llm.ErrTransient, 5, 6 * s, 12 * s, "Trying again"},
		{"seconds", []wiretest.Answer{after(429, "30"), ok}, "", 2, 30 * s, 30 * s, "Trying again in 30s"},
		{"date", []wiretest.Answer{after(503, "Sat, 01 Jan 2000 00:01:00 GMT"), ok}, "", 2, 60 * s, 60 * s, "in 1m0s"},
		{"in the body", []wiretest.Answer{{Status: 429, Body: `{"error":{"details":[{"retryDelay":"7s"}]}}`}, ok}, "", 2, 7 * s, 7 * s, "in 7s"},
		{"too long a wait", []wiretest.Answer{after(429, "3600")}, llm.ErrTransient, 1, 0, 0, ""},
		{"credit in flight", []wiretest.Answer{after(402, "3"), ok}, "", 2, 3 * s, 3 * s, "in 3s"},
		{"out of money", []wiretest.Answer{{Status: 402}}, llm.ErrQuota, 1, 0, 0, ""},
		{"wrong key", []wiretest.Answer{{Status: 401}}, llm.ErrAuth, 1, 0, 0, ""},
		{"unreachable", []wiretest.Answer{refused}, llm.ErrUnreachable, 2, 0, s, ""},
		{"restarting", []wiretest.Answer{{}, refused, refused, ok}, "", 4, s, 6 * s, ""},
		{"reset", []wiretest.Answer{{Err: syscall.ECONNRESET}, ok}, "", 2, 0, s, ""},
		{"silent", []wiretest.Answer{{Hang: true}}, llm.ErrTransient, 2, 2 * wiretest.Idle, 2*wiretest.Idle + s, ""},
		{"open after the end", []wiretest.Answer{{Body: ok.Body + "data: [DONE]\n\n", Hang: true}}, "", 1, 0, s, ""},
		{"open after the finish", []wiretest.Answer{{Body: ok.Body, Hang: true}}, "", 1, 0, 10 * s, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				rig, start := wiretest.New(chat.Format{}, wire.Options{}, tc.answers...), time.Now()
				_, err := rig.Try(t.Context(), llm.Request{})
				took, notices := time.Since(start), rig.Shown(llm.DeltaNotice)
				if llm.KindOf(err) != tc.kind || len(rig.Sent) != tc.requests || took < tc.min || took > tc.max || !strings.Contains(notices, tc.notice) {
					t.Errorf("%d requests in %s, notices %q, error %v", len(rig.Sent), took, notices, err)
				}
				if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Advice == "" {
					t.Errorf("no advice with %v", err)
				}
			})
		})
	}
}

func TestCancelling(t *testing.T) {
	for text, answer := range map[string]wiretest.Answer{
		"":   {Status: 429, Header: http.Header{"Retry-After": {"60"}}},
		"so": {Body: wiretest.Stream(`{"choices":[{"delta":{"content":"so"}}]}`).Body, Hang: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			start := time.Now()
			reply, err := wiretest.New(chat.Format{}, wire.Options{}, answer).Try(ctx, llm.Request{})
			if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Second || reply.Message.Text != text {
				t.Errorf("got %q, %v after %s", reply.Message.Text, err, time.Since(start))
			}
		})
	}
}

func TestAdapting(t *testing.T) {
	req := llm.Request{CacheKey: "K", Messages: []*llm.Message{
		{Role: llm.RoleUser, Text: "see", Images: []llm.Image{{MediaType: "image/png"}}}, {Role: llm.RoleAssistant, Text: "ok"}, wiretest.User("more"),
	}}
	for _, tc := range []struct {
		status        int
		message, want string
		lasts         bool
	}{
		{400, "max_tokens: 32000 > 8192, the most that claude-3-20240229 allows", `"max_tokens":8192`, true},
		{400, "Invalid max_tokens value, the valid range is [1, 4096]", `"max_tokens":4096`, true},
		{400, "maxOutputTokens must be from 1 (inclusive) to 8193 (exclusive)", `"max_tokens":8192`, true},
		{400, "max_tokens is too large", `"max_tokens":16000`, true},
		{400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.", `"max_completion_tokens":32000`, true},
		{402, "You requested up to 32000 tokens, but can only afford 5000.", `"max_tokens":4500`, false},
		{400, "maximum context length is 8192 tokens. You requested 34000 (2000 in the messages, 32000 in the completion)", `"max_tokens":6192`, false},
		{400, "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000", `"max_tokens":10000`, false},
		{422, "stream_options: extra fields not permitted", "!stream_options", true},
		{400, "The reasoning_content in the thinking mode must be passed back", `"reasoning_content":""`, true},
		{500, "image input is not supported", "!image_url", true},
	} {
		t.Run(tc.message, func(t *testing.T) {
			rig := wiretest.New(chat.Format{}, wire.Options{MaxOutput: 32000}, rejection(tc.status, tc.message), said("hi", 2))
			rig.Do(t, req)
			rig.Want(t, tc.want)
			rig.Do(t, req)
			if want := map[bool]string{true: rig.Sent[1], false: rig.Sent[0]}[tc.lasts]; rig.Sent[2] != want {
				t.Errorf("the next request is %s, want %s", rig.Sent[2], want)
			}
		})
	}
}

func TestOptionalFieldsAreDropped(t *testing.T) {
	rig := wiretest.New(responses.Format{}, wire.Options{Effort: "low"},
		rejection(400, "Unknown parameter: prompt_cache_key"), rejection(400, "Encrypted content is not supported with this model."),
		wiretest.Answer{Status: 400, Body: `{"error":{"message":"Verify your organization.","param":"reasoning.summary"}}`},
		wiretest.Stream(`{"type":"response.completed"}`))
	rig.Do(t, llm.Request{CacheKey: "K"})
	rig.Want(t, "!prompt_cache_key", "!include", "!summary", `"effort":"low"`)
}

func TestAdaptingEnds(t *testing.T) {
	for message, kind := range map[string]llm.ErrorKind{
		"max_tokens is wrong": llm.ErrRequest, "cache_control is wrong": llm.ErrRequest,
		"maximum context length is 8192 tokens (9000 in the messages, 32000 in the completion)": llm.ErrOverflow,
	} {
		rig := wiretest.New(chat.Format{}, wire.Options{MaxOutput: 32000}, rejection(400, message))
		if _, err := rig.Try(t.Context(), llm.Request{}); llm.KindOf(err) != kind || len(rig.Sent) > 5 {
			t.Errorf("%s: %v after %d requests", message, err, len(rig.Sent))
		}
	}
}

func TestEndlessEventIsRefused(t *testing.T) {
	rig := wiretest.New(chat.Format{}, wire.Options{}, wiretest.Answer{Body: "data: " + strings.Repeat("x", 17<<20)})
	if _, err := rig.Try(t.Context(), llm.Request{}); llm.KindOf(err) != llm.ErrRequest || !strings.Contains(err.Error(), "16 MiB") {
		t.Errorf("got %v", err)
	}
}
