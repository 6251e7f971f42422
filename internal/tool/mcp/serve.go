package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/tool"
)

const maxRequestBytes = 1 << 20

// Service offers a door's resident tools to another agent.
type Service struct {
	Door                  *tool.Door
	Writers               []string // the tools that change something
	Version, Instructions string
}

type callerKey struct{}

// Caller is the name that the agent which made a call gave itself.
func Caller(ctx context.Context) string {
	name, _ := ctx.Value(callerKey{}).(string)
	return name
}

// Serve answers until its input ends.
func (s Service) Serve(ctx context.Context, in io.ReadCloser, out io.WriteCloser) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "assay", Version: s.Version}, &sdk.ServerOptions{Instructions: s.Instructions})
	var turn sync.Mutex
	for _, spec := range s.Door.Tools.Specs() {
		hints := &sdk.ToolAnnotations{ReadOnlyHint: !slices.Contains(s.Writers, spec.Name), DestructiveHint: new(false), OpenWorldHint: new(false)}
		offered := &sdk.Tool{Name: spec.Name, Description: spec.Description, InputSchema: spec.Schema, Annotations: hints}
		server.AddTool(offered, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			turn.Lock()
			defer turn.Unlock()
			return s.answer(ctx, request)
		})
	}
	err := server.Run(ctx, &sdk.IOTransport{Reader: in, Writer: out, MaxLineLength: maxRequestBytes})
	if err == nil || errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("stopped serving MCP, whose messages are lines of JSON of at most %d MiB: %w", maxRequestBytes>>20, err)
}

func (s Service) answer(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	if client := request.ClientInfo(); client != nil {
		ctx = context.WithValue(ctx, callerKey{}, client.Name)
	}
	call := llm.Call{Name: request.Params.Name, Args: request.Params.Arguments}
	if len(call.Args) == 0 {
		call.Args = json.RawMessage("{}")
	}
	result, err := s.Door.Pass(ctx, unlogged{}, call)
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: result.ForModel()}}, IsError: result.Status != tool.StatusOK}, err
}

// unlogged keeps another agent's calls out of the journal, where a load would count as a use.
type unlogged struct{}

func (unlogged) Steps() []tool.Step                        { return nil }
func (unlogged) RecordCall(tool.Call) error                { return nil }
func (unlogged) RecordResult(tool.Call, tool.Result) error { return nil }
