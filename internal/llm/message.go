package llm

import "encoding/json"

// Role says who a message is from.
type Role string

// The roles. The system prompt is part of the Request.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one item of a conversation. It must not change once it has been
// sent: clients may keep its encoding. Its JSON form is stored in the journal.
type Message struct {
	Role   Role    `json:"role"`
	Text   string  `json:"text,omitempty"`
	Images []Image `json:"images,omitempty"` // user and tool messages

	Reasoning string  `json:"reasoning,omitempty"` // the readable part, for people
	Calls     []Call  `json:"calls,omitempty"`
	Native    *Native `json:"native,omitempty"`

	CallID   string `json:"call_id,omitempty"` // the call that a tool message answers
	CallName string `json:"call_name,omitempty"`
	IsError  bool   `json:"is_error,omitempty"`
}

// Native is what a provider needs back unchanged with an assistant message:
// signed thinking blocks, thought signatures, encrypted reasoning. Only the
// model that wrote it is sent it. Dropping it always leaves a valid message.
type Native struct {
	Wire  string          `json:"wire"`
	Model string          `json:"model"`
	Data  json.RawMessage `json:"data"`
}

// Call is a model's request to run a tool.
type Call struct {
	ID   string          `json:"id"` // never empty, unique in its conversation
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"` // always a compact JSON object

	// Invalid says why the arguments could not be used, such as being cut off.
	// Args is then {}, and the call must be answered with an error, not run.
	Invalid string `json:"invalid,omitempty"`
}

// Image is a picture given to a model.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// ToolSpec offers a tool to a model.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}
