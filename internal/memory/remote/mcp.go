package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/tool/mcp"
)

// Call is a tool with its arguments: JSON whose strings may hold placeholders.
type Call struct {
	Tool, Args string
}

// Tools is any MCP server, by the tools that the user named. Unless all their
// arguments hold {person}, it cannot keep people apart and serves only the owner.
type Tools struct {
	Client                         *mcp.Client
	Recalling, Storing, Forgetting Call
}

func (t Tools) serves(who Person) bool {
	return who.IsOwner || strings.Contains(t.Recalling.Args, "{person}") && strings.Contains(t.Storing.Args, "{person}")
}

// Recall implements Service.
func (t Tools) Recall(ctx context.Context, who Person, request string) (string, error) {
	if !t.serves(who) {
		return "", nil
	}
	return t.fill(ctx, t.Recalling, "{person}", who.ID, "{query}", request)
}

// Record implements Service.
func (t Tools) Record(ctx context.Context, turn Turn) error {
	if !t.serves(turn.Who) {
		return nil
	}
	_, err := t.fill(ctx, t.Storing, "{person}", turn.Who.ID, "{conversation}", turn.Conversation, "{turn}", turn.ID, "{time}", turn.Time.Format(time.RFC3339),
		"{request}", turn.Request, "{answer}", turn.Answer, "{text}", "User: "+turn.Request+"\nAssistant: "+turn.Answer)
	return err
}

// Forget implements Service.
func (t Tools) Forget(ctx context.Context, who Person, conversation string) error {
	switch {
	case !t.serves(who):
		return nil
	case t.Forgetting.Tool == "":
		return ErrCannotForget
	}
	_, err := t.fill(ctx, t.Forgetting, "{person}", who.ID, "{conversation}", conversation)
	return err
}

// Check implements Service.
func (t Tools) Check(ctx context.Context) error {
	return hasTools(ctx, t.Client, t.Recalling.Tool, t.Storing.Tool, t.Forgetting.Tool)
}

// Close implements Service.
func (t Tools) Close() { t.Client.Close() }

// fill replaces in one pass, so that a value cannot bring in a placeholder.
func (t Tools) fill(ctx context.Context, c Call, pairs ...string) (string, error) {
	for i := 1; i < len(pairs); i += 2 {
		quoted, _ := json.Marshal(pairs[i]) // a string always encodes
		pairs[i] = string(quoted[1 : len(quoted)-1])
	}
	return callTool(ctx, t.Client, c.Tool, json.RawMessage(strings.NewReplacer(pairs...).Replace(c.Args)))
}

func callTool(ctx context.Context, client *mcp.Client, tool string, args any) (string, error) {
	encoded, err := json.Marshal(args)
	if err != nil {
		return "", err
	}
	result, err := client.Call(ctx, tool, encoded)
	if result.IsError {
		return "", fmt.Errorf("%w: %s said: %s", ErrRefused, tool, result.Text)
	}
	return result.Text, err
}

func hasTools(ctx context.Context, client *mcp.Client, wanted ...string) error {
	tools, err := client.Tools(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	for _, name := range wanted {
		if name != "" && !slices.Contains(names, name) {
			return fmt.Errorf("it has no tool %s; set memory_service.recall_tool and store_tool to two of: %s", name, strings.Join(names, ", "))
		}
	}
	return nil
}
