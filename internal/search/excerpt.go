package search

import (
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

const excerptRunes = 400

// Excerpt returns one line of s, around the first word of query that it holds.
func Excerpt(s, query string) string {
	lower := strings.ToLower(s)
	for _, term := range Terms(query) {
		at := strings.Index(lower, term)
		if at < 0 {
			continue
		}
		if at > excerptRunes/2 && len(s) > excerptRunes {
			s = "…" + text.Tail(s, len(s)-at+excerptRunes/4)
		}
		break
	}
	return text.Line(text.Head(s, 4*excerptRunes), excerptRunes)
}
