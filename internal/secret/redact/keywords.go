package redact

import (
	"slices"
	"strings"
	"sync"
)

type keyword struct {
	text string
	rule *rule
}

// isAt reports whether the keyword is at s[i]. Short keywords are inside many
// words, so they count only at the start of one.
func (k keyword) isAt(s string, i int, startsRun bool) bool {
	if len(k.text) < 4 && !startsRun && alnum.has(at(s, i-1)) && !strings.ContainsAny(k.text, "~:") {
		return false
	}
	return len(s)-i >= len(k.text) && strings.EqualFold(s[i:i+len(k.text)], k.text)
}

// keywordIndex finds keywords by their first bytes, whatever their case.
type keywordIndex struct {
	sorted []keyword
	filter [1 << 9]uint64
}

var keywords = sync.OnceValue(newKeywordIndex)

func newKeywordIndex() *keywordIndex {
	index := &keywordIndex{sorted: make([]keyword, 0, 2*len(gitleaksRules))}
	for _, rules := range [][]rule{ownRules[:], gitleaksRules[:]} {
		for i := range rules {
			for text := range strings.FieldsSeq(rules[i].keywords) {
				index.add(keyword{text, &rules[i]})
			}
		}
	}
	slices.SortStableFunc(index.sorted, func(a, b keyword) int { return a.compare(pair(b.text[0], b.text[1])) })
	return index
}

func (x *keywordIndex) add(k keyword) {
	x.sorted = append(x.sorted, k)
	third := k.text[2:min(3, len(k.text))]
	if third == "" {
		third = "abcdefghijklmnopqrstuvwxyz0123456789_-.~"
	}
	for i := range len(third) {
		h := hashTriple(k.text[0], k.text[1], third[i])
		x.filter[h/64] |= 1 << (h % 64)
	}
}

// pair packs two bytes, ignoring their case.
func pair(a, b byte) int { return int(a|0x20)<<8 | int(b|0x20) }

func (k keyword) compare(p int) int { return pair(k.text[0], k.text[1]) - p }

func hashTriple(a, b, c byte) uint32 { return uint32(pair(a, b)<<8|int(c|0x20)) * 0x9E3779B1 >> 17 }

func (x *keywordIndex) mayStart(a, b, c byte) bool {
	h := hashTriple(a, b, c)
	return x.filter[h/64]&(1<<(h%64)) != 0
}

func (x *keywordIndex) startingWith(a, b byte) []keyword {
	from, _ := slices.BinarySearchFunc(x.sorted, pair(a, b), keyword.compare)
	to := from
	for to < len(x.sorted) && x.sorted[to].compare(pair(a, b)) == 0 {
		to++
	}
	return x.sorted[from:to]
}
