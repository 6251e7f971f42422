package responses

import (
	"cmp"
	"encoding/json"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/wire"
)

type event struct {
	Type         string     `json:"type"`
	Error        wire.Loose `json:"error"`
	Index        int        `json:"output_index"`
	SummaryIndex int        `json:"summary_index"`
	Delta        string     `json:"delta"`
	Item         item       `json:"item"`
	Response     response   `json:"response"`
}

type response struct {
	Status     string `json:"status"`
	Output     []item `json:"output"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input        int     `json:"input_tokens"`
		Output       int     `json:"output_tokens"`
		Cost         float64 `json:"cost"`
		InputDetails struct {
			Cached     int `json:"cached_tokens"`
			CacheWrite int `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
		OutputDetails struct {
			Reasoning int `json:"reasoning_tokens"`
		} `json:"output_tokens_details"`
	} `json:"usage"`
}

type item struct {
	reasoningItem
	Phase     string     `json:"phase"`
	CallID    string     `json:"call_id"`
	Name      string     `json:"name"`
	Arguments wire.Loose `json:"arguments"`
}

// reasoningItem has the fields of a reasoning item that are accepted back.
type reasoningItem struct {
	Type      string            `json:"type"`
	ID        string            `json:"id,omitempty"`
	Summary   []json.RawMessage `json:"summary"`
	Content   []content         `json:"content,omitempty"`
	Encrypted string            `json:"encrypted_content,omitempty"`
}

type decoder struct {
	draft    *wire.Draft
	calls    map[int]*wire.DraftPart // those that are not done
	streamed bool                    // the text of the current message came in deltas
	seen     bool                    // any output came before the final event
	refused  bool
}

// Decode implements wire.Format.
func (Format) Decode(events *wire.Events, draft *wire.Draft) error {
	d := decoder{draft: draft, calls: map[int]*wire.DraftPart{}}
	for e := (event{}); events.Next(&e); e = (event{}) {
		if e.Error != "" || e.Type == "error" || e.Type == "response.failed" || e.Response.Status == "failed" {
			return events.Failure()
		}
		switch e.Type {
		case "response.output_text.delta", "response.refusal.delta":
			draft.Text(e.Delta)
			d.streamed, d.seen = true, true
		case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
			draft.Reasoning(e.Delta)
		case "response.reasoning_summary_part.added":
			if e.SummaryIndex > 0 {
				draft.Reasoning("\n\n")
			}
		case "response.output_item.added":
			if e.Item.Type == "function_call" {
				d.calls[e.Index] = draft.Call(e.Item.CallID, e.Item.Name)
			}
		case "response.function_call_arguments.delta":
			if call := d.calls[e.Index]; call != nil {
				call.Args = append(call.Args, e.Delta...)
			}
		case "response.output_item.done":
			d.done(e.Index, e.Item)
		case "response.completed", "response.incomplete":
			d.finish(e.Response, e.Type == "response.incomplete" || e.Response.Status == "incomplete")
			return nil
		}
	}
	return events.End(false)
}

func (d *decoder) done(index int, it item) {
	d.seen = true
	switch it.Type {
	case "message":
		for _, c := range it.Content {
			if !d.streamed {
				d.draft.Text(c.Text + c.Refusal)
			}
			d.refused = d.refused || c.Refusal != ""
		}
		var phase json.RawMessage
		if it.Phase != "" {
			phase = wire.JSON(it.Phase)
		}
		d.draft.EndText(phase)
		d.streamed = false
	case "function_call":
		call := d.calls[index]
		if call == nil {
			call = d.draft.Call(it.CallID, it.Name)
		}
		delete(d.calls, index)
		call.ID, call.Name = cmp.Or(it.CallID, call.ID), cmp.Or(it.Name, call.Name)
		if it.Arguments != "" {
			call.Args = []byte(it.Arguments)
		}
	case "reasoning":
		// An item with only an id refers to something that was not stored.
		if it.Encrypted != "" || len(it.Content) > 0 {
			it.Summary = append([]json.RawMessage{}, it.Summary...) // required, and never null
			d.draft.Keep(wire.JSON(it.reasoningItem))
		}
	}
}

func (d *decoder) finish(r response, incomplete bool) {
	if !d.seen {
		for i, it := range r.Output {
			d.done(i, it)
		}
	}
	u := r.Usage
	d.draft.Usage = llm.Usage{
		Input: u.Input, Output: u.Output, Reasoning: u.OutputDetails.Reasoning,
		CacheRead: u.InputDetails.Cached, CacheWrite: u.InputDetails.CacheWrite, CostUSD: u.Cost,
	}
	switch {
	case d.refused || r.Incomplete.Reason == "content_filter":
		d.draft.Finish = llm.FinishFiltered
	case incomplete:
		d.draft.Finish = llm.FinishLength
	}
}
