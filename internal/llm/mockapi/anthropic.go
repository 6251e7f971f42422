package mockapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

func parseAnthropic(req *Request) error {
	var body struct {
		Model         string
		Stream        bool
		MaxTokens     int `json:"max_tokens"`
		System, Tools json.RawMessage
		Messages      []json.RawMessage
	}
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return err
	}
	if body.MaxTokens < 1 {
		return errors.New("max_tokens is required")
	}
	req.Model, req.blocking = body.Model, !body.Stream
	req.RawSystem, req.RawTools, req.RawMessages = body.System, body.Tools, body.Messages

	var system content
	if err := decodeOptional(body.System, &system); err != nil {
		return fmt.Errorf("system: %w", err)
	}
	req.System = system.text()

	var tools []struct{ Name string }
	if err := decodeOptional(body.Tools, &tools); err != nil {
		return fmt.Errorf("tools: %w", err)
	}
	for _, tool := range tools {
		req.Tools = append(req.Tools, tool.Name)
	}

	for i, raw := range body.Messages {
		if err := req.addAnthropicMessage(raw); err != nil {
			return fmt.Errorf("messages.%d: %w", i, err)
		}
	}
	return nil
}

func (req *Request) addAnthropicMessage(raw json.RawMessage) error {
	var m struct {
		Role    string
		Content content
	}
	if err := json.Unmarshal(raw, &m); err != nil {
		return err
	}
	if m.Role != RoleUser && m.Role != RoleAssistant {
		return fmt.Errorf("unknown role %q", m.Role)
	}
	if len(m.Content) == 0 {
		return errors.New("the content is empty")
	}

	blocks := m.Content
	for ; m.Role == RoleUser && len(blocks) > 0 && blocks[0].Type == "tool_result"; blocks = blocks[1:] {
		result := blocks[0].Content.message(RoleTool)
		result.CallID = blocks[0].ToolUseID
		req.Messages = append(req.Messages, result)
	}
	if len(blocks) == 0 {
		return nil
	}

	message := blocks.message(m.Role)
	for _, b := range blocks {
		switch {
		case b.Type == "tool_result":
			return errors.New("tool_result blocks must come first in a user message")
		case b.Type == "text" && b.Text == "":
			return errors.New("a text block is empty")
		case b.Type == "thinking" && b.Signature != signature(b.Thinking):
			return errors.New("invalid signature in a thinking block")
		case b.Type == "tool_use" && !bytes.HasPrefix(b.Input, []byte("{")):
			return errors.New("the input of a tool_use block must be an object")
		case b.Type == "tool_use":
			message.Calls = append(message.Calls, Call{b.ID, b.Name, b.Input})
		}
	}
	req.Messages = append(req.Messages, message)
	return nil
}

func beginAnthropic(s stream, req *Request, reply Reply) func() {
	index := 0
	sendBlock := func(start object, deltas []object) {
		s.event("content_block_start", object{"index": index, "content_block": start})
		for _, delta := range deltas {
			s.event("content_block_delta", object{"index": index, "delta": delta})
		}
		s.event("content_block_stop", object{"index": index})
		index++
	}

	s.event("message_start", object{"message": object{
		"id": newID("msg"), "type": "message", "role": RoleAssistant, "model": req.Model, "content": []object{},
		"usage": object{"input_tokens": reply.InputTokens, "output_tokens": 1},
	}})
	s.event("ping", object{})
	if reply.Reasoning != "" {
		seal := object{"type": "signature_delta", "signature": signature(reply.Reasoning)}
		sendBlock(object{"type": "thinking", "thinking": ""},
			append(anthropicDeltas("thinking_delta", "thinking", reply.Reasoning), seal))
	}
	if reply.Text != "" {
		sendBlock(object{"type": "text", "text": ""}, anthropicDeltas("text_delta", "text", reply.Text))
	}
	return func() {
		stop := "end_turn"
		for _, call := range reply.Calls {
			stop = "tool_use"
			sendBlock(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}},
				anthropicDeltas("input_json_delta", "partial_json", string(call.Args)))
		}
		s.event("message_delta", object{
			"delta": object{"stop_reason": stop, "stop_sequence": nil},
			"usage": object{"output_tokens": reply.OutputTokens},
		})
		s.event("message_stop", object{})
	}
}

func anthropicDeltas(kind, field, text string) []object {
	var deltas []object
	for _, piece := range pieces(text) {
		deltas = append(deltas, object{"type": kind, field: piece})
	}
	return deltas
}
