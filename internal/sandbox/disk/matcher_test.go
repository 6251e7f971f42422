package disk

import (
	"math/rand/v2"
	"testing"
)

func TestQuickTestLosesNoMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	join := func(pieces ...string) (s string) {
		for range 1 + random.IntN(6) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 5000 {
		pattern := join("s", "K", "ab", "σ", "\uFFFD", "(?i)", "|", "*", "+", "?", "(s|ab)", "[Ss]", ".", `\b`, "{0,2}")
		m, err := newMatcher(pattern)
		if err != nil {
			continue
		}
		for range 20 {
			if line := join("s", "S", "ſ", "k", "\u212A", "ab", "AB", "σ", "ς", "\xff", " "); m.matches(line) != m.MatchString(line) {
				t.Fatalf("%q misses %q", pattern, line)
			}
		}
	}
}
