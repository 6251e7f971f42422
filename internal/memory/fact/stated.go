package fact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/journal"
)

type speechPatterns struct{ plea, stop, list *regexp.Regexp }

var speech = sync.OnceValue(func() speechPatterns {
	return speechPatterns{
		plea: regexp.MustCompile(`(?i)^(?:(?:please|also|and|oh|ok|okay|hey|hi|btw|by the way|just|assay)[,:]?\s+)*((?:can|could|would|will) you (?:please )?)?` +
			`(?:remember|keep in mind|(?:don['’]t|do not) forget)(?: for (?:later|next time|the future))?(?:,?\s+that\s+|(?: this)?:\s*|,?\s+((?:i|my|we|our)\b))`),
		stop: regexp.MustCompile(`(?i)(\b(?:e\.g|i\.e|etc|vs|mrs?|ms|dr|st)|\.)?[.!?](?:\s+|$)|[。！？]`),
		list: regexp.MustCompile(`(?m)[:：][*_]*\s*$|^\s*([-*+•#]|\d+[.)])`),
	}
})

// Quotes finds the latest of the user's messages that says text in whole
// sentences. A fragment will not do: "I doubt that I like jazz" holds "I like jazz".
func Quotes(entries []journal.Entry, text string) (journal.Citation, bool) {
	want := journal.Wording(text)
	for _, entry := range slices.Backward(entries) {
		request, ok := entry.Body.(*journal.Request)
		if !ok || want == "" || !strings.Contains(journal.Wording(request.Text), want) {
			continue
		}
		said := sentences(request.Text)
		for i := range said {
			plea, _ := pleaIn(said[i])
			if startsRun(want, said[i], said[i+1:]) || startsRun(want, plea, said[i+1:]) {
				return Cite(entry), true
			}
		}
	}
	return journal.Citation{}, false
}

// Cite names an entry.
func Cite(entry journal.Entry) journal.Citation {
	return journal.Citation{Conversation: entry.Conversation, Entry: entry.Seq}
}

// startsRun reports whether want is first, alone or with the sentences that follow it.
func startsRun(want, first string, rest []string) bool {
	for len(journal.Wording(first)) < len(want) && first != "" && len(rest) > 0 {
		first, rest = first+" "+rest[0], rest[1:]
	}
	return journal.Wording(first) == want && !isQuestion(first)
}

func isQuestion(sentence string) bool {
	return strings.HasSuffix(sentence, "?") || strings.HasSuffix(sentence, "？")
}

// Pleas returns what a message asks to have remembered, as in "Remember that I live in Oslo."
func Pleas(message string) (texts []string) {
	for _, sentence := range sentences(message) {
		if text, ok := pleaIn(sentence); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

func pleaIn(sentence string) (string, bool) {
	at := speech().plea.FindStringSubmatchIndex(sentence)
	if at == nil {
		return "", false
	}
	isPolite, text := at[2] >= 0, sentence[at[1]:]
	if at[4] >= 0 {
		text = sentence[at[4]:]
	}
	if isQuestion(text) && !isPolite { // "Remember that bug?"
		return "", false
	}
	text = strings.TrimRight(text, "?")
	return text, journal.Wording(text) != ""
}

// sentences splits the user's own words. A list is one sentence with its lead-in,
// since under "Never:" an item alone says the opposite.
func sentences(message string) (all []string) {
	for _, paragraph := range ownParagraphs(message) {
		start := 0
		for _, stop := range speech().stop.FindAllStringSubmatchIndex(paragraph, -1) {
			if isAbbreviation := stop[2] >= 0; !isAbbreviation && !speech().list.MatchString(paragraph[start:stop[1]]) {
				all, start = append(all, strings.TrimSpace(paragraph[start:stop[1]])), stop[1]
			}
		}
		if rest := strings.TrimSpace(paragraph[start:]); rest != "" {
			all = append(all, rest)
		}
	}
	return all
}

// ownParagraphs leaves out code blocks and quoted lines, which are other people's words.
func ownParagraphs(message string) []string {
	paragraphs, fenced, broken := []string{""}, false, false
	for line := range strings.Lines(message) {
		trimmed, current := strings.TrimSpace(line), &paragraphs[len(paragraphs)-1]
		isFence := strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~")
		switch fenced = fenced != isFence; {
		case fenced || isFence || trimmed == "" || trimmed[0] == '>':
			broken = true
			continue
		case broken && !strings.HasSuffix(strings.TrimSpace(*current), ":") && !strings.ContainsAny(trimmed[:1], "-*+0123456789"):
			paragraphs = append(paragraphs, line)
		default:
			*current += line
		}
		broken = false
	}
	return paragraphs
}
