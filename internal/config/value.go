package config

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// value is a typed place in a Config. Its errors never quote what was given,
// which could be a key pasted in the wrong place.
type value interface {
	get() any
	// set checks and stores what the TOML decoder produced.
	set(decoded any) error
	// guess turns command-line text into what set expects, if it can.
	guess(typed string) any
}

type stringValue struct {
	p     *string
	check func(string) error // nil accepts any line of text
}

func (v stringValue) get() any               { return *v.p }
func (v stringValue) guess(typed string) any { return typed }

func (v stringValue) set(decoded any) error {
	s, ok := decoded.(string)
	if !ok {
		return errors.New("must be text in double quotes")
	}
	s = strings.TrimSpace(s)
	if !utf8.ValidString(s) || strings.ContainsFunc(s, unicode.IsControl) {
		return errors.New("must be one line of plain text")
	}
	if s != "" && v.check != nil {
		if err := v.check(s); err != nil {
			return err
		}
	}
	*v.p = s
	return nil
}

// keywordValue is a string in which case does not matter.
type keywordValue struct{ stringValue }

func (v keywordValue) set(decoded any) error {
	if s, ok := decoded.(string); ok {
		decoded = strings.ToLower(s)
	}
	return v.stringValue.set(decoded)
}

type intValue struct {
	p           *int
	least, most int
}

func (v intValue) get() any               { return *v.p }
func (v intValue) guess(typed string) any { return guessNumber(typed) }

func (v intValue) set(decoded any) error {
	n, ok := asNumber(decoded)
	if !ok || n != math.Trunc(n) || n < float64(v.least) || n > float64(v.most) {
		return fmt.Errorf("must be a whole number from %d to %d%s", v.least, v.most, quoteHint(decoded))
	}
	*v.p = int(n)
	return nil
}

type floatValue struct {
	p    *float64
	most float64
}

func (v floatValue) get() any               { return *v.p }
func (v floatValue) guess(typed string) any { return guessNumber(typed) }

func (v floatValue) set(decoded any) error {
	n, ok := asNumber(decoded)
	if !ok || n < 0 || n > v.most {
		return fmt.Errorf("must be a number from 0 to %s, such as 1.5%s", formatFloat(v.most), quoteHint(decoded))
	}
	*v.p = n
	return nil
}

type boolValue struct{ p *bool }

func (v boolValue) get() any               { return *v.p }
func (v boolValue) guess(typed string) any { return guessBool(typed) }

func (v boolValue) set(decoded any) error {
	b, ok := decoded.(bool)
	if !ok {
		return errors.New("must be true or false" + quoteHint(decoded))
	}
	*v.p = b
	return nil
}

type ralphValue struct{ p *RalphLoop }

func (v ralphValue) guess(typed string) any { return guessBool(typed) }

func (v ralphValue) get() any {
	if *v.p == RalphAuto {
		return string(RalphAuto)
	}
	return *v.p == RalphOn
}

func (v ralphValue) set(decoded any) error {
	switch decoded {
	case false:
		*v.p = RalphOff
	case true:
		*v.p = RalphOn
	case string(RalphAuto):
		*v.p = RalphAuto
	default:
		return errors.New(`must be false, true or "auto"`)
	}
	return nil
}

func asNumber(decoded any) (float64, bool) {
	switch n := decoded.(type) {
	case int64:
		return float64(n), true
	case float64:
		return n, !math.IsNaN(n)
	}
	return 0, false
}

func quoteHint(decoded any) string {
	if _, quoted := decoded.(string); quoted {
		return ", without quotes"
	}
	return ""
}

func guessNumber(typed string) any {
	n, err := strconv.ParseFloat(strings.TrimSpace(typed), 64)
	if err != nil {
		return nil
	}
	return n
}

func guessBool(typed string) any {
	switch word := strings.ToLower(strings.TrimSpace(typed)); word {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	case string(RalphAuto):
		return word
	}
	return nil
}

func formatFloat(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// literal writes a checked value as TOML.
func literal(v any) string {
	switch v := v.(type) {
	case string:
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(v) + `"`
	case float64:
		return formatFloat(v)
	case []string:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = literal(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return fmt.Sprint(v)
}

func oneOf(choices ...string) func(string) error {
	return func(s string) error {
		if slices.Contains(choices, s) {
			return nil
		}
		return errors.New("must be one of " + strings.Join(choices, ", "))
	}
}

func checkURL(s string) error {
	u, err := url.Parse(s)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return errors.New("must be an address that starts with http:// or https://, such as http://localhost:8080/v1")
	}
	return nil
}

func checkKeyName(s string) error {
	if s[0] == '$' {
		return errors.New("must be the variable's name alone, without the $")
	}
	foreign := func(r rune) bool { return !isBareKeyRune(r) && r != '.' }
	if strings.ContainsFunc(s, foreign) || unicode.IsDigit(rune(s[0])) || looksLikeKey(s) {
		return errors.New("must be the name of the variable that holds the key, such as OPENAI_API_KEY, and never the key itself")
	}
	return nil
}

// looksLikeKey tells a key from a name by its long random-looking stretch.
func looksLikeKey(s string) bool {
	const longestName, longestWord, longestMixedWord = 64, 23, 15
	if len(s) > longestName || strings.HasPrefix(s, "sk-") || strings.HasPrefix(s, "AIza") {
		return true
	}
	words := strings.FieldsFunc(s, func(r rune) bool { return r == '_' || r == '-' || r == '.' })
	for _, word := range words {
		if len(word) > longestWord || (len(word) > longestMixedWord && strings.ContainsFunc(word, unicode.IsDigit)) {
			return true
		}
	}
	const hexadecimal, uuidLength = "0123456789abcdefABCDEF-", 36
	return len(s) >= uuidLength && strings.Trim(s, hexadecimal) == ""
}
