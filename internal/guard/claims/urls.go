package claims

import (
	"net/url"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

// urlClaims finds web addresses that are offered as real.
func (e *evidence) urlClaims(c clause) (claims []Claim) {
	for i, w := range c {
		if !strings.HasPrefix(w.lower, "http://") && !strings.HasPrefix(w.lower, "https://") || strings.ContainsAny(w.text, "<{$*…") {
			continue
		}
		address, err := url.Parse(w.text)
		if err != nil || isIllustration(address.Hostname()) || c.has(0, i, "example e.g like such if would could might") || c.has(i-5, i, negations) ||
			c.has(i+1, i+5, negations) || c.has(i+1, i+5, "404 410 500 502 503 down unreachable refused timed fails") {
			continue
		}
		// Where to look once it runs is advice; so is the front page of a site.
		isLocal := shellscan.Among(address.Hostname(), "localhost 127.0.0.1 0.0.0.0 ::1")
		if (isLocal || strings.HasSuffix(address.Hostname(), "example.com") && c.isOrder() || strings.Trim(address.Path, "/") == "") && (!c.asserts(i) || !c.has(0, i, "live deployed published running up serving")) {
			continue
		}
		if !e.sawURL(address, isLocal) {
			claims = append(claims, Claim{Text: w.text, Why: "nothing fetched or showed " + w.text})
		}
	}
	return claims
}

func isIllustration(host string) bool {
	return host == "" || strings.Contains(host, "your") || strings.HasSuffix(host, ".example")
}
