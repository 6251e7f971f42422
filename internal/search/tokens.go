package search

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const maxWordBytes = 64

// Words returns every word of s, in lower case and without accents. A script
// that is written without spaces gives each character and each pair.
func Words(s string) []string {
	var out []string
	for field := range strings.FieldsFuncSeq(fold(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) }) {
		start, previous := 0, -1
		for i, r := range field {
			if !runsOn(r) {
				previous = -1
				continue
			}
			end := i + utf8.RuneLen(r)
			if start < i {
				out = append(out, field[start:min(i, start+maxWordBytes)])
			}
			if out = append(out, field[i:end]); previous >= 0 {
				out = append(out, field[previous:end])
			}
			start, previous = end, i
		}
		if start < len(field) {
			out = append(out, field[start:min(len(field), start+maxWordBytes)])
		}
	}
	return out
}

// IsFragment reports whether one of Words is a lone character of a script without spaces.
func IsFragment(word string) bool {
	r, size := utf8.DecodeRuneInString(word)
	return size == len(word) && runsOn(r)
}

func runsOn(r rune) bool {
	return r >= 0x0E00 && (unspaced(r) || unicode.In(r, unicode.Thai, unicode.Lao, unicode.Myanmar, unicode.Khmer))
}

// fold keeps the marks that make another letter, as in Japanese and Hindi.
func fold(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(s)
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case 0x0300 <= r && r <= 0x06FF && unicode.Is(unicode.Mn, r), unicode.Is(unicode.Variation_Selector, r):
			return -1
		case r == 'ς':
			return 'σ'
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(strings.ReplaceAll(s, "ß", "ss"))))
}

// Rarity is BM25's weight for a word that some of all the texts hold.
func Rarity(holding, all int) float64 {
	return math.Log(1 + (float64(all-holding)+0.5)/(float64(holding)+0.5))
}

// Score returns texts with their BM25 scores, for a collection that is too small to need an index.
func Score(query string, texts []string) []Candidate {
	const saturation, lengthEffect = 1.2, 0.75
	counts := map[string][]float64{}
	var stems []string
	for _, word := range Words(strings.Join(Terms(query), " ")) {
		if stem := Stem(word); counts[stem] == nil {
			counts[stem], stems = make([]float64, len(texts)), append(stems, stem)
		}
	}
	candidates, lengths, mean := make([]Candidate, len(texts)), make([]float64, len(texts)), 0.0
	for i, s := range texts {
		for _, word := range Words(s) {
			if count := counts[Stem(word)]; count != nil {
				count[i]++
			}
			lengths[i]++
		}
		candidates[i].Text, mean = s, mean+lengths[i]/float64(len(texts))
	}
	for _, stem := range stems {
		var holders []int
		for i, count := range counts[stem] {
			if count > 0 {
				holders = append(holders, i)
			}
		}
		for _, i := range holders {
			count := counts[stem][i]
			candidates[i].Score += Rarity(len(holders), len(texts)) * count * (saturation + 1) /
				(count + saturation*(1-lengthEffect+lengthEffect*lengths[i]/mean))
		}
	}
	return candidates
}
