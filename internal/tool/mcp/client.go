// Package mcp is a client for Model Context Protocol servers.
package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const defaultTimeout = time.Minute

// Server says how to reach a server: by Command or by URL.
type Server struct {
	Name    string
	Timeout time.Duration // to start, and for each call

	Command string
	Args    []string
	Dir     string
	Env     []string // all of its environment, but for Secrets
	Secrets []string // names; each also fills in ${NAME} in Args, Env, URL and Headers

	URL     string
	Headers []string // each Name=value
	Token   string   // the name of the secret that holds a bearer token

	Lookup func(ctx context.Context, secret string) (string, error)
}

// Client starts its server on first use, and again after it has failed.
// Calls take turns, since many servers keep their state in an unlocked file.
type Client struct {
	server Server
	turn   chan struct{}

	session *sdk.ClientSession
	process *process // nil over HTTP
}

// New returns a client. It starts nothing.
func New(server Server) *Client { return &Client{server: server, turn: make(chan struct{}, 1)} }

// Tool is one of a server's tools.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// Result is what a tool answered. It is anyone's text, and is not masked.
type Result struct {
	Text    string
	IsError bool // the tool ran and failed
}

// Tools lists the server's tools.
func (c *Client) Tools(ctx context.Context) (tools []Tool, err error) {
	err = c.use(ctx, func(ctx context.Context) error {
		for tool, err := range c.session.Tools(ctx, nil) {
			if err != nil {
				return err
			}
			schema, err := json.Marshal(tool.InputSchema)
			if err != nil {
				return err
			}
			tools = append(tools, Tool{tool.Name, tool.Description, schema})
		}
		return nil
	})
	return tools, err
}

// Call runs a tool.
func (c *Client) Call(ctx context.Context, tool string, args json.RawMessage) (result Result, err error) {
	err = c.use(ctx, func(ctx context.Context) error {
		answer, err := c.session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: args})
		if err == nil {
			result = Result{textOf(answer), answer.IsError}
		}
		return err
	})
	return result, err
}

func textOf(answer *sdk.CallToolResult) string {
	var parts []string
	for _, content := range answer.Content {
		switch content := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, content.Text)
		case *sdk.EmbeddedResource:
			if content.Resource != nil {
				parts = append(parts, cmp.Or(content.Resource.Text, content.Resource.URI))
			}
		default:
			parts = append(parts, "[content that is not text]")
		}
	}
	if len(parts) == 0 && answer.StructuredContent != nil {
		encoded, _ := json.Marshal(answer.StructuredContent) // it was decoded from JSON
		return string(encoded)
	}
	return strings.Join(parts, "\n")
}

func (c *Client) use(ctx context.Context, do func(context.Context) error) error {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return fmt.Errorf("the MCP server %s is busy: %w", c.server.Name, ctx.Err())
	}
	limited := func(step func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.server.Timeout, defaultTimeout))
		defer cancel()
		return step(ctx)
	}
	var err error
	if c.session == nil {
		err = limited(c.connect)
	}
	if err == nil {
		err = limited(do)
	}
	if err == nil {
		return nil
	}
	if complaint := c.disconnect(); complaint != "" {
		return fmt.Errorf("the MCP server %s failed: %w (it wrote: %s)", c.server.Name, err, complaint)
	}
	return fmt.Errorf("the MCP server %s failed: %w", c.server.Name, err)
}

func (c *Client) connect(ctx context.Context) (err error) {
	var transport sdk.Transport
	switch {
	case (c.server.Command == "") == (c.server.URL == ""):
		return errors.New("it needs either a command or a url")
	case c.server.URL != "":
		transport, err = c.server.overHTTP(ctx)
	default:
		if c.process, err = c.server.prepare(ctx); err == nil {
			transport = c.process.transport()
		}
	}
	if err != nil {
		return err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "assay", Version: "1"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	c.session, err = client.Connect(ctx, transport, nil)
	return err
}

// disconnect returns the last that the server wrote on its standard error.
func (c *Client) disconnect() (complaint string) {
	if c.session != nil {
		_ = c.session.Close() // how it exits changes nothing
	}
	if c.process != nil {
		complaint = c.process.end()
	}
	c.session, c.process = nil, nil
	return complaint
}

// Close waits for a call in progress, and stops the server.
func (c *Client) Close() {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	c.disconnect()
}
