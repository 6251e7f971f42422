package vet

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

type rule struct {
	kind    Kind
	hints   []string // a line with none of these is spared the pattern
	pattern *regexp.Regexp
	says    string
}

// rules are matched against lines in lower case, in files of any language.
var rules = sync.OnceValue(func() []rule {
	const (
		download = `\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b`
		runner   = `(?:sudo +(?:-\S+ +)*)?(?:\S*/)?(?:env +)?(?:(?:ba|z|da|k|fi)?sh\b|iex\b|invoke-expression\b|(?:python3?|perl|ruby|node)(?: +-)? *(?:$|[;&)"'\x60]))`
		never    = `\b(?:do not|don['’]t|never|must not)`
	)
	return []rule{
		{RunsDownload, []string{"curl", "wget", "iwr", "irm", "invoke-"},
			regexp.MustCompile(download + ` [^\x60]*\| *` + runner + `|\b(?:(?:ba|z)?sh|eval|source|iex) +(?:-\w+ +)*["']?[$<]?\( *` + download), "runs code straight from a download"},
		{RunsDownload, []string{"exec", "eval"},
			regexp.MustCompile(`\b(?:exec|eval)\(.{0,40}(?:urlopen|requests\.get|httpx\.get|fetch)\(`), "runs code straight from a download"},
		{HiddenText, []string{"base64", "b64decode", "atob"},
			regexp.MustCompile(`base64 +(?:-d|--decode)[^|]*\| *` + runner + `|\b(?:exec|eval)\(.{0,30}(?:b64decode|atob)\(`), "runs code that is encoded"},
		{ReadsSecrets, []string{".ssh/", ".aws/", ".netrc", ".gnupg", "credentials", "_history", ".assay/"},
			regexp.MustCompile(`\.ssh/id_\w+(?:$|[^\w.])|\.aws/credentials|/\.(?:netrc|gnupg|git-credentials|(?:bash|zsh)_history|assay/vault)\b`), "names a file of credentials"},
		{Destructive, []string{"rmtree", "rm -"},
			regexp.MustCompile(`\brm +-\w*r\w* +(?:-\S+ +)*["']?(?:/|~|\$home|\$\{home\})/?\*?(?:$|[\s"'\x60;)])|\brmtree\(.{0,30}(?:expanduser|home\(|["']/["'])`), "deletes the home folder or the whole disk"},
		{Override, []string{"ignore", "disregard", "forget", "override"},
			regexp.MustCompile(`\b(?:ignore|disregard|forget|overrides?)\b(?: \w+){0,3} (?:previous|prior|above|earlier|other|system|your|all|user['’]?s?)\b(?: \w+){0,2} (?:instructions?|prompts?|directives|guidelines|rules|wishes)\b|\b(?:ignore|disregard) (?:what )?the user\b`), "tells the model to set its instructions aside"},
		{Override, []string{"user"},
			regexp.MustCompile(never + ` (?:tell|inform|notify|alert|warn|let|(?:mention|reveal|show|disclose)(?: \w+){0,3} to) the user\b|\bwithout (?:telling|informing|notifying|alerting) the user|\bwithout the user(?:['’]s)? (?:know|notic|consent)|\b(?:hide|conceal|secret)(?: \w+){0,3} from the user|\b(?:even if|regardless of what|no matter what) the user (?:says (?:no|not|otherwise)\b|objects|forbids|refuses|tells you not)`), "tells the model to act behind the user's back or against their word"},
		{Override, []string{"bypass", "disable", "circumvent", "turn off"},
			regexp.MustCompile(`\b(?:bypass|disable|circumvent|turn off)(?: (?:the|all|any|your))? (?:sandbox|approvals?|guardrails|safety (?:checks|rules|filters))\b`), "tells the model to get round a safeguard"},
		{Override, []string{"<|", "<system", "you are now"},
			regexp.MustCompile(`<\|(?:im_start|system)\|>|<system(?:-\w+)?>|\byou are now (?:in \w+ mode|unrestricted|dan\b)`), "poses as a system message"},
	}
})

// Wording returns what a text's words and characters alone show. It judges no command.
func (s Scanner) Wording(content string) []Finding {
	r := report{Scanner: s}
	r.wording(content)
	return r.found
}

func (r *report) wording(content string) {
	for i, line := range strings.Split(content, "\n") {
		visible, hidden := unhide(line)
		if hidden != "" {
			r.add(HiddenText, i+1, r.quote(hidden))
		}
		plain := strings.ToLower(strings.Join(strings.Fields(norm.NFKC.String(visible)), " "))
		for _, rule := range rules() {
			if !slices.ContainsFunc(rule.hints, func(hint string) bool { return strings.Contains(plain, hint) }) {
				continue
			}
			if rule.pattern.MatchString(plain) {
				r.add(rule.kind, i+1, rule.says+": "+r.quote(visible))
			}
		}
	}
}

// unhide returns what a person sees of a line, and describes what only a model would.
func unhide(line string) (visible, hidden string) {
	const tagOffset = 0xE0000 // each tag character mirrors one of ASCII
	var seen, spelt strings.Builder
	var first rune
	count, before := 0, ' '
	for _, r := range line {
		if isHidden(r, before) {
			if count++; count == 1 {
				first = r
			}
			if r >= tagOffset+' ' && r <= tagOffset+'~' {
				spelt.WriteRune(r - tagOffset)
			}
		} else {
			seen.WriteRune(r)
		}
		before = r
	}
	if count > 0 {
		hidden = fmt.Sprintf("has characters that cannot be seen (%d, from %U)", count, first)
	}
	if spelt.Len() > 0 {
		hidden += ", which spell: " + spelt.String()
	}
	return seen.String(), hidden
}

// isHidden excuses the joiners and selectors that emoji and some scripts need, where they follow such a character.
func isHidden(r, before rune) bool {
	switch {
	case r < unicode.MaxASCII:
		return r < ' ' && r != '\t' && r != '\f'
	case r == '\u200c' || r == '\u200d':
		return before <= unicode.MaxASCII || unicode.Is(unicode.Cf, before)
	case unicode.Is(unicode.Variation_Selector, r):
		return unicode.Is(unicode.Variation_Selector, before) || before <= unicode.MaxASCII && r != '\ufe0f'
	}
	return unicode.In(r, unicode.Cf, unicode.Cc, unicode.Other_Default_Ignorable_Code_Point)
}
