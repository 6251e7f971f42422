package mockapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
)

type responsesItem struct {
	Type, Role      string
	Content, Output content
	CallID          string `json:"call_id"`
	Name, Arguments string
}

func parseResponses(req *Request) error {
	var body struct {
		Model                      string
		Stream                     bool
		Instructions, Tools, Input json.RawMessage
	}
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return err
	}
	req.Model, req.RawSystem, req.RawTools, req.blocking = body.Model, body.Instructions, body.Tools, !body.Stream
	if err := decodeOptional(body.Instructions, &req.System); err != nil {
		return fmt.Errorf("instructions: %w", err)
	}

	var tools []struct{ Type, Name string }
	if err := decodeOptional(body.Tools, &tools); err != nil {
		return fmt.Errorf("tools: %w", err)
	}
	for _, tool := range tools {
		req.Tools = append(req.Tools, cmp.Or(tool.Name, tool.Type))
	}

	var text string
	if json.Unmarshal(body.Input, &text) == nil {
		req.RawMessages, req.Messages = []json.RawMessage{body.Input}, []Message{{Role: RoleUser, Text: text}}
		return nil
	}
	if err := decodeOptional(body.Input, &req.RawMessages); err != nil {
		return fmt.Errorf("input: %w", err)
	}
	for i, raw := range req.RawMessages {
		if err := req.addResponsesItem(raw); err != nil {
			return fmt.Errorf("input[%d]: %w", i, err)
		}
	}
	return nil
}

func (req *Request) addResponsesItem(raw json.RawMessage) error {
	var item responsesItem
	if err := json.Unmarshal(raw, &item); err != nil {
		return err
	}
	switch kind := cmp.Or(item.Role, item.Type); kind {
	case "reasoning":
	case "system", "developer":
		req.System = joinLines(req.System, item.Content.text())
	case RoleUser:
		req.Messages = append(req.Messages, item.Content.message(RoleUser))
	case RoleAssistant:
		turn := req.assistantTurn()
		turn.Text = joinLines(turn.Text, item.Content.text())
	case "function_call":
		turn := req.assistantTurn()
		turn.Calls = append(turn.Calls, Call{item.CallID, item.Name, json.RawMessage(item.Arguments)})
	case "function_call_output":
		result := item.Output.message(RoleTool)
		result.CallID = item.CallID
		req.Messages = append(req.Messages, result)
	default:
		return fmt.Errorf("unknown role or item type %q", kind)
	}
	return nil
}

// assistantTurn returns the message that gathers a run of the assistant's items.
func (req *Request) assistantTurn() *Message {
	if n := len(req.Messages); n == 0 || req.Messages[n-1].Role != RoleAssistant {
		req.Messages = append(req.Messages, Message{Role: RoleAssistant})
	}
	return &req.Messages[len(req.Messages)-1]
}

// responsesStream numbers the events and collects the finished output items.
type responsesStream struct {
	stream
	sequence int
	output   []object
}

func beginResponses(s stream, req *Request, reply Reply) func() {
	out := &responsesStream{stream: s, output: []object{}}
	id := newID("resp")
	response := func(status string, usage object) object {
		return object{"response": object{
			"id": id, "object": "response", "created_at": req.Received.Unix(), "model": req.Model,
			"status": status, "output": out.output, "usage": usage,
		}}
	}

	out.send("created", response("in_progress", nil))
	if reply.Reasoning != "" {
		out.reasoning(reply.Reasoning)
	}
	if reply.Text != "" {
		out.message(reply.Text)
	}
	return func() {
		for _, call := range reply.Calls {
			out.call(call)
		}
		out.send("completed", response("completed", object{
			"input_tokens": reply.InputTokens, "input_tokens_details": object{"cached_tokens": 0},
			"output_tokens": reply.OutputTokens, "output_tokens_details": object{"reasoning_tokens": 0},
			"total_tokens": reply.InputTokens + reply.OutputTokens,
		}))
	}
}

func (s *responsesStream) send(name string, body object) {
	body["sequence_number"] = s.sequence
	s.sequence++
	s.event("response."+name, body)
}

// open announces an item, and returns a function that sends events about it.
func (s *responsesStream) open(item object) func(name string, body object) {
	s.send("output_item.added", object{"output_index": len(s.output), "item": item})
	return func(name string, body object) {
		body["item_id"], body["output_index"] = item["id"], len(s.output)
		s.send(name, body)
	}
}

// close repeats an item with its final fields.
func (s *responsesStream) close(item, final object) {
	maps.Copy(item, final)
	s.send("output_item.done", object{"output_index": len(s.output), "item": item})
	s.output = append(s.output, item)
}

func (s *responsesStream) reasoning(text string) {
	item := object{"id": newID("rs"), "type": "reasoning", "summary": []object{}}
	part := func(text string) object { return object{"type": "summary_text", "text": text} }
	send := s.open(item)
	send("reasoning_summary_part.added", object{"summary_index": 0, "part": part("")})
	for _, piece := range pieces(text) {
		send("reasoning_summary_text.delta", object{"summary_index": 0, "delta": piece})
	}
	send("reasoning_summary_text.done", object{"summary_index": 0, "text": text})
	send("reasoning_summary_part.done", object{"summary_index": 0, "part": part(text)})
	s.close(item, object{"summary": []object{part(text)}, "encrypted_content": signature(text)})
}

func (s *responsesStream) message(text string) {
	item := object{"id": newID("msg"), "type": "message", "role": RoleAssistant, "status": "in_progress", "content": []object{}}
	part := func(text string) object {
		return object{"type": "output_text", "text": text, "annotations": []object{}}
	}
	send := s.open(item)
	send("content_part.added", object{"content_index": 0, "part": part("")})
	for _, piece := range pieces(text) {
		send("output_text.delta", object{"content_index": 0, "delta": piece})
	}
	send("output_text.done", object{"content_index": 0, "text": text})
	send("content_part.done", object{"content_index": 0, "part": part(text)})
	s.close(item, object{"status": "completed", "content": []object{part(text)}})
}

func (s *responsesStream) call(call Call) {
	item := object{
		"id": newID("fc"), "type": "function_call", "status": "in_progress",
		"call_id": call.ID, "name": call.Name, "arguments": "",
	}
	args := string(call.Args)
	send := s.open(item)
	for _, piece := range pieces(args) {
		send("function_call_arguments.delta", object{"delta": piece})
	}
	send("function_call_arguments.done", object{"arguments": args})
	s.close(item, object{"status": "completed", "arguments": args})
}
