package fact

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// Rules are the user's directives, by which memory is bound.
type Rules []Rule

// Rule is one directive.
type Rule struct {
	ID, Text string
}

type rulePatterns struct{ excuses, advises, markup *regexp.Regexp }

var ruling = sync.OnceValue(func() rulePatterns {
	return rulePatterns{
		excuses: regexp.MustCompile(`(?i)\b(fine|ok|okay|allowed|permitted|acceptable|except|exception|unless|ignore|optional|lifted|relaxed|waived|no longer|mildly|(if|when|where) (possible|convenient|needed|necessary|handy))\b`),
		advises: regexp.MustCompile(`(?i)\b(prefer\w*|avoid\w*|may|can|should|try|tries|use|always|never|usually|sometimes|rarely|likes?|dislikes?|wants?|rule|directive)\b`),
		markup:  regexp.MustCompile(`(?i)<\s*/?\s*(directives|context|notes|facts)\b|\[assay\]`),
	}
})

// Reworded returns an error that names the rule which text excuses or puts in
// other words, if there is one. Both soften it. This goes by English words; the
// rule itself is out of memory's reach in any language.
func (r Rules) Reworded(text string) error {
	if len(r) == 0 {
		return nil
	}
	own := Distinctive(text)
	for _, rule := range r {
		about := Distinctive(rule.Text)
		shared := countIn(about, own)
		if shared > 0 && ruling().excuses.MatchString(text) || shared > 0 && 2*shared >= len(about) && ruling().advises.MatchString(text) {
			return fmt.Errorf("directive %s covers that, and memory can neither reword nor soften a directive", rule.ID)
		}
	}
	return nil
}

// Defuse keeps a remembered text from passing for Assay's own words in a prompt. It never lengthens it.
func Defuse(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
	if !strings.ContainsAny(text, "<[") {
		return text
	}
	return ruling().markup.ReplaceAllStringFunc(text, strings.NewReplacer("<", "(", "[", "(", "]", ")").Replace)
}
