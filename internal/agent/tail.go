package agent

import (
	"slices"

	"github.com/assay-agent/assay/internal/llm"
)

// answerStart is the index of the closing answer, if there is one that fits in bytes, and else the end.
func (h *history) answerStart(bytes int) int {
	last := len(h.messages) - 1
	if answer := h.messages[last]; answer.Role == llm.RoleAssistant && messageSize(answer) <= bytes {
		return last
	}
	return last + 1
}

// tailStart is the index from which messages are kept: as many as fit in
// bytes, and never a result without its call. The newest step is kept if it is
// a request or the model's own words in it fit, since its results can be cut.
func (h *history) tailStart(bytes int) int {
	start := h.lastStep()
	if h.seqs[start] != h.requestSeq && messageSize(h.messages[start]) > 2*bytes {
		return len(h.messages)
	}
	for i, message := range slices.Backward(h.messages) {
		if bytes -= messageSize(message); bytes < 0 {
			break
		}
		if message.Role != llm.RoleTool {
			start = i
		}
	}
	return start
}

// worthSummarising reports whether the messages before cut hold more than
// bytes, leaving aside the request, which stays in any case.
func (h *history) worthSummarising(cut, bytes int) bool {
	for _, message := range h.messages[:cut] {
		bytes -= messageSize(message)
	}
	if h.request != nil && h.requestSeq < h.seqAt(cut) {
		bytes += messageSize(h.request)
	}
	return cut > 0 && bytes < 0
}

func (h *history) seqAt(i int) int64 {
	if i == len(h.seqs) {
		return h.seqs[i-1] + 1
	}
	return h.seqs[i]
}
