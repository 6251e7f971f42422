package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/search"
)

const (
	callToolName = "tool_call"

	maxNamesListed = 20 // so that the prompt does not grow with the tools
	maxToolsFound  = 3
)

type searchArgs struct {
	Query string `json:"query" jsonschema:"a tool's name, or what you want to do"`
}

func searchTool(set *Set) *Tool {
	return New(Def[searchArgs]{
		Name:        "tool_search",
		Description: "Only if no other tool fits: get the arguments of one of these, to use with tool_call: " + listNames(set.deferred) + ".",
		Run: func(ctx context.Context, args searchArgs) Result {
			found := set.rank(ctx, args.Query)
			if len(found) == 0 {
				return OK(fmt.Sprintf("No tool matches. Call one of these directly: %s. Or search for one of these: %s.", listNames(set.resident), listNames(set.deferred)))
			}
			var out string
			for i, tool := range found[:min(len(found), maxToolsFound)] {
				entry := fmt.Sprintf("%s: %s\nArguments: %s\nCall it as tool_call({\"name\": %[1]q, \"arguments\": {...}}).\n\n", tool.Name, tool.Description, tool.schema())
				if slices.Contains(set.resident, tool) {
					entry = fmt.Sprintf("%s is among your tools already: call it directly.\n\n", tool.Name)
				}
				if i > 0 && len(out)+len(entry) > OutputLimit(ctx) {
					break
				}
				out += entry
			}
			return OK(strings.TrimSpace(out))
		},
	})
}

// rank orders tools by how well they fit a query, a word of the name counting most.
func (s *Set) rank(ctx context.Context, query string) []*Tool {
	tools := slices.Concat(s.deferred, s.resident)
	if i := slices.IndexFunc(tools, func(t *Tool) bool { return t.Name == strings.TrimSpace(query) }); i >= 0 {
		return tools[i : i+1]
	}
	tools = slices.DeleteFunc(tools, func(t *Tool) bool { return t.Name == "tool_search" || t.Name == callToolName })
	texts := make([]string, len(tools))
	for i, tool := range tools {
		texts[i] = strings.Repeat(strings.ReplaceAll(tool.Name, "_", " ")+" ", 3) + strings.Repeat(tool.Keywords+" ", 2) + tool.Description
	}
	var found []*Tool
	for _, ranked := range s.Hybrid.Rerank(ctx, query, search.Score(query, texts)) {
		found = append(found, tools[ranked.Index])
	}
	return found
}

func listNames(tools []*Tool) string {
	all := names(tools)
	for i, name := range all {
		if strings.HasPrefix(name, boardPrefix) {
			all[i] = boardPrefix + "*"
		}
	}
	all = slices.Compact(all)
	list := strings.Join(all[:min(len(all), maxNamesListed)], ", ")
	if len(all) > maxNamesListed {
		list += " and more"
	}
	return list
}

// callTool exists for providers that let a model call only declared tools.
// The door unwraps its calls, so guards and the journal see the real tool.
func callTool() *Tool {
	return &Tool{
		Name:        callToolName,
		Description: "Call a tool that tool_search found.",
		schema: func() json.RawMessage {
			return json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},` +
				`"arguments":{"type":"object","additionalProperties":true}},"required":["name","arguments"]}`)
		},
	}
}

func unwrap(call Call) (Call, error) {
	for call.Name == callToolName {
		var wrapped struct {
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"`
		}
		if err := json.Unmarshal(call.Args, &wrapped); err != nil || wrapped.Name == "" {
			return call, errors.New(`tool_call takes {"name": NAME, "arguments": {...}}`)
		}
		args := wrapped.Arguments
		var quoted string
		if len(args) == 0 || json.Unmarshal(args, &quoted) == nil {
			args = json.RawMessage(cmp.Or(quoted, "{}"))
		}
		if !json.Valid(args) {
			return call, errors.New(`the "arguments" of tool_call must be a JSON object`)
		}
		call.Name, call.Args = wrapped.Name, args
	}
	return call, nil
}
