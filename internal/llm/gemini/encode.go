// Package gemini speaks Google's generateContent format.
package gemini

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
func (Format) Name() string { return "gemini" }

// Path implements wire.Format.
func (Format) Path(model string) string {
	return "/models/" + strings.TrimPrefix(model, "models/") + ":streamGenerateContent?alt=sse"
}

// Headers implements wire.Format.
func (Format) Headers(h http.Header, key string) {
	if key != "" {
		h.Set("X-Goog-Api-Key", key)
	}
}

type request struct {
	Config config   `json:"generationConfig,omitzero"`
	Tools  []tool   `json:"tools,omitempty"`
	System *content `json:"systemInstruction,omitempty"`
}

type config struct {
	MaxOutputTokens int      `json:"maxOutputTokens,omitempty"`
	Thinking        thinking `json:"thinkingConfig,omitzero"`
}

type thinking struct {
	IncludeThoughts bool   `json:"includeThoughts"`
	Level           string `json:"thinkingLevel"`
}

type tool struct {
	Declarations []declaration `json:"functionDeclarations"`
}

type declaration struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"parametersJsonSchema"` // "parameters" takes only a subset of JSON Schema
}

type content struct {
	Role  string `json:"role,omitempty"`
	Parts []part `json:"parts"`
}

type part struct {
	Text      *string           `json:"text,omitempty"`
	Thought   bool              `json:"thought,omitempty"`
	Image     *blob             `json:"inlineData,omitempty"`
	Call      *functionCall     `json:"functionCall,omitempty"`
	Response  *functionResponse `json:"functionResponse,omitempty"`
	Signature string            `json:"thoughtSignature,omitempty"`
}

type blob struct {
	MIMEType string `json:"mimeType"`
	Data     []byte `json:"data"`
}

type functionCall struct {
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

type functionResponse struct {
	ID       string  `json:"id,omitempty"`
	Name     string  `json:"name"`
	Response outcome `json:"response"`
}

type outcome struct {
	Output string `json:"output,omitempty"`
	Error  string `json:"error,omitempty"`
}

// kept is what goes back with a text or a call.
type kept struct {
	Signature string `json:"signature,omitempty"`
	ID        string `json:"id,omitempty"` // only Gemini's own ids are sent to it
}

// Head implements wire.Format.
func (Format) Head(req llm.Request, opts wire.Options) []byte {
	r := request{Config: config{opts.MaxOutput, thinking{IncludeThoughts: opts.Effort != "", Level: opts.Effort}}}
	var declarations []declaration
	for _, t := range req.Tools {
		declarations = append(declarations, declaration{t.Name, t.Description, t.Schema})
	}
	if len(declarations) > 0 {
		r.Tools = []tool{{declarations}}
	}
	if req.System != "" {
		r.System = &content{Parts: []part{{Text: &req.System}}}
	}
	return wire.OpenArray(r, "contents")
}

// Turn implements wire.Format.
func (Format) Turn(turn wire.Turn, _ wire.Options) []byte {
	if turn.User != nil {
		return wire.Elements(user(turn.User.Text, turn.User.Images))
	}
	said, ids := modelParts(turn.Parts)
	contents := []content{{"model", said}}
	var responses []part
	var images []llm.Image
	for i, result := range turn.Results {
		response := &functionResponse{ID: ids[i], Name: result.CallName, Response: outcome{Output: result.Text}}
		if result.IsError {
			response.Response = outcome{Error: result.Text}
		}
		responses, images = append(responses, part{Response: response}), append(images, result.Images...)
	}
	if len(responses) > 0 {
		contents = append(contents, content{"user", responses})
	}
	if len(images) > 0 {
		contents = append(contents, user(wire.ResultImages, images))
	}
	return wire.Elements(contents...)
}

func user(text string, images []llm.Image) content {
	parts := []part{{Text: &text}}
	for _, image := range images {
		parts = append(parts, part{Image: &blob{image.MediaType, image.Data}})
	}
	return content{"user", parts}
}

// modelParts returns the parts of an assistant message, and the ids of its calls.
func modelParts(parts []wire.Part) (out []part, ids []string) {
	for _, p := range parts {
		var native kept
		_ = json.Unmarshal(p.Data, &native) // most parts have none
		switch {
		case p.Kind == wire.PartOpaque:
			var thought part
			if json.Unmarshal(p.Data, &thought) == nil {
				out = append(out, thought)
			}
		case p.Kind == wire.PartCall:
			if len(ids) == 0 && native.Signature == "" { // the first call must be signed
				native.Signature = wire.SkipSignature
			}
			out = append(out, part{Call: &functionCall{native.ID, p.Call.Name, p.Call.Args}, Signature: native.Signature})
			ids = append(ids, native.ID)
		case p.Text != "" || native.Signature != "":
			out = append(out, part{Text: &p.Text, Signature: native.Signature})
		}
	}
	return out, ids
}
