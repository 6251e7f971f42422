package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// extra is a tool of Assay's making, under Hermes's name, for a server's resources or prompts.
type extra struct {
	Tool
	isPrompt bool
	lists    bool // it takes nothing from the model, so it needs no approval
	run      func(context.Context, *sdk.ClientSession, extraArgs, *draft) error
}

type extraArgs struct {
	URI       string         `json:"uri"`
	Name      string         `json:"name"`
	Arguments map[string]any `json:"arguments"`
}

func extras() []extra {
	tool := func(name, description, schema string) Tool {
		return Tool{Name: name, Description: description, Schema: json.RawMessage(`{"type":"object"` + schema + `}`), ReadOnly: true}
	}
	return []extra{
		{Tool: tool("list_resources", "List the documents and data that this server offers.", ""), lists: true, run: listResources},
		{Tool: tool("read_resource", "Read one of this server's resources.", `,"properties":{"uri":{"type":"string"}},"required":["uri"]`), run: readResource},
		{Tool: tool("list_prompts", "List this server's prompt templates.", ""), isPrompt: true, lists: true, run: listPrompts},
		{Tool: tool("get_prompt", "Fill in one of this server's prompt templates.", `,"properties":{"name":{"type":"string"},"arguments":{"type":"object"}},"required":["name"]`), isPrompt: true, run: getPrompt},
	}
}

func (e extra) call(ctx context.Context, c *Client, raw json.RawMessage) (result Result, err error) {
	var args extraArgs
	if json.Unmarshal(raw, &args) != nil {
		return Result{Text: "Its arguments are: " + string(e.Schema), IsError: true}, nil //nolint:nilerr // the model's mistake, not the server's
	}
	err = c.use(ctx, func(ctx context.Context) error {
		var d draft
		err := e.run(ctx, c.session, args, &d)
		result = d.result()
		return err
	})
	if result.Text == "" && e.lists {
		result.Text = "There are none."
	}
	return result, err
}

func listResources(ctx context.Context, session *sdk.ClientSession, _ extraArgs, d *draft) error {
	if err := each(session.Resources(ctx, nil), func(r *sdk.Resource) { d.say(describeResource(r.URI, r.Name, r.Description)) }); err != nil {
		return err
	}
	err := each(session.ResourceTemplates(ctx, nil), func(r *sdk.ResourceTemplate) { d.say(describeResource(r.URITemplate, r.Name, r.Description)) })
	if isAnswer(err) { // many have no templates, and refuse the question
		return nil
	}
	return err
}

func readResource(ctx context.Context, session *sdk.ClientSession, args extraArgs, d *draft) error {
	answer, err := session.ReadResource(ctx, &sdk.ReadResourceParams{URI: args.URI})
	if err != nil {
		return err
	}
	for _, resource := range answer.Contents {
		d.addResource(resource)
	}
	return nil
}

func listPrompts(ctx context.Context, session *sdk.ClientSession, _ extraArgs, d *draft) error {
	return each(session.Prompts(ctx, nil), func(p *sdk.Prompt) {
		var names []string
		for _, arg := range p.Arguments {
			if arg != nil && arg.Required {
				names = append(names, arg.Name)
			} else if arg != nil {
				names = append(names, arg.Name+"?")
			}
		}
		d.say(fmt.Sprintf("%s(%s): %s", p.Name, strings.Join(names, ", "), p.Description))
	})
}

func getPrompt(ctx context.Context, session *sdk.ClientSession, args extraArgs, d *draft) error {
	params := &sdk.GetPromptParams{Name: args.Name, Arguments: map[string]string{}}
	for name, value := range args.Arguments {
		word, ok := value.(string)
		if !ok {
			word = compact(value)
		}
		params.Arguments[name] = word
	}
	answer, err := session.GetPrompt(ctx, params)
	if err != nil {
		return err
	}
	for _, message := range answer.Messages {
		if message != nil {
			d.say(string(message.Role) + ":")
			d.add(message.Content)
		}
	}
	return nil
}
