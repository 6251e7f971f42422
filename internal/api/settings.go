package api

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/text"
)

const (
	sessionHeader    = "X-Hermes-Session-Id"
	sessionKeyHeader = "X-Hermes-Session-Key"
	maxSessionBytes  = 256
)

// settings are the fields that every request for a turn may have.
type settings struct {
	Model      string            `json:"model"` // any name will do: the agent is the model
	User       string            `json:"user"`
	Tools      []json.RawMessage `json:"tools"`
	Functions  []json.RawMessage `json:"functions"`
	ToolChoice json.RawMessage   `json:"tool_choice"`
}

// apply refuses what would change the meaning of an answer, and sets whose conversation it is.
func (s settings) apply(r *http.Request, session string, thread *app.Thread) error {
	const ownTools = "Assay runs its own tools, and calls none of the client's. Leave them out, or send tool_choice \"none\"."
	switch choice := string(s.ToolChoice); {
	case choice == `"none"`:
	case len(s.Tools) > 0:
		return unsupported("tools", ownTools)
	case len(s.Functions) > 0:
		return unsupported("functions", ownTools)
	case choice != "" && choice != "null" && choice != `"auto"`:
		return unsupported("tool_choice", ownTools)
	}
	thread.Session = strings.TrimSpace(cmp.Or(session, r.Header.Get(sessionHeader)))
	thread.Sender = s.User + "\n" + r.Header.Get(sessionKeyHeader)
	if len(thread.Session) > maxSessionBytes || strings.ContainsFunc(thread.Session, unicode.IsControl) {
		return refuse(http.StatusBadRequest, "invalid_session_id", "A session's id has at most %d bytes, and no control characters.", maxSessionBytes)
	}
	return nil
}

// unheeded tells a client which of its fields and headers had no effect. Refusing them would shut out most clients.
func unheeded(r *http.Request, fields map[string]json.RawMessage, heeded string) []string {
	known := strings.Fields(heeded + " model user tools functions tool_choice")
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(name string) bool {
		return slices.Contains(known, name) || string(fields[name]) == "null"
	})
	if r.Header.Get("Idempotency-Key") != "" {
		names = append(names, "Idempotency-Key")
	}
	if len(names) == 0 {
		return nil
	}
	return []string{"These had no effect: " + text.Line(strings.Join(names, ", "), 400) + "."}
}

// format is response_format in Chat Completions, and text.format in Responses.
type format struct {
	Type       string          `json:"type"`
	Name       string          `json:"name,omitempty"`
	Strict     *bool           `json:"strict,omitempty"` // every schema is enforced
	Schema     json.RawMessage `json:"schema,omitempty"`
	JSONSchema *format         `json:"json_schema,omitempty"`
}

func (f *format) compile(param string) (*app.Schema, error) {
	if f == nil || f.Type == "text" {
		return nil, nil
	}
	source := f.Schema
	switch {
	case f.Type == "json_object":
		source = []byte(`{"type":"object"}`)
	case f.Type != "json_schema":
		return nil, invalid(param+".type", "%q is not one of text, json_object and json_schema.", text.Line(f.Type, 40))
	case f.JSONSchema != nil:
		source = f.JSONSchema.Schema
	}
	if len(source) == 0 {
		return nil, invalid(param, "the schema is missing.")
	}
	schema, err := app.CompileSchema(source)
	if err != nil {
		return nil, invalid(param, "the schema cannot be used: %v.", err)
	}
	return schema, nil
}
