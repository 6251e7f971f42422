package agent

import (
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
)

// addImported adds a message from a file. Whoever was not the assistant speaks
// in the user's role, under a label, and the roles are kept alternating.
func (h *history) addImported(entry journal.Entry, said *journal.Imported) {
	switch n := len(h.messages); {
	case strings.TrimSpace(said.Text) == "":
	case said.Role != string(llm.RoleAssistant):
		h.addRequest(entry.Seq, &llm.Message{Role: llm.RoleUser, Text: entry.Speaker() + ": " + said.Text})
	default:
		if n == 0 || h.messages[n-1].Role == llm.RoleAssistant {
			h.addRequest(entry.Seq, &llm.Message{Role: llm.RoleUser, Text: "(no message)"})
		}
		h.add(entry.Seq, &llm.Message{Role: llm.RoleAssistant, Text: said.Text})
	}
}
