package rest

import (
	"net/url"
	"slices"
	"strings"
)

// Within reports whether an address has a scheme, and a host in one of a platform's domains.
func Within(address, scheme string, domains ...string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Scheme == scheme && slices.ContainsFunc(domains, func(domain string) bool {
		return strings.HasSuffix("."+strings.ToLower(parsed.Host), "."+domain)
	})
}
