package chattest

import (
	"strings"

	"golang.org/x/net/html"
)

// ReadHTML returns the text that a browser would show of a fragment.
func ReadHTML(fragment string) string {
	var shown strings.Builder
	for tokens := html.NewTokenizer(strings.NewReader(fragment)); tokens.Next() != html.ErrorToken; {
		if token := tokens.Token(); token.Type == html.TextToken {
			shown.WriteString(token.Data)
		}
	}
	return shown.String()
}
