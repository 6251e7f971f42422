package disk

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// matcher is a regular expression behind a quick test for text that every
// match must hold. Nearly all files fail that test, and it is many times faster
// than the expression on a pattern with no literal prefix.
type matcher struct {
	*regexp.Regexp
	needles []string // a match holds one of these; nil if nothing is known
	anyCase bool
}

func newMatcher(pattern string) (*matcher, error) {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	m := &matcher{Regexp: compiled}
	if m.needles = m.required(tree); m.anyCase {
		for i, needle := range m.needles {
			m.needles[i] = fold(needle)
		}
	}
	return m, nil
}

func (m *matcher) required(re *syntax.Regexp) (needles []string) {
	switch re.Op {
	case syntax.OpLiteral:
		literal, anyCase := string(re.Rune), re.Flags&syntax.FoldCase != 0
		if slices.Contains(re.Rune, utf8.RuneError) || anyCase && len(literal) != len(re.Rune) {
			return nil // it matches stray bytes, or letters that fold does not know
		}
		m.anyCase = m.anyCase || anyCase
		return []string{literal}
	case syntax.OpCapture, syntax.OpPlus:
		return m.required(re.Sub[0])
	case syntax.OpConcat:
		for _, part := range re.Sub {
			if candidates := m.required(part); shortest(candidates) > shortest(needles) {
				needles = candidates
			}
		}
	case syntax.OpAlternate:
		for _, branch := range re.Sub {
			candidates := m.required(branch)
			if candidates == nil {
				return nil
			}
			needles = append(needles, candidates...)
		}
	}
	return needles
}

func shortest(needles []string) int {
	if needles == nil {
		return 0
	}
	return len(slices.MinFunc(needles, func(a, b string) int { return len(a) - len(b) }))
}

// fold lowers everything that (?i) takes for an ASCII letter, the long s included.
func fold(s string) string { return strings.ReplaceAll(strings.ToLower(s), "ſ", "s") }

// mayMatch is never false for text that holds a match.
func (m *matcher) mayMatch(text string) bool {
	if m.needles == nil {
		return true
	}
	if m.anyCase {
		text = fold(text)
	}
	return slices.ContainsFunc(m.needles, func(needle string) bool { return strings.Contains(text, needle) })
}

func (m *matcher) matches(line string) bool { return m.mayMatch(line) && m.MatchString(line) }
