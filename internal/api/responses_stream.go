package api

import "net/http"

// responseEvent is any event of a streamed response.
type responseEvent struct {
	Type     string `json:"type"`
	Sequence int    `json:"sequence_number"`

	Response     *response      `json:"response,omitempty"`
	OutputIndex  *int           `json:"output_index,omitempty"`
	Item         *outputMessage `json:"item,omitempty"`
	ItemID       string         `json:"item_id,omitempty"`
	ContentIndex *int           `json:"content_index,omitempty"`
	Part         *outputText    `json:"part,omitempty"`
	Delta        string         `json:"delta,omitempty"`
	Text         *string        `json:"text,omitempty"`
	Logprobs     []struct{}     `json:"logprobs,omitzero"`

	Code    string   `json:"code,omitempty"`
	Message string   `json:"message,omitempty"`
	Error   *refusal `json:"error,omitempty"` // what makes OpenAI's clients raise
}

func streamResponse(w http.ResponseWriter, x *exchange, answer *response) {
	stream := openStream(w, x.stop)
	defer stream.close()
	sequence, item := 0, answer.message("in_progress")
	send := func(kind string, event responseEvent) {
		event.Type, event.Sequence = kind, sequence
		sequence++
		stream.send("event: "+kind+"\n", encode(event))
	}
	sendOfPart := func(kind string, event responseEvent) {
		event.ItemID, event.OutputIndex, event.ContentIndex = item.ID, new(0), new(0)
		send(kind, event)
	}
	send("response.created", responseEvent{Response: answer})
	send("response.in_progress", responseEvent{Response: answer})
	send("response.output_item.added", responseEvent{OutputIndex: new(0), Item: &item})
	sendOfPart("response.content_part.added", responseEvent{Part: &outputText{Type: "output_text"}})

	failure := answer.fill(x, func(piece string) {
		sendOfPart("response.output_text.delta", responseEvent{Delta: piece, Logprobs: []struct{}{}})
	})
	if failure != nil {
		send("error", responseEvent{Code: failure.Code, Message: failure.Message, Error: failure})
		send("response.failed", responseEvent{Response: answer})
		return
	}
	item = answer.Output[0]
	sendOfPart("response.output_text.done", responseEvent{Text: &item.Content[0].Text, Logprobs: []struct{}{}})
	sendOfPart("response.content_part.done", responseEvent{Part: &item.Content[0]})
	send("response.output_item.done", responseEvent{OutputIndex: new(0), Item: &item})
	send("response.completed", responseEvent{Response: answer})
}
