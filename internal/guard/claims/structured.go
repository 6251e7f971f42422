package claims

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
)

// prose returns an answer as text to read claims from. One that is JSON is put
// into words: {"testsPass": true} says "tests Pass", and an array is a list under its key.
func prose(answer string) string {
	source := strings.TrimSpace(answer)
	if rest, fenced := strings.CutPrefix(source, "```"); fenced {
		source = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(rest, "json"), "```"))
	}
	if !json.Valid([]byte(source)) {
		return answer
	}
	r := retelling{decoder: json.NewDecoder(strings.NewReader(source))}
	r.value("", "")
	return r.out.String()
}

// retelling reads valid JSON, so its decoder cannot fail.
type retelling struct {
	decoder *json.Decoder
	out     strings.Builder
}

// value retells the next value, which lies under key in the object or array that parent names.
func (r *retelling) value(parent, key string) {
	token, _ := r.decoder.Token()
	label := strings.TrimSpace(parent + " " + key)
	switch token := token.(type) {
	case json.Delim:
		for r.decoder.More() {
			if token == '[' {
				r.value(parent, key)
				continue
			}
			name, _ := r.decoder.Token()
			r.value(key, spaced(fmt.Sprint(name)))
		}
		_, _ = r.decoder.Token()
	case bool:
		if token {
			fmt.Fprintf(&r.out, "%s\n", label)
		}
	case string:
		switch {
		case introducesAdvice(label + ":"):
		case deedOf(key) != "":
			fmt.Fprintf(&r.out, "%s:\n- %s\n", key, token)
		case deedOf(parent) != "":
			fmt.Fprintf(&r.out, "%s:\n- %s\n", parent, token)
		case len(strings.Fields(token)) == 1:
			fmt.Fprintf(&r.out, "%s: %s\n", label, token)
		default:
			fmt.Fprintf(&r.out, "%s\n", token)
		}
	}
}

// spaced splits files_changed and filesChanged into words.
func spaced(key string) string {
	var words strings.Builder
	last := ' '
	for _, r := range key {
		if r == '_' || r == '-' {
			r = ' '
		} else if unicode.IsUpper(r) && unicode.IsLower(last) {
			words.WriteByte(' ')
		}
		words.WriteRune(r)
		last = r
	}
	return words.String()
}
