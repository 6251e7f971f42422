// Package responses speaks OpenAI's Responses format. Nothing is stored at the
// provider, so reasoning travels with each request, encrypted.
package responses

import (
	"encoding/json"
	"net/http"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/wire"
)

// Format implements wire.Format.
type Format struct{}

// Name implements wire.Format.
func (Format) Name() string { return "responses" }

// Path implements wire.Format.
func (Format) Path(string) string { return "/responses" }

// Headers implements wire.Format.
func (Format) Headers(h http.Header, key string) { wire.Bearer(h, key) }

type request struct {
	Model           string    `json:"model"`
	Stream          bool      `json:"stream"`
	Store           bool      `json:"store"`
	Include         []string  `json:"include,omitempty"`
	MaxOutputTokens int       `json:"max_output_tokens,omitempty"`
	Reasoning       reasoning `json:"reasoning,omitzero"`
	PromptCacheKey  string    `json:"prompt_cache_key,omitempty"`
	Tools           []tool    `json:"tools,omitempty"`
	Instructions    string    `json:"instructions,omitempty"`
}

type reasoning struct {
	Effort  string `json:"effort"`
	Summary string `json:"summary,omitempty"`
}

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      bool            `json:"strict"` // left out, it makes every argument required
}

type input struct {
	Type      string          `json:"type"`
	Role      string          `json:"role,omitempty"`
	Content   []content       `json:"content,omitempty"`
	Phase     json.RawMessage `json:"phase,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Output    any             `json:"output,omitempty"` // a string or []content
}

type content struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	Refusal  string `json:"refusal,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
}

// Head implements wire.Format.
func (Format) Head(req llm.Request, opts wire.Options) []byte {
	r := request{Model: opts.Model, Stream: true, MaxOutputTokens: opts.MaxOutput, Instructions: req.System}
	if !opts.Has(wire.NoInclude) {
		r.Include = []string{"reasoning.encrypted_content"}
	}
	if !opts.Has(wire.NoCacheKey) {
		r.PromptCacheKey = req.CacheKey
	}
	if r.Reasoning.Effort = opts.Effort; opts.Effort != "" && !opts.Has(wire.NoSummary) {
		r.Reasoning.Summary = "auto"
	}
	for _, t := range req.Tools {
		r.Tools = append(r.Tools, tool{Type: "function", Name: t.Name, Description: t.Description, Parameters: t.Schema})
	}
	return wire.OpenArray(r, "input")
}

// Turn implements wire.Format.
func (Format) Turn(turn wire.Turn, _ wire.Options) []byte {
	if turn.User != nil {
		return wire.Elements(input{Type: "message", Role: "user", Content: contents(turn.User)})
	}
	var items []any
	for _, part := range turn.Parts {
		switch {
		case part.Kind == wire.PartOpaque:
			items = append(items, part.Data)
		case part.Kind == wire.PartCall:
			items = append(items, input{Type: "function_call", CallID: wire.PlainID(part.Call.ID), Name: part.Call.Name, Arguments: string(part.Call.Args)})
		case part.Text != "":
			items = append(items, input{Type: "message", Role: "assistant", Content: []content{{Type: "output_text", Text: part.Text}}, Phase: part.Data})
		}
	}
	for _, result := range turn.Results {
		item := input{Type: "function_call_output", CallID: wire.PlainID(result.CallID), Output: result.Text}
		if len(result.Images) > 0 {
			item.Output = contents(result)
		}
		items = append(items, item)
	}
	return wire.Elements(items...)
}

func contents(m *llm.Message) []content {
	out := []content{{Type: "input_text", Text: m.Text}}
	for _, image := range m.Images {
		out = append(out, content{Type: "input_image", ImageURL: wire.DataURL(image)})
	}
	return out
}
