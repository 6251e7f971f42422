// Package tool defines tools, their results, and the one door that every call
// passes. Each family of tools has a folder below it.
package tool

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/assay-agent/assay/internal/llm"
)

// Def declares a tool whose arguments are the struct A.
//
// The schema is derived from A's tags. `json` gives the name, and a field
// without omitempty is required. `jsonschema` describes it. `enum:"a,b"` lists
// its values. `hidden:"true"` accepts an argument without spending prompt on it.
type Def[A any] struct {
	Name        string
	Aliases     []string // other names that are accepted
	Description string
	Keywords    string // more words for tool_search to match

	// Effects tells guards what a call would do. It must do nothing itself.
	// Nil means that the tool touches nothing outside the conversation.
	Effects func(A) Effects

	// Run does the work. When ctx ends it returns promptly with what it has.
	Run func(ctx context.Context, args A) Result
}

// Effects is what a call is about to do, in the terms that guards reason in.
type Effects struct {
	Command    string   // a shell line that it runs
	Input      string   // text that it types into a running process
	Dir        string   // the absolute folder that Command starts in
	Background bool     // Command goes on after the call returns
	Reads      []string // absolute paths that must exist for it to succeed
	Writes     []string // absolute paths that it creates or changes
	Removes    []string // absolute paths that it deletes
	Decides    bool     // it puts a decision on record
	Opaque     bool     // another program does the work, and may change any file

	// Confirm, if not empty, is why the user must agree first, such as
	// "changes the skill deploy, which you wrote".
	Confirm string
}

// Tool is a Def with its argument type erased.
type Tool struct {
	Name        string
	Aliases     []string
	Description string
	Keywords    string

	family  Family // set if it stands for others
	schema  func() json.RawMessage
	prepare func(args json.RawMessage) (Effects, func(context.Context) Result, error)
}

// New builds a tool. It is cheap: the schema is derived on first use.
func New[A any](def Def[A]) *Tool {
	return &Tool{
		Name: def.Name, Aliases: def.Aliases, Description: def.Description, Keywords: def.Keywords,
		schema: sync.OnceValue(schemaOf[A]),
		prepare: func(raw json.RawMessage) (Effects, func(context.Context) Result, error) {
			var args A
			if err := decodeArgs(raw, &args); err != nil {
				return Effects{}, nil, err
			}
			var effects Effects
			if def.Effects != nil {
				effects = def.Effects(args)
			}
			return effects, func(ctx context.Context) Result { return def.Run(ctx, args) }, nil
		},
	}
}

// Spec is the tool as a model is offered it.
func (t *Tool) Spec() llm.ToolSpec {
	return llm.ToolSpec{Name: t.Name, Description: t.Description, Schema: t.schema()}
}

// Prepare decodes args and returns the call's effects and the function that
// runs it. Outside tests, only the Door calls it, and a preview that changes nothing.
func (t *Tool) Prepare(args json.RawMessage) (Effects, func(context.Context) Result, error) {
	return t.prepare(args)
}

// DefaultOutputLimit is the most text, in bytes, that a result may carry to a
// model with a large window.
const DefaultOutputLimit = 30_000

type outputLimitKey struct{}

// WithOutputLimit sets the limit that OutputLimit reports.
func WithOutputLimit(ctx context.Context, bytes int) context.Context {
	return context.WithValue(ctx, outputLimitKey{}, bytes)
}

// OutputLimit is how many bytes of text this call may return, notes included.
// It follows the model's window and can be as low as 2,000. A tool that has
// more says what it cut and how to get the rest.
func OutputLimit(ctx context.Context) int {
	if n, ok := ctx.Value(outputLimitKey{}).(int); ok {
		return n
	}
	return DefaultOutputLimit
}
