package skill

import (
	"hash/fnv"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/search"
)

// Likeness is the share of their words that two skills have in common, from 0 to 1.
type Likeness struct {
	Purpose float64 // names and descriptions
	Steps   float64 // bodies
}

// TwinPurpose is the least likeness of purpose that twins have.
const TwinPurpose = 0.25

// Compare needs the bodies of both.
func Compare(a, b Skill) Likeness {
	return Likeness{a.PurposeWords().Overlap(b.PurposeWords()), a.StepWords().Overlap(b.StepWords())}
}

// Twins reports whether the two are one skill written twice.
func (l Likeness) Twins() bool {
	return l.Purpose >= 0.55 && l.Steps >= 0.35 || l.Purpose >= TwinPurpose && l.Steps >= 0.7
}

// Words is a set of stems, as sorted hashes, so that a whole library's fit in memory.
type Words []uint32

// PurposeWords are those of the name and description.
func (s Skill) PurposeWords() Words { return stems(s.Name + " " + s.Description) }

// StepWords are those of the body.
func (s Skill) StepWords() Words { return stems(s.Body) }

// Overlap is the share of all their words that two sets have in common.
func (w Words) Overlap(other Words) float64 {
	shared, j := 0, 0
	for _, word := range w {
		for j < len(other) && other[j] < word {
			j++
		}
		if j < len(other) && other[j] == word {
			shared++
		}
	}
	return float64(shared) / float64(max(1, len(w)+len(other)-shared))
}

func stems(s string) Words {
	found, hash := map[uint32]bool{}, fnv.New32a()
	var words Words
	for _, word := range wordsOf(s) {
		if search.IsStopWord(word) {
			continue
		}
		for _, ending := range []string{"ing", "ed", "s", "e"} {
			if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) > 2 {
				word = stem
			}
		}
		hash.Reset()
		hash.Write([]byte(word))
		if sum := hash.Sum32(); !found[sum] {
			found[sum], words = true, append(words, sum)
		}
	}
	slices.Sort(words)
	return words
}
