package search

import (
	"strings"
	"sync"
)

// Stem gives the forms of a lower-case English word one spelling, by Porter's
// rules (1980) and a list of irregular forms. Other words stay as they are.
func Stem(word string) string {
	if base, ok := irregular()[word]; ok {
		word = base
	}
	if len(word) < 3 || strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return word
	}
	word = stripInflection(word)
	word = replaceSuffix(word, 0, "ational", "ate", "tional", "tion", "enci", "ence", "anci", "ance", "izer", "ize", "bli", "ble",
		"alli", "al", "entli", "ent", "eli", "e", "ousli", "ous", "ization", "ize", "ation", "ate", "ator", "ate", "alism", "al",
		"iveness", "ive", "fulness", "ful", "ousness", "ous", "aliti", "al", "iviti", "ive", "biliti", "ble", "logi", "log")
	word = replaceSuffix(word, 0, "icate", "ic", "ative", "", "alize", "al", "iciti", "ic", "ical", "ic", "ful", "", "ness", "")
	word = replaceSuffix(word, 1, "al", "", "ance", "", "ence", "", "er", "", "ic", "", "able", "", "ible", "", "ant", "", "ement", "",
		"ment", "", "ent", "", "ou", "", "ism", "", "ate", "", "iti", "", "ous", "", "ive", "", "ize", "")
	if stem, ok := strings.CutSuffix(word, "ion"); ok && measure(stem) > 1 && strings.ContainsAny(stem[len(stem)-1:], "st") {
		word = stem
	}
	if stem, ok := strings.CutSuffix(word, "e"); ok && (measure(stem) > 1 || measure(stem) == 1 && !endsShort(stem)) {
		word = stem
	}
	if strings.HasSuffix(word, "ll") && measure(word) > 1 {
		word = word[:len(word)-1]
	}
	return word
}

func stripInflection(word string) string {
	word = replaceSuffix(word, -1, "sses", "ss", "ies", "i", "ss", "ss", "s", "")
	stem, ok := strings.CutSuffix(word, "ed")
	if !ok {
		stem, ok = strings.CutSuffix(word, "ing")
	}
	switch last := len(stem) - 1; {
	case strings.HasSuffix(word, "eed"):
		word = replaceSuffix(word, 0, "eed", "ee")
	case !ok || !hasVowel(stem):
	case last > 0 && stem[last] == stem[last-1] && isConsonant(stem, last) && !strings.ContainsAny(stem[last:], "lsz"):
		word = stem[:last]
	case strings.HasSuffix(stem, "at"), strings.HasSuffix(stem, "bl"), strings.HasSuffix(stem, "iz"), measure(stem) == 1 && endsShort(stem):
		word = stem + "e"
	default:
		word = stem
	}
	if stem, ok := strings.CutSuffix(word, "y"); ok && hasVowel(stem) {
		return stem + "i"
	}
	return word
}

// replaceSuffix applies the first pair that fits, if the measure of what precedes it is above least.
func replaceSuffix(word string, least int, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		if stem, ok := strings.CutSuffix(word, pairs[i]); ok {
			if measure(stem) > least {
				return stem + pairs[i+1]
			}
			break
		}
	}
	return word
}

func isConsonant(word string, i int) bool {
	switch word[i] {
	case 'a', 'e', 'i', 'o', 'u':
		return false
	case 'y':
		return i == 0 || !isConsonant(word, i-1)
	}
	return true
}

// measure counts the places where a consonant follows a vowel.
func measure(word string) (count int) {
	for i := 1; i < len(word); i++ {
		if isConsonant(word, i) && !isConsonant(word, i-1) {
			count++
		}
	}
	return count
}

func hasVowel(word string) bool {
	return word != "" && (measure(word) > 0 || !isConsonant(word, len(word)-1))
}

// endsShort is true of "hop", and not of "hoop" or "box".
func endsShort(word string) bool {
	n := len(word)
	return n >= 3 && isConsonant(word, n-3) && !isConsonant(word, n-2) && isConsonant(word, n-1) && !strings.ContainsAny(word[n-1:], "wxy")
}

// irregular leaves out the forms that are also other words, such as "left" and "bit".
var irregular = sync.OnceValue(func() map[string]string {
	forms := map[string]string{}
	for group := range strings.SplitSeq(`become became, begin began begun, blow blew blown, break broke broken, bring brought,
		build built, buy bought, catch caught, child children, choose chose chosen, come came, deal dealt, dig dug, draw drew drawn,
		drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found,
		fly flew flown flies, foot feet, forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went gone goes,
		grow grew grown, hang hung, hear heard, hide hid hidden, hold held, index indices, keep kept, know knew known, lead led,
		learn learnt, lend lent, lose lost, make made, man men, mean meant, meet met, mouse mice, pay paid, person people,
		ride rode ridden, run ran, say said, see saw seen, seek sought, sell sold, send sent, shoot shot, show shown, sing sang sung,
		sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen, stick stuck, swim swam swum,
		take took taken, teach taught, tell told, think thought, throw threw thrown, tooth teeth, try tried tries,
		understand understood, wake woke woken, wear wore worn, win won, woman women, write wrote written`, ",") {
		words := strings.Fields(group)
		for _, form := range words[1:] {
			forms[form] = words[0]
		}
	}
	return forms
})
