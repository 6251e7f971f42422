package fact

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/search"
)

// A score orders facts but cannot say whether the best one is any good. So, as
// for skills, fit is counted in words: a distinctive word is worth 1.
const (
	// A fact fits if it has baseNeed, and needPerWord more for each word of
	// the request. For a request too short to reach that, shortShare of it will do.
	baseNeed    = 1.25
	needPerWord = 0.1
	shortShare  = 0.6
	leastNeed   = 0.5

	// A fact is one sentence, so one rare word will do if it is this much of the fact.
	rareWord  = 0.85
	factShare = 1.0 / 3

	everydayWeight = 0.2
	unseenFacts    = 20 // pads a small store, in which every word looks common
)

// topic is a request as weighted stems.
type topic struct {
	stems    []string
	everyday map[string]bool
	personal bool // it speaks of the asker, as "what is my name?" does
	total    float64
}

// overlap is what a fact shares with a topic.
type overlap struct {
	score          float64 // orders facts
	weight, rarest float64
	words          int
}

func newTopic(request string) *topic {
	t := &topic{everyday: map[string]bool{}}
	for _, word := range search.Words(request) {
		t.personal = t.personal || word == "my" || word == "i" || word == "our"
		stem := search.Stem(word)
		if _, seen := t.everyday[stem]; !seen && !search.IsStopWord(word) && len(t.stems) < search.MaxTerms {
			t.stems, t.everyday[stem] = append(t.stems, stem), isEveryday(word)
		}
	}
	return t
}

func isEveryday(word string) bool { return search.IsEveryday(word) || search.IsFragment(word) }

// weigh returns the overlap of each fact that holds one of the stems.
func (t *topic) weigh(facts int, holders map[string][]int64) map[int64]overlap {
	shared := map[int64]overlap{}
	all := float64(facts + unseenFacts)
	for _, stem := range t.stems {
		held := len(holders[stem])
		score, weight := search.Rarity(held, facts+unseenFacts), math.Sqrt(math.Log(all/float64(max(held, 1)))/math.Log(all))
		if t.everyday[stem] {
			score, weight = score/2, weight*everydayWeight
		}
		switch first, _ := utf8.DecodeRuneInString(stem); {
		case search.IsFragment(stem):
			weight = 0
		case search.IsFragment(string(first)):
			t.total += weight / 2 // without spaces, each character is in two pairs
		default:
			t.total += weight
		}
		for _, id := range holders[stem] {
			o := shared[id]
			shared[id] = overlap{o.score + score, o.weight + weight, max(o.rarest, weight), o.words + 1}
		}
	}
	return shared
}

func (t *topic) fits(text string, shared overlap) bool {
	if shared.weight >= max(leastNeed, min(baseNeed+needPerWord*t.total, shortShare*t.total)) || t.personal && shared.words > 0 && shared.words == len(t.stems) {
		return true
	}
	own := Distinctive(text)
	return shared.rarest >= rareWord && float64(countIn(own, t.stems)) >= factShare*float64(len(own))
}

// Distinctive returns the stems of a text that say what it is about.
func Distinctive(text string) []string {
	return journal.FactWords(strings.Join(slices.DeleteFunc(search.Words(text), isEveryday), " "))
}

func countIn(stems, among []string) (count int) {
	for _, stem := range stems {
		if slices.Contains(among, stem) {
			count++
		}
	}
	return count
}
