package wire

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/llm"
)

// What a model reads in place of something that cannot be sent.
const (
	missingResult = "No result was recorded for this call."
	emptyText     = "(empty)"
	omittedImage  = "[An image was left out: this model reads only text.]"
)

// Turn is a user message, or an assistant message with the results of its
// calls. It is well formed, whatever the history that it came from.
type Turn struct {
	User    *llm.Message   // nil in an assistant's turn
	Parts   []Part         // the assistant's message, in the order it was written
	Results []*llm.Message // one for each call, in the same order

	Reasoning    string // the assistant's readable reasoning
	AfterResults bool   // the turn before this one ended with results
	Marked       bool   // the turn is to end with a cache mark
}

// Part is a piece of an assistant message. A list of them is its llm.Native:
// the order of the pieces and what the provider attached to each. Text and
// calls stay in the message, so that there is one copy of each.
type Part struct {
	Kind PartKind        `json:"kind"`
	Size int             `json:"size,omitempty"` // the bytes of the message's text that it covers
	Data json.RawMessage `json:"data,omitempty"` // the format's own: a signature, a thinking block

	Text string   `json:"-"`
	Call llm.Call `json:"-"`
}

// PartKind tells parts apart.
type PartKind string

// The kinds of part.
const (
	PartText   PartKind = "text"
	PartCall   PartKind = "call"
	PartOpaque PartKind = "opaque" // nothing but Data
)

// turnLength counts the first message and the tool messages that follow it.
func turnLength(messages []*llm.Message) int {
	n := 1
	for n < len(messages) && messages[n].Role == llm.RoleTool {
		n++
	}
	return n
}

// newTurn makes a turn of a message and the tool messages after it, and
// reports whether there is anything to send.
func newTurn(messages []*llm.Message, format string, opts Options) (Turn, bool) {
	first := messages[0]
	if first.Role == llm.RoleUser {
		return Turn{User: sendable(first, opts)}, true
	}
	if first.Role != llm.RoleAssistant || len(first.Calls) == 0 && strings.TrimSpace(first.Text) == "" {
		return Turn{}, false
	}
	turn := Turn{Parts: fill(nativeParts(first, format, opts), first), Reasoning: first.Reasoning}
	for _, call := range first.Calls {
		result := &llm.Message{Text: missingResult, IsError: true}
		answers := func(m *llm.Message) bool { return m.Role == llm.RoleTool && m.CallID == call.ID }
		if i := slices.IndexFunc(messages, answers); i >= 0 {
			result = sendable(messages[i], opts)
		}
		result.CallID, result.CallName = call.ID, ToolName(call.Name)
		turn.Results = append(turn.Results, result)
	}
	return turn, true
}

// sendable copies a user or tool message into a form that servers accept.
func sendable(original *llm.Message, opts Options) *llm.Message {
	m := *original
	if len(m.Images) > 0 && opts.Has(NoImages) {
		m.Text, m.Images = strings.TrimSpace(m.Text+"\n"+omittedImage), nil
	}
	if strings.TrimSpace(m.Text) == "" {
		m.Text = emptyText
		if len(m.Images) > 0 {
			m.Text = "(image)"
		}
	}
	return &m
}

// nativeParts returns the layout of m if this very model wrote it.
func nativeParts(m *llm.Message, format string, opts Options) []Part {
	var parts []Part
	if n := m.Native; n == nil || n.Wire != format || n.Model != opts.Label() || json.Unmarshal(n.Data, &parts) != nil {
		return nil
	}
	return parts
}

// fill deals the text and calls of m out to a layout. What the layout has no
// place for goes at the end, so an empty or outdated layout loses nothing.
func fill(layout []Part, m *llm.Message) []Part {
	var parts []Part
	rest, calls := m.Text, m.Calls
	lastText := -1
	for i, part := range layout {
		if part.Kind == PartText {
			lastText = i
		}
	}
	for i, part := range layout {
		switch part.Kind {
		case PartText:
			n := max(part.Size, 0)
			if i == lastText || n >= len(rest) || !utf8.RuneStart(rest[n]) {
				n = len(rest)
			}
			part.Text, rest = rest[:n], rest[n:]
		case PartCall:
			if len(calls) == 0 {
				continue
			}
			part.Call, calls = sendableCall(calls[0]), calls[1:]
		}
		parts = append(parts, part)
	}
	if rest != "" {
		at := slices.IndexFunc(parts, func(p Part) bool { return p.Kind == PartCall })
		if at < 0 {
			at = len(parts)
		}
		parts = slices.Insert(parts, at, Part{Kind: PartText, Text: rest})
	}
	for _, call := range calls {
		parts = append(parts, Part{Kind: PartCall, Call: sendableCall(call)})
	}
	return parts
}

func sendableCall(call llm.Call) llm.Call {
	return llm.Call{ID: call.ID, Name: ToolName(call.Name), Args: Object(call.Args)}
}
