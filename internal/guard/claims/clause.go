package claims

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

// word is a word of the answer without the punctuation and markup around it.
type word struct {
	text  string
	lower string
	code  bool // it is in backticks
	quote bool // it is in quotation marks
	pause bool // a comma or colon follows it

	listed bool // it is an entry under a heading such as "Files changed"
}

// clause is a sentence, or a part of one that can be true by itself.
type clause []word

// maxClauseWords bounds the work on text with no punctuation.
const maxClauseWords = 120

// Words after which the rest of a clause is no statement of fact.
const (
	negations = "not no never none neither nor cannot unable without nothing unverified untested failed couldn't can't didn't don't doesn't " +
		"haven't hasn't hadn't isn't aren't wasn't weren't won't wouldn't shouldn't"
	hedges = "if unless whether until once when whenever should would could can may might must will shall i'll we'll you'll it'll i'd let let's " +
		"need needs want wants try trying ensure ensures sure expect expected hope hopefully assume assuming likely probably presumably maybe " +
		"please recommend suggest consider example e.g suppose goal todo next earlier initially originally says said claims " +
		"means typically usually generally normally often"
	// orders are the verbs that start advice.
	orders = "run rerun re-run create add edit update put make check verify confirm open save write use change remove delete copy commit push set see visit go get keep"
)

// clauses splits an answer's prose. Code blocks, quotations and questions are left out.
func clauses(answer string) (all []clause) {
	fenced, advice, deed := false, false, ""
	for line := range strings.Lines(strings.ReplaceAll(answer, "’", "'")) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			fenced = !fenced
			continue
		}
		if fenced || line == "" || line[0] == '>' || strings.HasPrefix(line, "- [ ]") {
			continue
		}
		item := strings.TrimLeft(line, "-*•+0123456789.) ")
		isItem := item != line && !strings.HasPrefix(line, "**")
		if isItem && advice {
			continue
		}
		if isItem || line[0] == '|' {
			all = append(all, listedFiles(deed, item)...)
		} else {
			heading, rest, _ := strings.Cut(line, ":")
			if deed == "" || !startsWithFile(line) {
				deed = deedOf(heading)
			} else {
				rest = line
			}
			all = append(all, listedFiles(deed, rest)...)
		}
		if !isItem {
			advice = introducesAdvice(line)
		} else if line[0] < '0' || line[0] > '9' {
			line = strings.TrimLeft(line, "-*•+ ")
		}
		all = append(all, split(line)...)
	}
	return all
}

// introducesAdvice recognises a heading such as "Next steps:", whose list is yet to be done.
func introducesAdvice(line string) bool {
	line = strings.ToLower(strings.TrimRight(line, "* "))
	if !strings.HasSuffix(line, ":") && line[:min(1, len(line))] != "#" && !strings.HasPrefix(line, "**") {
		return false
	}
	return slices.ContainsFunc(strings.Fields(line), func(w string) bool {
		return shellscan.Among(strings.Trim(w, "*:#,"), "next plan todo remaining criteria suggest suggestions recommend recommendations example examples could should would will")
	})
}

func split(line string) (done []clause) {
	var current clause
	sentence := 0 // the index in done of the sentence's first clause
	code, quote := false, false
	flush := func() {
		if len(current) > 0 {
			done, current = append(done, current), nil
		}
	}
	for field := range strings.FieldsSeq(strings.ReplaceAll(line, "](", "] (")) {
		ticks, marks := strings.Count(field, "`"), strings.Count(field, `"`)+strings.Count(field, "“")+strings.Count(field, "”")
		bare := strings.TrimRight(field, "*_)]\"”")
		w := word{code: code || ticks > 0, quote: quote || marks > 0, pause: strings.HasSuffix(bare, ",") || strings.HasSuffix(bare, ":")}
		code, quote = code != (ticks%2 == 1), quote != (marks%2 == 1)
		w.text = strings.TrimRight(strings.TrimLeft(field, "`*([<\"'“|#"), "`*)]>\"'”.,:;!?|")
		w.lower = strings.ToLower(w.text)
		if !w.code && shellscan.Among(w.lower, "but however although though — –") {
			flush()
			continue
		}
		if w.text != "" {
			current = append(current, w)
		}
		switch {
		case len(current) >= maxClauseWords:
			flush()
		case code || w.lower == "e.g" || w.lower == "i.e":
		case strings.HasSuffix(bare, "?"):
			done, current = done[:sentence], nil
		case strings.HasSuffix(bare, ";"):
			flush()
		case strings.HasSuffix(bare, "."), strings.HasSuffix(bare, "!"):
			flush()
			sentence = len(done)
		}
	}
	flush()
	return done
}

func (c clause) String() string {
	texts := make([]string, len(c))
	for i, w := range c {
		texts[i] = w.text
	}
	return strings.Join(texts, " ")
}

// is reports whether word i exists and is in the spaced list.
func (c clause) is(i int, list string) bool {
	return i >= 0 && i < len(c) && shellscan.Among(c[i].lower, list)
}

// has reports whether a word of prose in c[from:to] is in the spaced list.
func (c clause) has(from, to int, list string) bool {
	return slices.ContainsFunc(c[max(from, 0):min(to, len(c))], func(w word) bool { return !w.code && shellscan.Among(w.lower, list) })
}

// asserts reports whether the clause states what word i says as a fact.
func (c clause) asserts(i int) bool {
	// "I could not see why, so I rewrote it" starts afresh at its second "I".
	for j := i - 1; j > 0; j-- {
		if c.is(j, "i i've") && c.is(j-1, "so and") && !c.has(0, j, "if unless once when") {
			return c[j:].asserts(i - j)
		}
	}
	if c.has(0, i, hedges) || c.is(0, "previously before") || c.isOrder() {
		return false
	}
	// A negation reaches to the next comma or "and".
	start := i
	for start > 0 && !c[start-1].pause && !c.is(start-1, "and so") {
		start--
	}
	return !c.has(start, i, negations)
}

// isOrder recognises advice, such as "Then run the tests".
func (c clause) isOrder() bool {
	i := 0
	for c.is(i, "then now first just also finally and") {
		i++
	}
	if c.is(i, "to") {
		return true
	}
	return c.is(i, orders) && !c[i].code && !c[i].pause && !c.is(i+1, "test tests build vet complete completed succeeded passed passes is was") &&
		!slices.ContainsFunc(c[i:min(i+3, len(c))], func(w word) bool { return isHash(w.text) })
}
