package skill

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// render writes the document as the format demands, or says why it cannot.
func (d document) render() ([]byte, error) {
	switch length := utf8.RuneCountInString(d.description); {
	case strings.TrimSpace(d.description) == "":
		return nil, errors.New("a skill needs a description that says what it does and when to use it")
	case length > MaxDescription:
		return nil, fmt.Errorf("the description has %d characters and the limit is %d; move the detail into the instructions", length, MaxDescription)
	case utf8.RuneCountInString(d.compatibility) > MaxCompatibility:
		return nil, fmt.Errorf("compatibility is over the limit of %d characters; shorten it", MaxCompatibility)
	case strings.TrimSpace(d.body) == "":
		return nil, errors.New("a skill needs instructions in Markdown after its front matter")
	case strings.ContainsRune(d.body, 0):
		return nil, errors.New("the instructions contain a zero byte; send plain text")
	}

	var b strings.Builder
	put := func(indent, key, value string) {
		if value != "" {
			fmt.Fprintf(&b, "%s%s: %s\n", indent, yamlString(key), yamlString(value))
		}
	}
	b.WriteString("---\n")
	put("", "name", d.name)
	put("", "description", d.description)
	put("", "license", d.license)
	put("", "compatibility", d.compatibility)
	put("", "allowed-tools", d.allowedTools)
	if len(d.metadata) > 0 {
		b.WriteString("metadata:\n")
	}
	for _, key := range slices.Sorted(maps.Keys(d.metadata)) {
		put("  ", key, d.metadata[key])
	}
	if b.Len() > maxFrontMatter {
		return nil, fmt.Errorf("the front matter is over the limit of %d KiB; shorten it", maxFrontMatter>>10)
	}
	b.WriteString("---\n\n" + strings.TrimRight(d.body, "\n") + "\n")
	if b.Len() > MaxFileBytes {
		return nil, errTooLarge
	}
	return []byte(b.String()), nil
}

// yamlString writes s on one line. A YAML encoder will not do: the format's
// reference parser ends the front matter at any "---", even inside quotes.
func yamlString(s string) string {
	first, _ := utf8.DecodeRuneInString(s)
	isPlain := unicode.IsLetter(first) && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) }) &&
		!strings.Contains(s+" ", ": ") && !strings.Contains(s, " #") && !strings.Contains(s, "---") && !strings.HasSuffix(s, " ") &&
		!slices.Contains([]string{"true", "false", "yes", "no", "on", "off", "y", "n", "null"}, strings.ToLower(s))
	if isPlain {
		return s
	}
	// Each of Go's escapes means the same in YAML.
	return strings.ReplaceAll(strconv.Quote(s), "---", `--\x2d`)
}

// Slug returns name as the format spells names: "Deploy_Site" gives
// "deploy-site". It is "" if name has no letter or digit.
func Slug(name string) string {
	return strings.Join(wordsOf(norm.NFKC.String(name)), "-")
}
