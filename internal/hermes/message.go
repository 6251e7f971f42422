package hermes

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/text"
)

func messageColumns() []string {
	return []string{"role", "content", "tool_calls", "tool_call_id", "timestamp", "reasoning", "active", "compacted"}
}

// message is a row of the table messages.
type message struct {
	id                            int64
	role, text, reasoning, callID string
	calls                         []llm.Call // with Hermes's ids, which may be empty or come again
	stamp                         float64
	time                          time.Time
	active, undone                bool
	size                          int
}

func messageOf(row Row) *message {
	cells := row.Cells
	m := &message{
		id: row.ID, role: cells[0].String(), text: contentOf(cells[1].String()), calls: callsOf(cells[2].String()), callID: cells[3].String(),
		stamp: cells[4].Float(), time: cells[4].Time(), reasoning: cells[5].String(), active: cells[6].Null() || cells[6].Int() != 0,
	}
	m.undone = !m.active && cells[7].Int() == 0
	m.size = 300 + len(m.text) + len(m.reasoning) + len(cells[2].String())
	return m
}

// all is everything that the row says.
func (m *message) all() string {
	said := m.text + "\n" + m.reasoning
	for _, call := range m.calls {
		said += "\n" + string(call.Args)
	}
	return strings.TrimSpace(said)
}

// contentOf keeps the text of content in several parts, and names the rest.
func contentOf(content string) string {
	encoded, several := strings.CutPrefix(content, "\x00json:")
	if !several {
		return content
	}
	parts := gjson.Parse(encoded)
	if inner := parts.Get("content"); parts.IsObject() && inner.Exists() {
		parts = inner
	}
	var said []string
	for _, part := range parts.Array() {
		switch kind, words := part.Get("type").Str, part.Get("text"); {
		case words.Exists():
			said = append(said, words.String())
		case strings.Contains(kind, "image"):
			said = append(said, "[an image]")
		case kind != "":
			said = append(said, "[an attachment]")
		default:
			said = append(said, part.String())
		}
	}
	return strings.Join(said, "\n")
}

const maxCalls = 1000 // of one message

func callsOf(encoded string) (calls []llm.Call) {
	if encoded == "" {
		return nil
	}
	for _, item := range gjson.Parse(encoded).Array() {
		id := cmp.Or(item.Get("id").Str, item.Get("call_id").Str)
		if function := item.Get("function"); function.IsObject() {
			item = function
		}
		name, args := item.Get("name").Str, argumentsOf(item)
		if name == "tool_call" { // a deferred tool
			if inner := gjson.Parse(args); inner.Get("name").Str != "" {
				name, args = inner.Get("name").Str, argumentsOf(inner)
			}
		}
		if name == "" || len(calls) == maxCalls {
			continue
		}
		var compact bytes.Buffer
		if json.Compact(&compact, []byte(cmp.Or(args, "{}"))) != nil || compact.Bytes()[0] != '{' {
			unread, _ := json.Marshal(struct {
				Arguments string `json:"arguments"`
			}{args}) // a string cannot fail
			compact = *bytes.NewBuffer(unread)
		}
		calls = append(calls, llm.Call{ID: id, Name: ToolName(name), Args: compact.Bytes()})
	}
	return calls
}

func argumentsOf(call gjson.Result) string {
	return strings.ToValidUTF8(call.Get("arguments").String(), "\uFFFD")
}

// ToolName gives Assay's name for a tool of Hermes's, in a form that every provider accepts.
func ToolName(name string) string {
	switch name {
	case "process_manage", "cronjob_manage":
		return strings.TrimSuffix(name, "_manage")
	case "todo_list":
		return "todo"
	}
	const longest = 64
	return text.Head(strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, name), longest)
}

// summary returns the text of a row that stands for messages which were summarised away.
func (m *message) summary() (summary string, ok bool) {
	summary = m.text
	if strings.HasPrefix(summary, "[PRIOR CONTEXT") { // it was joined to a copy of a message
		_, summary, _ = strings.Cut(summary, "SUMMARY BELOW]")
	}
	summary = strings.TrimSpace(summary)
	if m.role == roleTool || !strings.HasPrefix(summary, "[CONTEXT COMPACTION") && !strings.HasPrefix(summary, "[CONTEXT SUMMARY]:") {
		return "", false
	}
	summary, _, _ = strings.Cut(summary, "--- END OF CONTEXT SUMMARY")
	return strings.TrimSpace(summary), true
}

const (
	roleUser      = string(llm.RoleUser)
	roleAssistant = string(llm.RoleAssistant)
	roleTool      = string(llm.RoleTool)
)
