// Package anthropic speaks Anthropic's Messages format.
package anthropic

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/wire"
)

// DefaultMaxOutput suits every current model. This format requires a cap.
const DefaultMaxOutput = 32000

// Format implements wire.Format.
type Format struct{}

// Name implements wire.Format.
func (Format) Name() string { return "anthropic" }

// Path implements wire.Format.
func (Format) Path(string) string { return "/messages" }

// Headers implements wire.Format.
func (Format) Headers(h http.Header, key string) {
	h.Set("Anthropic-Version", "2023-06-01")
	if key != "" {
		h.Set("X-Api-Key", key)
	}
}

type request struct {
	Model        string             `json:"model"`
	MaxTokens    int                `json:"max_tokens"`
	Stream       bool               `json:"stream"`
	Thinking     thinking           `json:"thinking,omitzero"`
	OutputConfig outputConfig       `json:"output_config,omitzero"`
	CacheControl *wire.CacheControl `json:"cache_control,omitempty"`
	Tools        []tool             `json:"tools,omitempty"`
	System       []block            `json:"system,omitempty"`
}

type thinking struct {
	Type string `json:"type"`
}

type outputConfig struct {
	Effort string `json:"effort"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"input_schema"`
}

type message struct {
	Role    string `json:"role"`
	Content []any  `json:"content"` // blocks, and thinking as it was received
}

type block struct {
	Type         string             `json:"type"`
	Text         string             `json:"text,omitempty"`
	Source       *source            `json:"source,omitempty"`
	ID           string             `json:"id,omitempty"`
	Name         string             `json:"name,omitempty"`
	Input        json.RawMessage    `json:"input,omitempty"`
	ToolUseID    string             `json:"tool_use_id,omitempty"`
	Content      any                `json:"content,omitempty"` // a string or blocks
	IsError      bool               `json:"is_error,omitempty"`
	CacheControl *wire.CacheControl `json:"cache_control,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Head implements wire.Format. The system prompt has a fixed cache mark, which
// new conversations share. The top-level one has the server mark the last
// message, so no message changes once it was sent.
func (Format) Head(req llm.Request, opts wire.Options) []byte {
	r := request{
		Model: opts.Model, MaxTokens: opts.MaxOutput, Stream: true,
		CacheControl: wire.CacheMark(!opts.Has(wire.NoAutoCache | wire.NoCacheMarks)),
	}
	switch opts.Effort {
	case "":
	case "none":
		r.Thinking.Type = "disabled"
	default:
		r.Thinking.Type, r.OutputConfig.Effort = "adaptive", opts.Effort
	}
	for _, t := range req.Tools {
		r.Tools = append(r.Tools, tool{t.Name, t.Description, t.Schema})
	}
	if strings.TrimSpace(req.System) != "" {
		r.System = []block{{Type: "text", Text: req.System, CacheControl: wire.CacheMark(!opts.Has(wire.NoCacheMarks))}}
	}
	return wire.OpenArray(r, "messages")
}

// Turn implements wire.Format. Results get a message to themselves: text
// added after them teaches Claude to answer with nothing.
func (Format) Turn(turn wire.Turn, _ wire.Options) []byte {
	if turn.User != nil {
		return wire.Elements(message{"user", blocks(turn.User, turn.Marked)})
	}
	messages := []message{{"assistant", assistant(turn.Parts)}}
	var results []any
	for i, result := range turn.Results {
		b := block{Type: "tool_result", ToolUseID: wire.PlainID(result.CallID), Content: result.Text, IsError: result.IsError}
		if len(result.Images) > 0 {
			b.Content = blocks(result, false)
		}
		b.CacheControl = wire.CacheMark(turn.Marked && i == len(turn.Results)-1)
		results = append(results, b)
	}
	if len(results) > 0 {
		messages = append(messages, message{"user", results})
	}
	return wire.Elements(messages...)
}

func blocks(m *llm.Message, marked bool) []any {
	var out []any
	for _, image := range m.Images {
		out = append(out, block{Type: "image", Source: &source{"base64", image.MediaType, image.Data}})
	}
	return append(out, block{Type: "text", Text: m.Text, CacheControl: wire.CacheMark(marked)})
}

func assistant(parts []wire.Part) []any {
	var out []any
	for _, part := range parts {
		switch {
		case part.Kind == wire.PartOpaque:
			out = append(out, part.Data)
		case part.Kind == wire.PartCall:
			out = append(out, block{Type: "tool_use", ID: wire.PlainID(part.Call.ID), Name: part.Call.Name, Input: part.Call.Args})
		case strings.TrimSpace(part.Text) != "": // a blank block is rejected
			out = append(out, block{Type: "text", Text: part.Text})
		}
	}
	return out
}
