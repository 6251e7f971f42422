// Package chat speaks OpenAI's Chat Completions format, and the dialects of
// the many servers that imitate it.
package chat

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/wire"
)

// Format implements wire.Format.
type Format struct{}

// Name implements wire.Format.
func (Format) Name() string { return "chat" }

// Path implements wire.Format.
func (Format) Path(string) string { return "/chat/completions" }

// Headers implements wire.Format.
func (Format) Headers(h http.Header, key string) { wire.Bearer(h, key) }

type request struct {
	Model               string             `json:"model"`
	Stream              bool               `json:"stream"`
	StreamOptions       streamOptions      `json:"stream_options,omitzero"`
	MaxTokens           int                `json:"max_tokens,omitempty"`
	MaxCompletionTokens int                `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string             `json:"reasoning_effort,omitempty"`
	Reasoning           reasoning          `json:"reasoning,omitzero"`
	PromptCacheKey      string             `json:"prompt_cache_key,omitempty"`
	CacheControl        *wire.CacheControl `json:"cache_control,omitempty"`
	Tools               []tool             `json:"tools,omitempty"`
}

type streamOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

type reasoning struct {
	Effort string `json:"effort"`
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   string          `json:"arguments,omitempty"`
}

type message struct {
	Role             string          `json:"role"`
	Content          any             `json:"content"` // a string or []contentPart
	ReasoningContent *string         `json:"reasoning_content,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	ToolCalls        []toolCall      `json:"tool_calls,omitempty"`
	ToolCallID       string          `json:"tool_call_id,omitempty"`
}

type contentPart struct {
	Type         string             `json:"type"`
	Text         string             `json:"text,omitempty"`
	ImageURL     imageURL           `json:"image_url,omitzero"`
	CacheControl *wire.CacheControl `json:"cache_control,omitempty"`
}

type imageURL struct {
	URL string `json:"url"`
}

type toolCall struct {
	ID           string          `json:"id"`
	Type         string          `json:"type"`
	Function     function        `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

// kept is the opaque part of a message.
type kept struct {
	Echo    bool            `json:"echo,omitempty"` // the reasoning came as reasoning_content
	Details json.RawMessage `json:"details,omitempty"`
}

// Head implements wire.Format.
func (Format) Head(req llm.Request, opts wire.Options) []byte {
	r := request{
		Model:         opts.Model,
		Stream:        true,
		StreamOptions: streamOptions{IncludeUsage: opts.Vendor != "mistral" && !opts.Has(wire.NoStreamOptions)},
		CacheControl:  wire.CacheMark(needsMarks(opts) && !opts.Has(wire.NoAutoCache)),
	}
	if opts.Vendor == "openai" || opts.Has(wire.CompletionCap) {
		r.MaxCompletionTokens = opts.MaxOutput
	} else {
		r.MaxTokens = opts.MaxOutput
	}
	if opts.Vendor == "openrouter" {
		r.Reasoning.Effort = opts.Effort
	} else {
		r.ReasoningEffort = opts.Effort
	}
	if opts.Vendor == "openai" && !opts.Has(wire.NoCacheKey) {
		r.PromptCacheKey = req.CacheKey
	}
	for _, t := range req.Tools {
		r.Tools = append(r.Tools, tool{"function", function{Name: t.Name, Description: t.Description, Parameters: t.Schema}})
	}
	head := wire.OpenArray(r, "messages")
	if req.System != "" {
		head = append(head, wire.JSON(message{Role: "system", Content: content(req.System, nil, needsMarks(opts))})...)
	}
	return head
}

// needsMarks reports whether the model caches only what is marked.
func needsMarks(opts wire.Options) bool {
	return (opts.Vendor == "openrouter" || opts.Vendor == "nous") &&
		strings.Contains(opts.Model, "claude") && !opts.Has(wire.NoCacheMarks)
}

// Turn implements wire.Format.
func (Format) Turn(turn wire.Turn, opts wire.Options) []byte {
	var messages []message
	marked := turn.Marked && needsMarks(opts)
	addUser := func(afterResults bool, body any) {
		if afterResults && opts.Vendor == "mistral" { // it rejects a user message straight after a result
			messages = append(messages, message{Role: "assistant", Content: "Noted."})
		}
		messages = append(messages, message{Role: "user", Content: body})
	}
	if turn.User != nil {
		addUser(turn.AfterResults, content(turn.User.Text, turn.User.Images, marked))
		return wire.Elements(messages...)
	}
	messages = append(messages, assistant(turn, opts))
	var images []llm.Image
	for i, result := range turn.Results {
		body := content(result.Text, nil, marked && i == len(turn.Results)-1)
		messages = append(messages, message{Role: "tool", Content: body, ToolCallID: callID(result.CallID, opts)})
		images = append(images, result.Images...)
	}
	if len(images) > 0 { // a tool message holds only text
		addUser(true, content(wire.ResultImages, images, false))
	}
	return wire.Elements(messages...)
}

func content(text string, images []llm.Image, marked bool) any {
	if len(images) == 0 && !marked {
		return text
	}
	parts := []contentPart{{Type: "text", Text: text, CacheControl: wire.CacheMark(marked)}}
	for _, image := range images {
		parts = append(parts, contentPart{Type: "image_url", ImageURL: imageURL{wire.DataURL(image)}})
	}
	return parts
}

func assistant(turn wire.Turn, opts wire.Options) message {
	m := message{Role: "assistant"}
	var text string
	var native kept
	for _, part := range turn.Parts {
		switch part.Kind {
		case wire.PartText:
			text += part.Text
		case wire.PartCall:
			call := function{Name: part.Call.Name, Arguments: string(part.Call.Args)}
			m.ToolCalls = append(m.ToolCalls, toolCall{callID(part.Call.ID, opts), "function", call, part.Data})
		case wire.PartOpaque:
			_ = json.Unmarshal(part.Data, &native) // a message is valid without it
		}
	}
	m.Content, m.ReasoningDetails = text, native.Details
	if opts.Vendor == "gemini" && len(m.ToolCalls) > 0 && m.ToolCalls[0].ExtraContent == nil {
		m.ToolCalls[0].ExtraContent = json.RawMessage(`{"google":{"thought_signature":"` + wire.SkipSignature + `"}}`)
	}
	always := opts.Vendor == "deepseek" || opts.Has(wire.AlwaysEcho)
	switch {
	case opts.Has(wire.NoReasoningEcho):
	case native.Echo && (always || len(m.ToolCalls) > 0):
		m.ReasoningContent = &turn.Reasoning
	case always:
		m.ReasoningContent = new("")
	}
	return m
}

func callID(id string, opts wire.Options) string {
	switch {
	case opts.Vendor == "mistral":
		return wire.ShortID(id)
	case strings.Contains(opts.Model, "claude"):
		return wire.PlainID(id)
	case opts.Vendor == "openai":
		return wire.BoundedID(id)
	}
	return id // some models, such as Kimi, read meaning into their own ids
}
