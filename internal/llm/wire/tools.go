package wire

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"strings"

	"github.com/assay-agent/assay/internal/llm"
)

const (
	maxNameLength = 64
	maxIDLength   = 40 // OpenAI's limit
	shortIDLength = 9  // the only length that Mistral takes, and fine for the rest
)

// ToolName returns name if every provider accepts it, else a stand-in that is
// always the same.
func ToolName(name string) string {
	safe := plain(name)
	if safe == name && name != "" && len(name) <= maxNameLength {
		return name
	}
	return safe[:min(len(safe), maxNameLength-shortIDLength-1)] + "_" + digest(name)
}

// PlainID returns a call id, or a stand-in if it is long or has punctuation.
func PlainID(id string) string {
	if plain(id) != id {
		return digest(id)
	}
	return BoundedID(id)
}

// BoundedID returns a call id, or a stand-in if it is long.
func BoundedID(id string) string {
	if id == "" || len(id) > maxIDLength {
		return digest(id)
	}
	return id
}

// ShortID returns a call id as exactly nine letters and digits.
func ShortID(id string) string {
	if len(id) != shortIDLength || strings.Contains(id, "-") || strings.Contains(plain(id), "_") {
		return digest(id)
	}
	return id
}

// plain replaces all but ASCII letters, digits and hyphens with underscores.
func plain(s string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, s)
}

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return base32.StdEncoding.EncodeToString(sum[:])[:shortIDLength]
}

// sendableTools returns tools with names and schemas that providers accept.
func sendableTools(tools []llm.ToolSpec) []llm.ToolSpec {
	out := make([]llm.ToolSpec, len(tools))
	for i, tool := range tools {
		out[i] = llm.ToolSpec{Name: ToolName(tool.Name), Description: tool.Description, Schema: objectSchema(tool.Schema)}
	}
	return out
}

type jsonFields = map[string]json.RawMessage

// objectSchema makes the top of a schema a plain object. Providers reject a
// oneOf, anyOf or allOf there, so the branches' properties are pooled.
func objectSchema(raw json.RawMessage) json.RawMessage {
	raw = Object(raw)
	top := fieldsOf(raw)
	if string(top["type"]) == `"object"` && top["properties"] != nil &&
		top["oneOf"] == nil && top["anyOf"] == nil && top["allOf"] == nil {
		return raw
	}
	properties := fieldsOf(top["properties"])
	for _, keyword := range []string{"oneOf", "anyOf", "allOf"} {
		var branches []jsonFields
		_ = json.Unmarshal(top[keyword], &branches) // absent or malformed: nothing to pool
		for _, branch := range branches {
			for name, schema := range fieldsOf(branch["properties"]) {
				if earlier := properties[name]; earlier != nil && string(earlier) != string(schema) {
					schema = JSON(map[string][]json.RawMessage{"anyOf": {earlier, schema}})
				}
				properties[name] = schema
			}
		}
		delete(top, keyword)
	}
	top["type"], top["properties"] = JSON("object"), JSON(properties)
	return JSON(top)
}

// fieldsOf returns the fields of a JSON object, and none for anything else.
func fieldsOf(raw json.RawMessage) jsonFields {
	var fields jsonFields
	if json.Unmarshal(raw, &fields) != nil || fields == nil {
		return jsonFields{}
	}
	return fields
}
