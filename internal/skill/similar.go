package skill

import (
	"strings"

	"github.com/assay-agent/assay/internal/search"
)

// Likeness is the share of their words that two skills have in common, from 0 to 1.
type Likeness struct {
	Purpose float64 // names and descriptions
	Steps   float64 // bodies
}

// Compare needs the bodies of both.
func Compare(a, b Skill) Likeness {
	return Likeness{overlap(a.Name+" "+a.Description, b.Name+" "+b.Description), overlap(a.Body, b.Body)}
}

// Twins reports whether the two are one skill written twice.
func (l Likeness) Twins() bool {
	return l.Purpose >= 0.55 && l.Steps >= 0.35 || l.Purpose >= 0.25 && l.Steps >= 0.7
}

func overlap(a, b string) float64 {
	inA, inB := stems(a), stems(b)
	shared := 0
	for stem := range inA {
		if inB[stem] {
			shared++
		}
	}
	return float64(shared) / float64(max(1, len(inA)+len(inB)-shared))
}

func stems(s string) map[string]bool {
	found := map[string]bool{}
	for _, word := range wordsOf(s) {
		if search.IsStopWord(word) {
			continue
		}
		for _, ending := range []string{"ing", "ed", "s", "e"} {
			if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) > 2 {
				word = stem
			}
		}
		found[word] = true
	}
	return found
}
