package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const maxListed = 5000 // tools, resources or prompts of one server

// Tool is one of a server's tools.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	ReadOnly    bool            `json:"read_only,omitempty"` // by the server's own word
}

// catalog is what a server has, as it is cached.
type catalog struct {
	Settings  string    `json:"settings"` // a hash of those that it was listed under
	Listed    time.Time `json:"listed"`
	Tools     []Tool    `json:"tools"`
	Resources bool      `json:"resources,omitempty"`
	Prompts   bool      `json:"prompts,omitempty"`
}

// Tools lists the server's tools.
func (c *Client) Tools(ctx context.Context) ([]Tool, error) {
	listed, err := c.catalog(ctx)
	return listed.Tools, err
}

func (c *Client) catalog(ctx context.Context) (listed catalog, err error) {
	err = c.use(ctx, func(ctx context.Context) error {
		c.changed.Store(false)
		listed = catalog{Listed: time.Now()}
		if able := c.session.InitializeResult().Capabilities; able != nil {
			if listed.Resources, listed.Prompts = able.Resources != nil, able.Prompts != nil; able.Tools == nil && (listed.Resources || listed.Prompts) {
				return nil
			}
		}
		return each(c.session.Tools(ctx, nil), func(t *sdk.Tool) {
			listed.Tools = append(listed.Tools, Tool{t.Name, t.Description, []byte(compact(t.InputSchema)), t.Annotations != nil && t.Annotations.ReadOnlyHint})
		})
	})
	return listed, err
}

// each ends a list whose pages do not.
func each[T any](all iter.Seq2[*T, error], do func(*T)) error {
	count := 0
	for item, err := range all {
		if count++; err != nil {
			return err
		} else if count > maxListed {
			return fmt.Errorf("it lists more than %d items", maxListed)
		} else if item != nil {
			do(item)
		}
	}
	return nil
}
