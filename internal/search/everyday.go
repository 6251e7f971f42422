package search

import (
	_ "embed"
	"strings"
	"sync"
	"unicode"
)

//go:embed everyday.txt
var everydayList string

var everydayWords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(everydayList) {
		set[word] = true
	}
	return set
})

// IsEveryday reports whether a lower-case word turns up in requests on any
// topic, as "file", "making" and "2" do. Such a word helps to rank, but sharing
// it does not make two texts related. A small collection cannot learn this
// from its own word counts.
func IsEveryday(word string) bool {
	const shortNumber = 2 // longer ones are often error codes and ports
	if len(word) == 1 || IsStopWord(word) || len(word) <= shortNumber && !strings.ContainsFunc(word, unicode.IsLetter) {
		return true
	}
	for _, ending := range []string{"", "s", "es", "ed", "ing"} {
		if stem, ok := strings.CutSuffix(word, ending); ok && (everydayWords()[stem] || len(ending) > 1 && everydayWords()[stem+"e"]) {
			return true
		}
	}
	return false
}
