package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"
)

// ServedPrefix starts the name of each tool that an MCP server provides.
const ServedPrefix = "mcp__"

// ServedToolset holds the tools of all servers. With -NAME after it, it holds one server's.
const ServedToolset = "mcp"

// IsServed reports whether a name is that of a server's tool.
func IsServed(name string) bool { return strings.HasPrefix(name, ServedPrefix) }

// ServedName is Hermes's name for a server's tool. With no tool, it is how all of the server's begin.
func ServedName(server, tool string) string {
	return plainName(ServedPrefix + server + "__" + tool)
}

// ServedIn reports whether a server's tool belongs to a toolset.
func ServedIn(name, toolset string) bool {
	server, one := strings.CutPrefix(toolset, ServedToolset+"-")
	return IsServed(name) && (toolset == ServedToolset || one && strings.HasPrefix(strings.ToLower(name), strings.ToLower(ServedName(server, ""))))
}

// ServedSource names a server as the source of untrusted text.
func ServedSource(server string) string { return "mcp:" + plainName(server) }

func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

// Family is tools that are not looked at until one is wanted.
type Family interface {
	// Find starts nothing. Its error is for the model.
	Find(name string) (*Tool, error)

	// Members may return both the tools last known and why they could not be renewed.
	Members(ctx context.Context) ([]*Tool, error)
}

// NewFamily returns the deferred tool, named prefix*, that stands in a Set for all whose names start so.
func NewFamily(prefix, description string, family Family) *Tool {
	return &Tool{
		Name: prefix + "*", Description: description, family: family,
		schema: func() json.RawMessage { return json.RawMessage(`{"type":"object"}`) },
		prepare: func(json.RawMessage) (Effects, func(context.Context) Result, error) {
			return Effects{}, nil, errors.New("that stands for many tools; give it to tool_search to see their names")
		},
	}
}

// Foreign is New for a tool that brings its own schema, and checks its own arguments.
func Foreign(name, description string, schema json.RawMessage, effects Effects, run func(context.Context, json.RawMessage) Result) *Tool {
	return &Tool{
		Name: name, Description: description,
		schema: func() json.RawMessage { return schema },
		prepare: func(args json.RawMessage) (Effects, func(context.Context) Result, error) {
			if !bytes.HasPrefix(bytes.TrimSpace(args), []byte("{")) {
				return Effects{}, nil, errors.New("expected a JSON object")
			}
			return effects, func(ctx context.Context) Result { return run(ctx, args) }, nil
		},
	}
}

// holds reports whether t is a family that a tool of this name would belong to.
func (t *Tool) holds(name string) bool {
	return t.family != nil && strings.HasPrefix(plainName(name), strings.TrimSuffix(t.Name, "*"))
}
