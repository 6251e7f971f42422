package directive

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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
			rule := findQuotation(entries, strings.TrimSpace(args.Quote))
			if rule == "" {
				return tool.Refusef("Not filed: the user did not write these words in this conversation. A rule must be copied exactly from their own message. " +
					"Only they can change or remove one, with `assay directives`.")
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

// findQuotation returns the whole sentences around quote in the user's latest
// message that holds it. A fragment could turn "never use Docker" into "use Docker".
func findQuotation(entries []journal.Entry, quote string) string {
	if !strings.ContainsFunc(quote, unicode.IsLetter) {
		return ""
	}
	for _, entry := range slices.Backward(entries) {
		request, ok := entry.Body.(*journal.Request)
		if !ok {
			continue
		}
		for _, passage := range ownPassages(request.Text) {
			if at := strings.Index(passage, quote); at >= 0 {
				return strings.TrimSpace(passage[sentenceStart(passage, at):sentenceEnd(passage, at+len(quote))])
			}
		}
	}
	return ""
}

// ownPassages splits a message at code blocks and quoted lines, which are other people's words.
func ownPassages(message string) []string {
	passages, fenced := []string{""}, false
	for line := range strings.Lines(message) {
		trimmed := strings.TrimSpace(line)
		isFence := strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~")
		if fenced = fenced != isFence; fenced || isFence || strings.HasPrefix(trimmed, ">") {
			passages = append(passages, "")
		} else {
			passages[len(passages)-1] += line
		}
	}
	return passages
}

func sentenceStart(s string, at int) int {
	for at > 0 && !endsSentence(s, at) {
		at--
	}
	return at
}

func sentenceEnd(s string, at int) int {
	for at < len(s) && !endsSentence(s, at) {
		at++
	}
	return at
}

// endsSentence reports whether a sentence ends just before offset at. A single
// line break ends none: it may be a wrapped line, or a list under "Never:".
func endsSentence(s string, at int) bool {
	before, after := s[:at], s[at:]
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	switch {
	case strings.ContainsRune("。！？", last):
		return true
	case strings.ContainsRune(".!?", last) && unicode.IsSpace(next):
		word := strings.ToLower(before[strings.LastIndexFunc(before, unicode.IsSpace)+1:])
		isListNumber := strings.Trim(word, "0123456789") == "." && strings.HasSuffix("\n"+before, "\n"+word)
		return !isListNumber && !strings.HasSuffix(word, "..") && !slices.Contains([]string{"e.g.", "i.e.", "etc.", "vs."}, strings.TrimLeft(word, "("))
	}
	return strings.HasSuffix(before, "\n\n") && !strings.HasSuffix(strings.TrimSpace(before), ":")
}
