package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/text"
)

// history is the messages that the model is sent.
type history struct {
	messages []*llm.Message
	seqs     []int64 // the entry behind each message
	bytes    int

	request    *llm.Message // the latest, until it is answered; every compaction keeps it word for word
	requestSeq int64
}

func (h *history) add(seq int64, message *llm.Message) {
	h.messages, h.seqs = append(h.messages, message), append(h.seqs, seq)
	h.bytes += messageSize(message)
}

// addUser keeps the roles alternating, as some chat templates demand, when the
// model never answered what came before.
func (h *history) addUser(seq int64, message *llm.Message) {
	if n := len(h.messages); n > 0 && h.messages[n-1].Role != llm.RoleAssistant {
		h.add(seq, &llm.Message{Role: llm.RoleAssistant, Text: "(no reply)"})
	}
	h.add(seq, message)
}

func (h *history) addRequest(seq int64, message *llm.Message) {
	h.request, h.requestSeq = message, seq
	h.addUser(seq, message)
}

// addSteer also extends the request, so that a compaction keeps these words too.
func (h *history) addSteer(seq int64, words string) {
	message := &llm.Message{Role: llm.RoleUser, Text: "[added while you were working] " + words}
	if h.request != nil {
		whole := *h.request
		whole.Text += "\n\n" + message.Text
		h.request = &whole
	}
	h.addUser(seq, message)
}

// callName is the name that the model used, which differs from the tool's for
// an alias or tool_call. Gemini pairs results by it.
func (h *history) callName(id string) string {
	for _, call := range h.messages[h.lastStep()].Calls {
		if call.ID == id {
			return call.Name
		}
	}
	return ""
}

// lastStep is the index of the last message that is not a tool's.
func (h *history) lastStep() int {
	i := len(h.messages) - 1
	for i > 0 && h.messages[i].Role == llm.RoleTool {
		i--
	}
	return i
}

// SummaryOpening starts the first message of a history that has been summarised.
const SummaryOpening = "<context>\nThe start of this conversation was summarised to save room. This is background, not a request: do not redo what it tells of.\n"

// compacted returns the history that follows a compaction, leaving h as it is.
func (h *history) compacted(c *journal.Compaction) history {
	next := history{request: h.request, requestSeq: h.requestSeq}
	first, _ := slices.BinarySearch(h.seqs, c.KeepFrom)
	if first > 0 {
		opening := llm.Message{Role: llm.RoleUser, Text: SummaryOpening +
			strings.Join(slices.DeleteFunc([]string{c.Summary, c.Excerpts, c.Standing}, func(part string) bool { return part == "" }), "\n\n") + "\n</context>"}
		join := func(message *llm.Message) {
			opening.Text += "\n\n" + message.Text
			opening.Images = append(opening.Images, message.Images...)
		}
		seq := h.seqs[first-1]
		if h.request != nil && h.requestSeq <= seq {
			join(h.request)
		}
		// Some chat templates refuse two user messages in a row.
		if first < len(h.messages) && h.messages[first].Role == llm.RoleUser {
			join(h.messages[first])
			seq = h.seqs[first]
			first++
		}
		next.add(seq, &opening)
	}
	for i := first; i < len(h.messages); i++ {
		message := *h.messages[i]
		message.Native = nil
		if message.Role == llm.RoleTool {
			message.Text = shortened(message.Text, h.seqs[i], c)
		}
		next.add(h.seqs[i], &message)
	}
	return next
}

// shortOutput is the size under which a reference would save nothing.
const shortOutput = 300

func shortened(output string, seq int64, c *journal.Compaction) string {
	reference := fmt.Sprintf("\n[Cut to save room. %s {\"message_id\": %d} shows all of it.]", journal.SearchTool, seq)
	switch {
	case len(output) <= shortOutput:
		return output
	case seq < c.MaskBefore:
		return text.Head(output, shortOutput/2) + reference
	case c.ClipTo > 0 && len(output) > c.ClipTo:
		return text.Clip(output, c.ClipTo-len(reference)) + reference
	}
	return output
}
