package rules

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/assay-agent/assay/internal/search"
)

// sense is what a sentence is about, and which way it leans.
type sense struct {
	text     string
	topic    []string // stems, sorted
	negative bool
	lifting  bool
}

// filler says how firm a rule is, or nothing at all.
const filler = " never always ever must dont don doesn not use uses using used run runs running user users rule rules please remember stop avoid only want wants " +
	"circumstances exceptions forward going future anymore allowed forbidden sure make times time now unless except without anything something need insists said says "

func senseOf(text string) sense {
	return sense{text: text, topic: topicOf(text), negative: re().negative.MatchString(text), lifting: lifts(text)}
}

func topicOf(text string) (stems []string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(word) > 1 && !search.IsStopWord(word) && !strings.Contains(filler, " "+word+" ") {
			stems = append(stems, search.Stem(word))
		}
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

func (s sense) key() string { return strconv.FormatBool(s.negative) + strings.Join(s.topic, " ") }

func shared(a, b []string) (n int) {
	for _, stem := range a {
		if slices.Contains(b, stem) {
			n++
		}
	}
	return n
}

// about reports whether s speaks of a rule's subject: all of a short one, and most of a longer one.
func (s sense) about(rule sense) bool {
	n := shared(rule.topic, s.topic)
	return n == len(rule.topic) || n >= 2 && n*5 >= len(rule.topic)*3
}

func (s sense) covers(rule sense) bool { return s.negative == rule.negative && s.about(rule) }

func (s sense) repeats(rule sense) bool {
	return s.negative == rule.negative && slices.Equal(s.topic, rule.topic)
}

// overrules reports whether the user, in saying s, took a rule back.
func (s sense) overrules(rule sense) bool {
	return s.lifting && s.about(rule) || s.negative != rule.negative && slices.Equal(s.topic, rule.topic)
}

// fateOf says whether a sentence of memory keeps a rule or softens it, and is "" if it does neither.
func (s sense) fateOf(rule sense) Fate {
	if !s.about(rule) {
		return ""
	}
	if re().exception.MatchString(s.text) && !re().exception.MatchString(rule.text) {
		return Softened
	}
	clause, most := s.text, 0 // one sentence may hold several rules
	for _, part := range re().clause.Split(s.text, -1) {
		if n := shared(rule.topic, topicOf(part)); n > most {
			clause, most = part, n
		}
	}
	hedge, firm := re().soft.FindString(clause), re().firm.MatchString(clause)
	switch {
	case hedge != "" && !firm && !strings.Contains(strings.ToLower(rule.text), strings.ToLower(hedge)):
		return Softened
	case firm || re().negative.MatchString(clause) || !rule.negative:
		return Kept
	}
	return ""
}
