package redact

import (
	"math"
	"strings"
)

// A class is a set of kinds of byte.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	underscore
	dash
	dot
	plusSlash
	equals
	keyPunct // the rest of what vendors put in keys
	blank
	newline
	quote

	letter   = lower | upper
	alnum    = letter | digit
	word     = alnum | underscore
	nameChar = word | dash | dot
	base64ed = alnum | plusSlash | equals
	keyChar  = nameChar | plusSlash | equals | keyPunct
	space    = blank | newline
)

var classes = [256]class{
	'a': lower, 'b': lower, 'c': lower, 'd': lower, 'e': lower, 'f': lower, 'g': lower, 'h': lower, 'i': lower,
	'j': lower, 'k': lower, 'l': lower, 'm': lower, 'n': lower, 'o': lower, 'p': lower, 'q': lower, 'r': lower,
	's': lower, 't': lower, 'u': lower, 'v': lower, 'w': lower, 'x': lower, 'y': lower, 'z': lower,
	'A': upper, 'B': upper, 'C': upper, 'D': upper, 'E': upper, 'F': upper, 'G': upper, 'H': upper, 'I': upper,
	'J': upper, 'K': upper, 'L': upper, 'M': upper, 'N': upper, 'O': upper, 'P': upper, 'Q': upper, 'R': upper,
	'S': upper, 'T': upper, 'U': upper, 'V': upper, 'W': upper, 'X': upper, 'Y': upper, 'Z': upper,
	'0': digit, '1': digit, '2': digit, '3': digit, '4': digit, '5': digit, '6': digit, '7': digit, '8': digit, '9': digit,
	'_': underscore, '-': dash, '.': dot, '+': plusSlash, '/': plusSlash, '=': equals,
	'~': keyPunct, ':': keyPunct, '@': keyPunct, '|': keyPunct,
	' ': blank, '\t': blank, '\n': newline, '\r': newline, '"': quote, '\'': quote, '`': quote,
}

func (c class) has(b byte) bool { return classes[b]&c != 0 }

// at returns s[i], or zero outside s.
func at(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// skip returns the end of the run of c that starts at s[i].
func skip(s string, i int, c class) int {
	for i < len(s) && c.has(s[i]) {
		i++
	}
	return i
}

// skipBack returns the start of the run of c that ends before s[i], looking
// back no more than limit bytes.
func skipBack(s string, i int, c class, limit int) int {
	for floor := max(0, i-limit); i > floor && c.has(s[i-1]); {
		i--
	}
	return i
}

// lineStart returns the start of the line that holds s[i], or i-limit if that is later.
func lineStart(s string, i, limit int) int {
	floor := max(0, i-limit)
	return floor + strings.LastIndexByte(s[floor:i], '\n') + 1
}

func only(s string, c class) bool { return skip(s, 0, c) == len(s) }

func classesIn(s string) (all class) {
	for i := range len(s) {
		all |= classes[s[i]]
	}
	return all
}

// pieces splits s into its runs of letters and digits.
func pieces(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r < 0x80 && !alnum.has(byte(r)) })
}

// entropy is Shannon's, in bits per byte.
func entropy(s string) (bits float64) {
	var counts [256]int32
	for i := range len(s) {
		counts[s[i]]++
	}
	for _, n := range counts {
		if n > 0 {
			p := float64(n) / float64(len(s))
			bits -= p * math.Log2(p)
		}
	}
	return bits
}

// choppy tells generated text from words by how often it changes between small
// letters, capitals and digits: near every second character, against about
// every sixth in a camelCaseName. Entropy cannot tell the two apart.
func choppy(s string) bool {
	changes := 0
	for i := 1; i < len(s); i++ {
		a, b := classes[s[i-1]]&alnum, classes[s[i]]&alnum
		if a != 0 && b != 0 && a != b && (a != upper || b != lower) {
			changes++
		}
	}
	return changes >= 3 && changes*9 >= len(s)*2
}

// generated reports whether s seems to come from a random source.
func generated(s string) bool {
	if entropy(s) < 2.8 {
		return false
	}
	if choppy(s) {
		return true
	}
	return !wordy(s) && (longestRun(s, alnum) >= 16 && classesIn(s)&digit != 0 || len(s) >= 24 && humps(s) >= 2)
}

// humps counts the capitals that follow a small letter.
func humps(s string) (n int) {
	for i := 1; i < len(s); i++ {
		if lower.has(s[i-1]) && upper.has(s[i]) {
			n++
		}
	}
	return n
}

// wordy reports whether s is mostly Capitalised words, with the vowels of words.
func wordy(s string) bool {
	inWords := skip(s, 0, lower)
	for i := range len(s) {
		if !upper.has(s[i]) {
			continue
		}
		if n := skip(s, i+1, lower) - i; n >= 3 {
			inWords += n
		}
	}
	vowels := 0
	for i := range len(s) {
		if strings.IndexByte("aeiouAEIOU", s[i]) >= 0 {
			vowels++
		}
	}
	return inWords*10 >= len(s)*7 && vowels*7 >= len(s)*2
}

func longestRun(s string, c class) (longest int) {
	for i := 0; i < len(s); i++ {
		end := skip(s, i, c)
		longest, i = max(longest, end-i), end
	}
	return longest
}
