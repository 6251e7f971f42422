package journal

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Speaker names who an entry is from, or is "" for one that is only bookkeeping.
func (e Entry) Speaker() string {
	switch b := e.Body.(type) {
	case *Request:
		return "user"
	case *Reply:
		return "assistant"
	case *Call:
		return "call " + b.Name
	case *Result:
		if b.Class != "" {
			return fmt.Sprintf("result %s (%s)", b.Status, b.Class)
		}
		return "result " + string(b.Status)
	case *Nudge, *Notice, *TurnEnd:
		return "assay"
	}
	return ""
}

// Text is what an entry says, in full.
func (e Entry) Text() string {
	switch b := e.Body.(type) {
	case *Request:
		return b.Text
	case *Reply:
		return b.Message.Text
	case *Call:
		return plainArguments(b.Args)
	case *Result:
		return b.ForModel()
	case *Nudge:
		return b.Text
	case *Notice:
		return b.Text
	case *TurnEnd:
		return b.describe()
	}
	return ""
}

func (t *TurnEnd) describe() string {
	var lines []string
	if t.Status != StatusDone {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("The turn ended: %s. %s", t.Status, t.Error)))
	}
	if t.Diagnostic != nil {
		lines = append(lines, t.Diagnostic.Reason)
	}
	for _, claim := range t.Unverified {
		lines = append(lines, "Unverified: "+claim)
	}
	return strings.Join(lines, "\n")
}

// plainArguments undoes JSON's escapes, so that a command reads as it ran.
func plainArguments(raw json.RawMessage) string {
	var args map[string]json.RawMessage
	if json.Unmarshal(raw, &args) != nil || len(args) == 0 {
		return string(raw)
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(args)) {
		var value string
		if json.Unmarshal(args[name], &value) != nil {
			value = string(args[name])
		}
		lines = append(lines, name+": "+value)
	}
	return strings.Join(lines, "\n")
}

// Transcript writes entries out in full, each under its number. Their text is
// indented, so that nothing a tool printed can pass for an entry of its own.
func Transcript(entries []Entry) string {
	var b strings.Builder
	for _, entry := range entries {
		if said := strings.TrimRight(entry.Text(), "\n"); said != "" {
			fmt.Fprintf(&b, "#%d %s\n  %s\n", entry.Seq, entry.Speaker(), strings.ReplaceAll(said, "\n", "\n  "))
		}
	}
	return b.String()
}
