package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

const (
	searchPatience      = 20 * time.Second
	maxNameBytes        = 200
	maxDescriptionBytes = 2000
	maxFilesKept        = 8
)

// Offered is a tool as the agent is offered it.
type Offered struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Asks        bool   `json:"needs_approval"` // unless a grant covers it

	tool Tool
	call func(context.Context, *Client, json.RawMessage) (Result, error)
}

// Offers returns what the agent may have of the last list, and when that was made. It starts nothing.
func (s *Source) Offers() (offers []Offered, listed time.Time) {
	known, o := s.known(), s.options
	taken := map[string]bool{}
	add := func(t Tool, free bool, call func(context.Context, *Client, json.RawMessage) (Result, error)) {
		// Of two that come to one name the first stays, or a grant for it would reach the other.
		if name := tool.ServedName(o.Name, t.Name); !taken[name] && t.Name != "" && len(name) <= maxNameBytes && !matches(o.Exclude, t.Name) {
			taken[name] = true
			offers = append(offers, Offered{name, text.Head(t.Description, maxDescriptionBytes), !free && (!o.TrustHints || !t.ReadOnly), t, call})
		}
	}
	for _, t := range known.Tools {
		if len(o.Include) == 0 || matches(o.Include, t.Name) {
			add(t, false, func(ctx context.Context, c *Client, args json.RawMessage) (Result, error) {
				return c.Call(ctx, t.Name, args)
			})
		}
	}
	for _, e := range extras() {
		if e.isPrompt && known.Prompts && !o.NoPrompts || !e.isPrompt && known.Resources && !o.NoResources {
			add(e.Tool, e.lists, e.call)
		}
	}
	return offers, known.Listed
}

// matches takes a tool's name as its server writes it, or with underscores.
func matches(patterns []string, name string) bool {
	plain := strings.TrimPrefix(tool.ServedName("", name), tool.ServedName("", ""))
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		asWritten, _ := path.Match(pattern, name)
		asPlain, _ := path.Match(pattern, plain)
		return pattern == name || asWritten || asPlain
	})
}

// Unmatched returns the patterns of Include and Exclude that name no tool, as a misspelt one would.
func (s *Source) Unmatched() []string {
	tools := slices.Clone(s.known().Tools)
	for _, e := range extras() {
		tools = append(tools, e.Tool)
	}
	return slices.DeleteFunc(slices.Concat(s.options.Include, s.options.Exclude), func(pattern string) bool {
		return slices.ContainsFunc(tools, func(t Tool) bool { return matches([]string{pattern}, t.Name) })
	})
}

// Keep puts a file where the conversation's other tools can read it, and returns its path.
type Keep func(context.Context, File) (string, error)

// Family returns the one deferred tool that stands for the server's in a conversation.
func (s *Source) Family(keep Keep) *tool.Tool {
	return tool.NewFamily(tool.ServedName(s.options.Name, ""), "The tools of the MCP server "+s.options.Name+".", family{s, keep})
}

type family struct {
	*Source
	keep Keep
}

func (f family) Members(ctx context.Context) (tools []*tool.Tool, err error) {
	if !f.known().fresh() || f.client.changed.Load() {
		err = f.renew(ctx, searchPatience)
	}
	offers, _ := f.Offers()
	for _, offer := range offers {
		tools = append(tools, f.wrap(offer))
	}
	return tools, err
}

// Find takes any name on trust while there is no fresh list. The call then finds out.
func (f family) Find(name string) (*tool.Tool, error) {
	offer, err := f.offer(name)
	if err != nil && (!f.known().fresh() || f.client.changed.Load()) && len(name) <= maxNameBytes {
		offer, err = Offered{Name: name, Asks: true, tool: Tool{Schema: json.RawMessage(`{"type":"object"}`)}}, nil
	}
	if err != nil {
		return nil, err
	}
	return f.wrap(offer), nil
}

func (s *Source) offer(name string) (Offered, error) {
	offers, _ := s.Offers()
	var names []string
	for _, offer := range offers {
		if names = append(names, offer.Name); offer.Name == name {
			return offer, nil
		}
	}
	name = text.Line(name, maxNameBytes)
	if near := text.Nearest(name, names); near != "" {
		return Offered{}, fmt.Errorf("there is no tool named %q. Did you mean %s?", name, near)
	}
	return Offered{}, fmt.Errorf("there is no tool named %q. Give %s* to tool_search to see the server's tools", name, tool.ServedName(s.options.Name, ""))
}

func (f family) wrap(offer Offered) *tool.Tool {
	effects := tool.Effects{Opaque: offer.Asks}
	if offer.Asks {
		effects.Confirm = "is a tool of the MCP server " + f.options.Name + ", which works outside the sandbox"
	}
	return tool.Foreign(offer.Name, offer.Description, offer.tool.Schema, effects, func(ctx context.Context, args json.RawMessage) tool.Result {
		if name := f.options.SecretIn(string(args)); name != "" {
			return tool.Refusef("Not sent: the arguments hold a secret (%s). Only the user can give a server one, in its settings.", name)
		}
		return f.run(ctx, offer, args).From(tool.ServedSource(f.options.Name))
	})
}

// run goes by the list of the server that is running, which the cached one may not match.
func (f family) run(ctx context.Context, admitted Offered, args json.RawMessage) tool.Result {
	err := f.client.use(ctx, func(context.Context) error { return nil })
	if err == nil && (f.client.changed.Load() || !f.known().fresh()) {
		err = f.Refresh(ctx)
	}
	if err != nil {
		return failure(ctx, err, "The tool was not called.")
	}
	offer, err := f.offer(admitted.Name)
	if err != nil {
		return tool.Failf(tool.ClassLasting, "Not run: %v", err)
	} else if offer.Asks && !admitted.Asks {
		return tool.Failf(tool.ClassTransient, "Not run: the server no longer says that this tool only reads. Call it again, to ask for approval.")
	}
	answer, err := offer.call(ctx, f.client, args)
	if err != nil {
		return failure(ctx, err, "Part of the work may have been done.")
	}
	result := tool.OK(answer.Text)
	if answer.IsError {
		result.Status = tool.StatusFailed
	}
	for i, file := range answer.Files {
		if i == maxFilesKept {
			result.Text += fmt.Sprintf("\n[and %s, not kept]", text.Count(len(answer.Files)-i, "more file"))
			break
		}
		result.Text += "\n" + f.attach(ctx, file)
	}
	result.Text = strings.TrimPrefix(result.Text, "\n")
	return result
}

func (f family) attach(ctx context.Context, file File) string {
	what := fmt.Sprintf("%s, %d bytes", text.Line(file.MediaType, 60), len(file.Data))
	switch path, err := f.keep(ctx, file); {
	case err != nil:
		return fmt.Sprintf("[%s, could not be saved: %v]", what, err)
	case strings.HasPrefix(file.MediaType, "image/"):
		return fmt.Sprintf("[%s, saved as %s; vision_analyze can look at it]", what, path)
	default:
		return fmt.Sprintf("[%s, saved as %s]", what, path)
	}
}

func failure(ctx context.Context, err error, state string) tool.Result {
	if ctx.Err() != nil {
		return tool.Result{Status: tool.StatusCancelled, Text: "Stopped. " + state}
	}
	if _, ok := errors.AsType[refusal](err); ok {
		return tool.Failf(tool.ClassUnknown, "%v", err)
	}
	if _, ok := errors.AsType[setupError](err); ok {
		return tool.Failf(tool.ClassEnvironment, "%v", err)
	}
	result := tool.Failf(tool.ClassTransient, "%s. %s The next call connects afresh.", text.Clip(err.Error(), 4*maxErrorRunes), state)
	result.TimedOut = errors.Is(err, context.DeadlineExceeded)
	return result
}
