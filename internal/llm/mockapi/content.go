package mockapi

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strings"
)

// content is a string or a list of typed blocks, as OpenAI and Anthropic accept.
type content []block

type block struct {
	Type, Text string

	// Anthropic's tool_use, tool_result and thinking blocks.
	ID, Name  string
	Input     json.RawMessage
	ToolUseID string `json:"tool_use_id"`
	Content   content

	Thinking, Signature string
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]block)(c))
}

func (c content) text() string {
	var text string
	for _, b := range c {
		text = joinLines(text, b.Text)
	}
	return text
}

func (c content) message(role string) Message {
	m := Message{Role: role, Text: c.text()}
	for _, b := range c {
		if strings.Contains(b.Type, "image") { // image, image_url, input_image
			m.Images++
		}
	}
	return m
}

func joinLines(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n" + b
}

// decodeOptional is json.Unmarshal for a field that may be absent.
func decodeOptional(raw json.RawMessage, into any) error {
	if len(raw) == 0 {
		return nil
	}
	return json.Unmarshal(raw, into)
}

// signature stands in for the opaque token with which a vendor seals reasoning.
func signature(reasoning string) string {
	sum := sha256.Sum256([]byte(reasoning))
	return base64.StdEncoding.EncodeToString(sum[:12])
}
