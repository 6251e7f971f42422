package gemini

import (
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/wire"
)

type chunk struct {
	Error      wire.Loose `json:"error"`
	Candidates []struct {
		Content      content `json:"content"`
		FinishReason string  `json:"finishReason"`
	} `json:"candidates"`
	Feedback struct {
		BlockReason string `json:"blockReason"`
	} `json:"promptFeedback"`
	Usage struct {
		Prompt     int `json:"promptTokenCount"`
		Candidates int `json:"candidatesTokenCount"` // without the thoughts
		Thoughts   int `json:"thoughtsTokenCount"`
		Cached     int `json:"cachedContentTokenCount"`
	} `json:"usageMetadata"`
}

// Decode implements wire.Format. The finish reason is the only end marker.
func (Format) Decode(events *wire.Events, draft *wire.Draft) error {
	for c := (chunk{}); events.Next(&c); c = (chunk{}) {
		if c.Error != "" {
			return events.Failure()
		}
		if u := c.Usage; u.Prompt > 0 {
			draft.Usage = llm.Usage{Input: u.Prompt, Output: u.Candidates + u.Thoughts, CacheRead: u.Cached, Reasoning: u.Thoughts}
		}
		if c.Feedback.BlockReason != "" {
			draft.Finish = llm.FinishFiltered
		}
		if len(c.Candidates) == 0 {
			continue
		}
		for _, p := range c.Candidates[0].Content.Parts {
			add(draft, p)
		}
		if reason := c.Candidates[0].FinishReason; reason != "" && reason != "FINISH_REASON_UNSPECIFIED" {
			draft.Finish = finish(reason)
		}
	}
	return events.End(draft.Finish != "")
}

func add(draft *wire.Draft, p part) {
	switch {
	case p.Call != nil:
		call := draft.Call(p.Call.ID, p.Call.Name)
		call.Args = p.Call.Args
		if native := (kept{p.Signature, p.Call.ID}); native != (kept{}) {
			call.Data = wire.JSON(native)
		}
	case p.Text != nil && p.Thought:
		draft.Reasoning(*p.Text)
		if p.Signature != "" {
			draft.Keep(wire.JSON(p))
		}
	default:
		if p.Text != nil {
			draft.Text(*p.Text)
		}
		if p.Signature != "" {
			draft.EndText(wire.JSON(kept{Signature: p.Signature}))
		}
	}
}

func finish(reason string) llm.Finish {
	switch reason {
	case "STOP":
		return llm.FinishStop
	case "MAX_TOKENS":
		return llm.FinishLength
	case "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS":
		return llm.FinishMalformed
	}
	return llm.FinishFiltered // SAFETY, RECITATION and a growing list of others
}
