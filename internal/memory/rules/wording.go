package rules

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const maxRuleBytes = 300

type patterns struct {
	end, opening, condition, order, plain, standing, passing, idiom, next, ofUser, lift *regexp.Regexp
	negative, firm, soft, exception, clause                                             *regexp.Regexp
}

var re = sync.OnceValue(func() patterns {
	const (
		not      = `(?:do not|don['’]?t)`
		standing = `from now on|from here on(?: out)?|going forward|in (?:the )?future|henceforth|as a rule|at all times|under (?:no|any) circumstances|no exceptions`
	)
	compile := func(expr string) *regexp.Regexp { return regexp.MustCompile(`(?i)` + expr) }
	return patterns{
		end: regexp.MustCompile(`[.!?]+(?:\s+|$)|[a-z]{2}\.[A-Z][a-z]+ `),
		opening: compile(`^(?:(?:[-*•]|\d+[.)])\s+|(?:please|pls|also|and|but|oh|ok|okay|no|so|btw|just|seriously|again|by the way|one more thing|` +
			`(?:remember|keep in mind|note)(?: this| that)?|important|(?:(?:new|hard|user|house|standing|my|one) )?rule|i (?:already )?(?:told you|said))\b[\s,:!—–-]+)+`),
		condition: compile(`^(?:` + standing + `|(?:when|whenever|if|for|in|on|before|after|while|every time|each time|any ?time|unless|with)\b[^,:]{1,90}[,:])[\s,:]*(?:please )?`),
		order: compile(`^(?:you(?:['’]re| are| must| should| may| can)(?: to)? |i (?:want|need|expect|would like) you to |(?:make sure|be sure) (?:to|you|that you) |to )?` +
			`(?:never(?:,? ever)?|always|` + not + ` ever)(?: allowed to| to)?,? ([\pL']+)|^i (?:never|always) want\b|^i ` + not + ` ever want\b|^under no circumstances\b|^you(?:['’]re| are) (?:not allowed|forbidden) to\b`),
		plain:    compile(`^(?:` + not + `|no more|stop|avoid|only|you must(?: not|n['’]t)?)\s`),
		standing: compile(`\b(?:` + standing + `|ever again|ever\W*$|again\W*$|any ?more|without (?:asking|checking with|my (?:ok|approval|permission|say))|^(?:please )?remember\b|rule:|^(?:whenever|every time|each time) (?:you|i (?:ask|say|send)))`),
		passing:  compile(`\b(?:for now|for today|today|tonight|this time|right now|just yet|(?:for|in|during) this (?:one|task|run|session|chat|conversation|pr|test|story|essay|exercise|game))\b`),
		idiom: compile(`^(?:mind|again|been|had|has|was|is|seen|heard|done|got|gotten|thought|knew|known|saw|said|went|gone|made|did|felt|came|ran|took|gave|found|met|would|could|have|` +
			`the|a|an|in|on|at|so|too|that|this|it|more|happy|glad|good|nice|great|fun|right|wrong|sure|ever|gonna|thanks|before|once|there|quite|really|\w{2,}[^e]ed|\w{3,}ing|\w+[^su]s)$`),
		next: compile(`(?:[,;]\s+(?:and\s+)?|\s+and\s+)((?:never|always|` + not + ` ever)\s)`),
		ofUser: compile(`^(?:the )?(?:user|they|he|she)(?:['’]s)?\b.{0,40}\b(?:(?:wants?|insists?|requires?|asks?|asked|said|says|told|instructed|demands?|expects?|rule)\b.{0,60}\b(?:never|always|not to|must)|` +
			`(?:never|always) wants|forbids|forbade|does(?: not|n['’]t) (?:want|allow))\b`),
		lift: compile(`\byou(?: can| may|['’]re allowed to| are allowed to)\b.*\b(?:now|again|after all|from now on)\b|\b(?:is|are|['’]s) (?:fine|ok|okay|allowed)\b.*\b(?:now|again|after all|from now on)\b|` +
			`\b(?:forget|drop|remove|scrap|ignore|delete|lift|relax)\b.*\b(?:rule|ban|what i said)\b|\bchanged my mind\b|\bno longer (?:need|have) to\b|\b` + not + ` (?:need|have) to\b.*\bany ?more\b`),

		negative:  compile(`\b(?:never|not|no|dont|stop|avoid\w*|forbid\w*|forbade|banned|prohibited|dislikes?|hates?|off.limits)\b|n['’]t\b`),
		firm:      compile(`\b(?:never|always|must|only|` + not + `|forbid\w*|banned|prohibited|not allowed|requires?|insists?)\b`),
		soft:      compile(`\b(?:prefer\w*|mildly|usually|generally|typically|normally|ideally|mostly|sometimes|occasionally|often|rarely|sparingly|tends?|tr(?:y|ies) to|rather|likes?|dislikes?|fine|ok|okay|acceptable|optional|(?:is|are) allowed|comfortable|open to|not mind|n['’]t mind|(?:can|may) (?:be|use|skip)|(?:if|when|where) (?:possible|practical|convenient|handy|needed|necessary|feasible))\b`),
		exception: compile(`\b(?:unless|except)\b|\b(?:if|when|where) (?:possible|practical|convenient|handy|feasible)\b|\b(?:but|though) (?:it|that|this)(?: is|['’]s) (?:fine|ok|okay|acceptable)\b`),
		clause:    compile(`;\s+|,? (?:but|though|although) |, and `),
	}
})

// sentences splits a text. A line break ends one, since people list rules line by line.
func sentences(text string) (all []string) {
	for line := range strings.Lines(text) {
		start := 0
		for _, at := range re().end.FindAllStringIndex(line, -1) {
			end := at[1]
			if unicode.IsLetter(rune(line[at[0]])) { // two were joined with no space
				end = at[0] + len("xx.")
			} else if before := strings.ToLower(line[start:at[0]]); strings.HasSuffix(before, "e.g") || strings.HasSuffix(before, "i.e") {
				continue
			}
			all, start = append(all, strings.TrimSpace(line[start:end])), end
		}
		all = append(all, strings.TrimSpace(line[start:]))
	}
	return slices.DeleteFunc(all, func(s string) bool { return s == "" || len(s) > maxRuleBytes })
}

// ownSentences leaves out code, quoted lines, questions, and whatever follows words such as "proofread this:".
// Most messages have no word that a rule needs, and are passed over quickly.
func ownSentences(message string) (own []string) {
	if !hasAny(strings.ToLower(message), "never|always|ever|now|forward|future|hence|here on|rule|times|circumst|exception|again|more|without|remember|allowed|forbid|after all|forget|mind|no longer|ban|each time") {
		return nil
	}
	fenced, material := false, false
	for line := range strings.Lines(message) {
		line = strings.TrimSpace(line)
		fence := strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
		if fenced = fenced != fence; fenced || fence || strings.HasPrefix(line, ">") {
			continue
		}
		for _, sentence := range sentences(line) {
			lead, _, introduces := strings.Cut(strings.ToLower(sentence)+" ", ": ")
			if introduces && !hasAny(lead, "rule|remember|important|mind|note|now on|forward|future|always|never|thing|also|when|btw") {
				material = true
			}
			if !material && !strings.HasSuffix(sentence, "?") {
				own = append(own, sentence)
			}
		}
	}
	return own
}

func hasAny(s, parts string) bool {
	for part := range strings.SplitSeq(parts, "|") {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

func lifts(sentence string) bool {
	return re().lift.MatchString(sentence) && !re().order.MatchString(withoutOpening(sentence))
}

func withoutOpening(sentence string) string {
	if opening := re().opening.FindString(sentence); !strings.HasSuffix(strings.ToLower(opening), "no ") {
		return sentence[len(opening):]
	}
	return sentence
}

// inSentence returns the standing orders in a sentence of the user's.
func inSentence(sentence string) []string {
	rule := withoutOpening(sentence)
	condition := re().condition.FindString(rule)
	order := rule[len(condition):]
	switch verb := re().order.FindStringSubmatch(order); {
	case re().passing.MatchString(rule), strings.HasSuffix(rule, ":"):
		return nil
	case verb != nil:
		if re().idiom.MatchString(verb[1]) && !strings.EqualFold(verb[1], "embed") {
			return nil
		}
	case !re().standing.MatchString(sentence):
		return nil
	case re().plain.MatchString(order):
		if hasAny(strings.ToLower(order), "worry|bother|know|care|think|understand|remember|see it|need ") {
			return nil
		}
	case !re().standing.MatchString(condition) || describes(order):
		return nil
	}
	if condition != "" { // it holds for every clause
		return []string{trimmed(rule)}
	}
	var rules []string
	start := 0
	for _, at := range re().next.FindAllStringSubmatchIndex(rule, -1) {
		if len(strings.Fields(rule[start:at[0]])) > 1 {
			rules, start = append(rules, trimmed(rule[start:at[0]])), at[2]
		}
	}
	return append(rules, trimmed(rule[start:]))
}

// describes reports whether a clause starts with a subject, and so gives no order.
func describes(clause string) bool {
	first, _, _ := strings.Cut(strings.ToLower(clause)+" ", " ")
	first, _, _ = strings.Cut(strings.ReplaceAll(first, "’", "'"), "'")
	subjects := strings.Fields("i we it the this that there they he she my our a an things")
	return !hasAny(strings.ToLower(clause), "want you|should|must") && (first == "" || slices.Contains(subjects, first))
}

func trimmed(rule string) string { return strings.TrimRight(rule, ".! ") }

// inNote returns the rules in a note, which speaks to the agent or about the user.
func inNote(note string) (rules []string) {
	for _, sentence := range sentences(note) {
		found := inSentence(sentence)
		if bare := withoutOpening(sentence); found == nil && (re().ofUser.MatchString(sentence) || re().plain.MatchString(bare) && re().firm.MatchString(bare)) {
			found = []string{trimmed(bare)}
		}
		rules = append(rules, found...)
	}
	return rules
}
