// Package mockapi serves a scripted model over HTTP, for tests and benchmarks.
//
// It speaks OpenAI Chat Completions, OpenAI Responses, Anthropic Messages and
// Gemini, chosen by the end of the URL. It shares no code with Assay's clients,
// so that a mistake in one of them cannot cancel itself out here, and it is never
// linked into the product.
package mockapi

import (
	"encoding/json"
	"net/http"
	"time"
)

// The values of Request.Wire.
const (
	WireChat      = "chat"
	WireResponses = "responses"
	WireAnthropic = "anthropic"
	WireGemini    = "gemini"
)

// The values of Message.Role.
const (
	RoleUser      = "user"
	RoleAssistant = "assistant"
	RoleTool      = "tool"
)

// ModelName is the one model that GET /models lists. A request may name any model.
const ModelName = "mock-model"

// Request is what a client asked for, in the same form for every wire format.
type Request struct {
	Wire, Model, System string
	Tools               []string  // the names of the tools on offer
	Messages            []Message // each tool result is a message of its own

	Body     []byte
	Header   http.Header
	Received time.Time // when the headers arrived, before the body was read

	// The prompt, the tools and the messages exactly as they were sent.
	RawSystem, RawTools json.RawMessage
	RawMessages         []json.RawMessage

	blocking bool // the client did not ask for a stream
}

// Message is one entry of a request's history. Reasoning is left out: look for it
// in Request.RawMessages.
type Message struct {
	Role, Text string
	CallID     string // the call that a tool message answers
	Calls      []Call
	Images     int
}

// Call is a tool call.
type Call struct {
	ID, Name string          // an empty ID in a Reply gets a unique one
	Args     json.RawMessage // empty in a Reply means {}
}

// Reply is what the scripted model answers.
type Reply struct {
	Text, Reasoning string
	Calls           []Call

	// Token counts that are zero are estimated from the number of bytes.
	InputTokens, OutputTokens int

	// If Status is not zero, it is sent with Body instead of a stream.
	Status int
	Body   string
	Header http.Header

	// Hang streams Reasoning and Text, then waits for the client to leave.
	Hang bool
}
