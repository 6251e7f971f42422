package fact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/journal"
)

type sentenceShapes struct{ statement, single, change, number *regexp.Regexp }

var shapes = sync.OnceValue(func() sentenceShapes {
	return sentenceShapes{
		statement: regexp.MustCompile(`^((?:\S+ ){1,8}?)(?:now )?(is|are|lives? in|(?:runs?|listens?) on) (?:now )?(.+?)(?: now)?$`),
		single:    regexp.MustCompile(`\b(favou?rite|preferred|default|current|name|birthday|time ?zone|address) .*\b(is|are)$|\blives? in$`),
		change:    regexp.MustCompile(`\bnow\b`),
		number:    regexp.MustCompile(`\d+`),
	}
})

// statement is a sentence such as "my editor | is | vim".
type statement struct {
	subject, verb, value string
	isChange             bool
}

func parseStatement(text string) (statement, bool) {
	wording := journal.Wording(text)
	parts := shapes().statement.FindStringSubmatch(wording)
	if parts == nil || strings.Contains(wording, ". ") {
		return statement{}, false
	}
	s := statement{strings.TrimSpace(parts[1]), parts[2], parts[3], shapes().change.MatchString(wording)}
	return s, !slices.Contains([]string{"it", "this", "that", "there", "they", "these", "those", "he", "she", "we", "you"}, s.subject)
}

// updatedBy returns the one fact that text plainly updates, or nil. In doubt both
// stay: "my dog is brown" says nothing against "my dog is old".
func (tx Tx) updatedBy(text string) (*Fact, error) {
	next, ok := parseStatement(text)
	if !ok {
		return nil, nil
	}
	rivals, err := tx.Starting(next.subject)
	rivals = slices.DeleteFunc(rivals, func(f Fact) bool {
		old, ok := parseStatement(f.Text)
		return !ok || !next.updates(old)
	})
	if len(rivals) != 1 {
		return nil, err
	}
	return &rivals[0], err
}

func (s statement) updates(old statement) bool {
	if s.subject != old.subject || s.verb != old.verb {
		return false
	}
	form := func(value string) string { return shapes().number.ReplaceAllString(value, "0") }
	if form(s.value) == form(old.value) {
		return true
	}
	words, oldWords := strings.Fields(s.value), strings.Fields(old.value)
	alike := len(words) == len(oldWords) && len(words) <= 2 || words[0] == oldWords[0] || strings.HasPrefix(s.verb, "live")
	return alike && (s.isChange && strings.Contains(form(s.value), "0") == strings.Contains(form(old.value), "0") || shapes().single.MatchString(s.subject+" "+s.verb))
}
