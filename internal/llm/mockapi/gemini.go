package mockapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
)

const geminiSuffix = ":streamGenerateContent"

type geminiContent struct {
	Role  string
	Parts []struct {
		Text             string
		Thought          bool
		InlineData       *struct{}
		FunctionCall     *Call
		FunctionResponse *geminiResult
	}
}

type geminiResult struct {
	ID, Name string
	Response json.RawMessage
	Parts    []struct{} // media
}

func parseGemini(req *Request) error {
	var body struct {
		SystemInstruction, Tools json.RawMessage
		Contents                 []json.RawMessage
	}
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return err
	}
	req.RawSystem, req.RawTools, req.RawMessages = body.SystemInstruction, body.Tools, body.Contents

	var system geminiContent
	if err := decodeOptional(body.SystemInstruction, &system); err != nil {
		return fmt.Errorf("systemInstruction: %w", err)
	}
	for _, part := range system.Parts {
		req.System = joinLines(req.System, part.Text)
	}

	var tools []struct{ FunctionDeclarations []struct{ Name string } }
	if err := decodeOptional(body.Tools, &tools); err != nil {
		return fmt.Errorf("tools: %w", err)
	}
	for _, tool := range tools {
		for _, function := range tool.FunctionDeclarations {
			req.Tools = append(req.Tools, function.Name)
		}
	}

	for i, raw := range body.Contents {
		if err := req.addGeminiContent(raw); err != nil {
			return fmt.Errorf("contents[%d]: %w", i, err)
		}
	}
	return nil
}

func (req *Request) addGeminiContent(raw json.RawMessage) error {
	var c geminiContent
	if err := json.Unmarshal(raw, &c); err != nil {
		return err
	}
	message := Message{Role: RoleUser}
	switch {
	case len(c.Parts) == 0:
		return errors.New("parts must not be empty")
	case c.Role == "model":
		message.Role = RoleAssistant
	case c.Role != RoleUser && c.Role != "":
		return fmt.Errorf("unknown role %q", c.Role)
	}

	var results []*geminiResult
	for _, part := range c.Parts {
		switch {
		case part.FunctionResponse != nil:
			results = append(results, part.FunctionResponse)
		case part.FunctionCall != nil:
			call := *part.FunctionCall
			call.ID = cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", len(req.Messages), len(message.Calls)))
			message.Calls = append(message.Calls, call)
		case part.InlineData != nil:
			message.Images++
		case !part.Thought:
			message.Text = joinLines(message.Text, part.Text)
		}
	}
	if len(results) > 0 {
		if err := req.addGeminiResults(results); err != nil {
			return err
		}
	}
	if len(results) < len(c.Parts) {
		req.Messages = append(req.Messages, message)
	}
	return nil
}

// addGeminiResults pairs results with the calls of the turn before. Ids are
// optional in this format; without them, order and name decide.
func (req *Request) addGeminiResults(results []*geminiResult) error {
	var calls []Call
	if n := len(req.Messages); n > 0 {
		calls = req.Messages[n-1].Calls
	}
	if len(calls) != len(results) {
		return fmt.Errorf("%d function responses follow a turn with %d function calls", len(results), len(calls))
	}
	for i, result := range results {
		if result.ID == "" && result.Name != calls[i].Name {
			return fmt.Errorf("the response from %q follows a call of %q", result.Name, calls[i].Name)
		}
		text, err := result.text()
		if err != nil {
			return err
		}
		req.Messages = append(req.Messages, Message{
			Role: RoleTool, CallID: cmp.Or(result.ID, calls[i].ID), Text: text, Images: len(result.Parts),
		})
	}
	return nil
}

// text unwraps a response such as {"output": "…"}, so that a script reads the same
// text in every format. A response of any other shape stays JSON.
func (r *geminiResult) text() (string, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(r.Response, &fields); err != nil {
		return "", fmt.Errorf("the response from %q must be an object", r.Name)
	}
	for _, value := range fields {
		var text string
		if len(fields) == 1 && json.Unmarshal(value, &text) == nil {
			return text, nil
		}
	}
	return string(r.Response), nil
}

func beginGemini(s stream, req *Request, reply Reply) func() {
	id := newID("resp")
	chunk := func(candidate object, parts ...object) object {
		candidate["index"], candidate["content"] = 0, object{"role": "model", "parts": parts}
		return object{"candidates": []object{candidate}, "modelVersion": req.Model, "responseId": id}
	}

	for _, piece := range pieces(reply.Reasoning) {
		s.data(chunk(object{}, object{"text": piece, "thought": true}))
	}
	for _, piece := range pieces(reply.Text) {
		s.data(chunk(object{}, object{"text": piece}))
	}
	return func() {
		var parts []object
		for _, call := range reply.Calls {
			parts = append(parts, object{"functionCall": object{"id": call.ID, "name": call.Name, "args": call.Args}})
		}
		if parts == nil {
			parts = []object{{"text": ""}}
		}
		if reply.Reasoning != "" {
			parts[0]["thoughtSignature"] = signature(reply.Reasoning)
		}
		last := chunk(object{"finishReason": "STOP"}, parts...)
		last["usageMetadata"] = object{
			"promptTokenCount": reply.InputTokens, "candidatesTokenCount": reply.OutputTokens,
			"totalTokenCount": reply.InputTokens + reply.OutputTokens,
		}
		s.data(last)
	}
}
