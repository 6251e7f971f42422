// Package window accounts for what fills a conversation's context, and speaks
// up when that is mostly noise or the model seems to have stopped thinking.
package window

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/llm"
)

const outputSuffix = " output"

// Part is all that the messages hold of one sort.
type Part struct {
	Name      string `json:"name"`
	Bytes     int    `json:"bytes"`
	LowSignal bool   `json:"low_signal,omitempty"`
}

// Tally sorts a history's bytes into parts. It looks at each message once.
type Tally struct {
	Parts          []Part // in order of appearance
	Bytes          int
	LowSignalBytes int

	first    *llm.Message
	seen     int
	calls    []llm.Call // those of the latest reply
	outputs  map[uint64]bool
	seed     maphash.Seed
	thoughts []thought
}

// thought is how much a reply reasoned, and how long the history then was.
type thought struct{ bytes, after int }

// Update catches up with a history, and starts again if that has been rewritten.
func (t *Tally) Update(messages []*llm.Message) {
	if t.outputs == nil || len(messages) < t.seen || len(messages) > 0 && messages[0] != t.first {
		*t = Tally{outputs: map[uint64]bool{}, seed: maphash.MakeSeed()}
	}
	for _, message := range messages[t.seen:] {
		t.first = messages[0]
		t.count(message)
	}
	t.seen = len(messages)
}

func (t *Tally) count(message *llm.Message) {
	size := agent.MessageBytes(message)
	switch message.Role {
	case llm.RoleAssistant:
		t.calls, t.thoughts = message.Calls, append(t.thoughts, thought{len(message.Reasoning), t.Bytes})
		for _, call := range message.Calls {
			t.add("tool calls", len(call.Args), false)
			size -= len(call.Args)
		}
		t.add("replies", size, false)
	case llm.RoleTool:
		call := llm.Call{Name: message.CallName}
		if i := slices.IndexFunc(t.calls, func(c llm.Call) bool { return c.ID == message.CallID }); i >= 0 {
			call = t.calls[i]
		}
		t.addMaterial(toolName(call)+outputSuffix, fileRead(call.Args), message.Text, size)
	default:
		t.countUser(message.Text, size)
	}
}

func (t *Tally) countUser(said string, size int) {
	for strings.HasPrefix(said, "<context>\n") {
		name := "notes from Assay"
		if strings.HasPrefix(said, agent.SummaryOpening) {
			name = "summary"
		}
		_, rest, _ := strings.Cut(said, "\n</context>")
		rest = strings.TrimLeft(rest, "\n")
		t.add(name, len(said)-len(rest), false)
		said, size = rest, size-(len(said)-len(rest))
	}
	if strings.HasPrefix(said, "[assay] ") {
		t.add("notes from Assay", size, false)
	} else {
		t.addMaterial("your messages", "", said, size)
	}
}

func (t *Tally) addMaterial(name, file, text string, size int) {
	low := t.lowSignal(file, text)
	if len(text) >= leastJudged {
		t.outputs[maphash.String(t.seed, text)] = true
	}
	t.add(cmp.Or(low, name), size, low != "")
}

func (t *Tally) add(name string, bytes int, lowSignal bool) {
	i := slices.IndexFunc(t.Parts, func(part Part) bool { return part.Name == name })
	if i < 0 {
		i, t.Parts = len(t.Parts), append(t.Parts, Part{Name: name, LowSignal: lowSignal})
	}
	t.Parts[i].Bytes += bytes
	if t.Bytes += bytes; lowSignal {
		t.LowSignalBytes += bytes
	}
}
