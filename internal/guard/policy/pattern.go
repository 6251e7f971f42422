package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

// MaxPatternBytes is the longest deny pattern.
const MaxPatternBytes = 500

// ValidatePattern returns why glob cannot be a deny pattern, or nil.
func ValidatePattern(glob string) error {
	_, err := compile(glob)
	return err
}

// pattern is a compiled glob: one element for each character that it matches.
type pattern []element

type element struct {
	star    bool
	ranges  []rune // pairs of lowest and highest
	negated bool
}

func (e element) accepts(r rune) bool {
	for pair := range slices.Chunk(e.ranges, 2) {
		if pair[0] <= r && r <= pair[1] {
			return !e.negated
		}
	}
	return e.negated
}

func compile(glob string) (pattern, error) {
	words := strings.Fields(glob)
	switch {
	case len(glob) > MaxPatternBytes:
		return nil, fmt.Errorf("the pattern is over %d bytes; shorten it with *", MaxPatternBytes)
	case !utf8.ValidString(glob) || strings.ContainsFunc(strings.TrimSpace(glob), unicode.IsControl):
		return nil, errors.New("the pattern holds a line break or another character that cannot be typed; write it on one line")
	}
	for _, word := range words {
		if shellscan.Among(word, "| || && & ; > >> <") {
			return nil, fmt.Errorf("the pattern %q holds %s, but it is matched against one command's words at a time; name just the command", glob, word)
		}
	}
	p, err := elements([]rune(strings.Join(words, " ")))
	if err != nil {
		return nil, fmt.Errorf("the pattern %q %w", glob, err)
	}
	if len(p) == 0 {
		return nil, errors.New(`the pattern is empty; give one such as "docker *"`)
	}
	return p, nil
}

func elements(glob []rune) (pattern, error) {
	var p pattern
	for i := 0; i < len(glob); i++ {
		switch glob[i] {
		case '*':
			p = append(p, element{star: true})
		case '?':
			p = append(p, element{negated: true})
		case '"', '\'': // commands are matched with their quotes removed
		case '[':
			set, length, err := characterSet(glob[i+1:])
			if err != nil {
				return nil, err
			}
			p, i = append(p, set), i+length
		case '\\':
			if i++; i == len(glob) {
				return nil, errors.New(`ends in a backslash; write \\ to match one`)
			}
			fallthrough
		default:
			p = append(p, element{ranges: []rune{glob[i], glob[i]}})
		}
	}
	return p, nil
}

// characterSet reads what follows a "[", and returns how much of it was used.
func characterSet(glob []rune) (element, int, error) {
	end := slices.Index(glob, ']')
	if end < 0 {
		return element{}, 0, errors.New(`has a [ that is never closed; write \[ to match one`)
	}
	var set element
	members := glob[:end]
	if len(members) > 0 && (members[0] == '!' || members[0] == '^') {
		set.negated, members = true, members[1:]
	}
	if len(members) == 0 || slices.Contains(members, '[') {
		return element{}, 0, errors.New("has a set that is empty or nested; list its characters, as in [a-z]")
	}
	for i := 0; i < len(members); i++ {
		low, high := members[i], members[i]
		if i+2 < len(members) && members[i+1] == '-' {
			high, i = members[i+2], i+2
		}
		if low > high {
			return element{}, 0, fmt.Errorf("has the range %c-%c backwards", low, high)
		}
		set.ranges = append(set.ranges, low, high)
	}
	return set, end + 1, nil
}

// anyOne is to one character what shellscan.Unknown is to any text.
const anyOne = '\uFFFA'

// globShape marks as unknown what the wildcards in a file pattern would match.
func globShape(glob string) string {
	var shape strings.Builder
	for i := 0; i < len(glob); i++ {
		switch glob[i] {
		case '*':
			shape.WriteString(shellscan.Unknown)
		case '[':
			shape.WriteRune(anyOne)
			for i < len(glob) && (glob[i] != ']' || glob[i-1] == ':') {
				i++
			}
		case '?':
			shape.WriteRune(anyOne)
		default:
			shape.WriteByte(glob[i])
		}
	}
	return shape.String()
}

// matches reports whether p matches all of text. With guess, each unknown part
// of text stands for whatever would make it match.
func (p pattern) matches(text string, guess bool) bool {
	// reached[i] is whether p[:i] can match the text so far.
	reached := make([]bool, len(p)+1)
	reached[0] = true
	for _, r := range text {
		p.passStars(reached)
		first := slices.Index(reached, true)
		if first < 0 {
			return false
		}
		if guess && string(r) == shellscan.Unknown {
			for i := first; i <= len(p); i++ {
				reached[i] = true
			}
			continue
		}
		for i := len(p); i >= 0; i-- {
			stays := i < len(p) && p[i].star && reached[i]
			reached[i] = stays || i > 0 && reached[i-1] && (p[i-1].accepts(r) || guess && r == anyOne)
		}
	}
	p.passStars(reached)
	// "docker *" also matches a bare "docker".
	last := len(p) - 1
	return reached[len(p)] || last > 0 && p[last].star && p[last-1].accepts(' ') && !p[last-1].negated && reached[last-1]
}

func (p pattern) passStars(reached []bool) {
	for i, e := range p {
		reached[i+1] = reached[i+1] || e.star && reached[i]
	}
}
