package mockapi

import (
	"encoding/json"
	"fmt"
)

type chatMessage struct {
	Role       string
	Content    content
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

func parseChat(req *Request) error {
	var body struct {
		Model    string
		Stream   bool
		Tools    json.RawMessage
		Messages []json.RawMessage
	}
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return err
	}
	req.Model, req.RawTools, req.blocking = body.Model, body.Tools, !body.Stream

	var tools []struct{ Function struct{ Name string } }
	if err := decodeOptional(body.Tools, &tools); err != nil {
		return fmt.Errorf("tools: %w", err)
	}
	for _, tool := range tools {
		req.Tools = append(req.Tools, tool.Function.Name)
	}

	for i, raw := range body.Messages {
		var m chatMessage
		if err := json.Unmarshal(raw, &m); err != nil {
			return fmt.Errorf("messages[%d]: %w", i, err)
		}
		switch m.Role {
		case "system", "developer":
			req.System = joinLines(req.System, m.Content.text())
			if i == 0 {
				req.RawSystem = raw
				continue
			}
		case RoleUser, RoleAssistant, RoleTool:
			req.Messages = append(req.Messages, m.message())
		default:
			return fmt.Errorf("messages[%d]: unknown role %q", i, m.Role)
		}
		req.RawMessages = append(req.RawMessages, raw)
	}
	return nil
}

func (m chatMessage) message() Message {
	message := m.Content.message(m.Role)
	message.CallID = m.ToolCallID
	for _, call := range m.ToolCalls {
		message.Calls = append(message.Calls, Call{call.ID, call.Function.Name, json.RawMessage(call.Function.Arguments)})
	}
	return message
}

func beginChat(s stream, req *Request, reply Reply) func() {
	id := newID("chatcmpl")
	chunk := func(choices []object, usage object) {
		s.data(object{
			"id": id, "object": "chat.completion.chunk", "created": req.Received.Unix(), "model": req.Model,
			"choices": choices, "usage": usage,
		})
	}
	delta := func(d object) { chunk([]object{{"index": 0, "delta": d, "finish_reason": nil}}, nil) }

	delta(object{"role": RoleAssistant, "content": ""})
	for _, piece := range pieces(reply.Reasoning) {
		delta(object{"reasoning_content": piece})
	}
	for _, piece := range pieces(reply.Text) {
		delta(object{"content": piece})
	}
	return func() {
		for i, call := range reply.Calls {
			delta(object{"tool_calls": []object{{
				"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""},
			}}})
			for _, piece := range pieces(string(call.Args)) {
				delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
			}
		}
		chunk([]object{{"index": 0, "delta": object{}, "finish_reason": chatFinishReason(reply)}}, nil)
		chunk([]object{}, chatUsage(reply))
		fmt.Fprint(s.w, "data: [DONE]\n\n")
	}
}

// chatCompletion is the answer for a client that did not ask for a stream.
func chatCompletion(req *Request, reply Reply) object {
	message := object{"role": RoleAssistant, "content": reply.Text}
	if reply.Reasoning != "" {
		message["reasoning_content"] = reply.Reasoning
	}
	var calls []object
	for _, call := range reply.Calls {
		calls = append(calls, object{
			"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": string(call.Args)},
		})
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	return object{
		"id": newID("chatcmpl"), "object": "chat.completion", "created": req.Received.Unix(), "model": req.Model,
		"choices": []object{{"index": 0, "message": message, "finish_reason": chatFinishReason(reply)}},
		"usage":   chatUsage(reply),
	}
}

func chatFinishReason(reply Reply) string {
	if len(reply.Calls) > 0 {
		return "tool_calls"
	}
	return "stop"
}

func chatUsage(reply Reply) object {
	return object{
		"prompt_tokens": reply.InputTokens, "completion_tokens": reply.OutputTokens,
		"total_tokens": reply.InputTokens + reply.OutputTokens,
	}
}
