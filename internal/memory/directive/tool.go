package directive

import (
	"context"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
)

// ToolName is the name of the tool that files a rule.
const ToolName = "add_directive"

type quoteArgs struct {
	Quote string `json:"quote"`
}

// Tool lets the agent file a rule that the user stated, and nothing else: it
// cannot reword one, change one or remove one.
func (b Book) Tool() *tool.Tool {
	return tool.New(tool.Def[quoteArgs]{
		Name:        ToolName,
		Description: "Keep a rule that the user stated for all future work, by quoting their sentence exactly.",
		Keywords:    "rule always never directive remember",
		Run: func(ctx context.Context, args quoteArgs) tool.Result {
			conversation := agent.TurnOf(ctx).Conversation()
			entries, err := conversation.Entries(0)
			if err != nil {
				return tool.Failf(tool.ClassUnknown, "%v", err)
			}
			history, err := b.History()
			if err != nil {
				return tool.Failf(tool.ClassUnknown, "%v", err)
			}
			rule, err := findQuotation(entries, strings.TrimSpace(args.Quote), history)
			if err != nil {
				return tool.Refusef("Not filed: %v. A rule must be copied exactly from their own message. Only they can change or remove one, with `assay directives`.", err)
			}
			added, err := b.Add(journal.Directive{Text: rule, QuotedFrom: conversation.ID})
			if err != nil {
				return tool.Failf(tool.ClassLasting, "Not filed: %v.", err)
			}
			result := tool.OK("Filed.")
			result.Notes = []tool.Note{{Kind: "directive_added", TellUser: true, Text: fmt.Sprintf("Directive %s: %s (the user can undo this with `assay directives remove %[1]s`)", added.ID, added.Text)}}
			return result
		},
	})
}
