package config

import (
	"errors"
	"net/netip"
	"strings"
)

// Web holds the [web] table, and the model that looks at pictures.
type Web struct {
	Enabled           bool
	Search, SearchURL string
	AllowPrivate      []string
	TrustProxy        bool
	Timeout           int // seconds
	Browser           string

	Vision Model // roles.vision, as written; complete it with Role
}

func defaultWeb() Web { return Web{Enabled: true, Search: "auto", Timeout: 30} }

func (w *Web) fields() []field {
	engines := oneOf("auto", "tavily", "exa", "searxng", "brave", "duckduckgo")
	return append([]field{
		{"web.enabled", boolValue{&w.Enabled}, "offer the tools that search, read and browse the web"},
		{"web.search", keywordValue{stringValue{&w.Search, engines}}, "the search engine: auto, tavily, exa, searxng, brave or duckduckgo"},
		{"web.search_url", stringValue{&w.SearchURL, checkURL}, "the engine's address, if not its usual one"},
		{"web.allow_private", hostsValue{pathsValue{&w.AllowPrivate}}, "private hosts and ranges that the web tools may reach"},
		{"web.trust_proxy", boolValue{&w.TrustProxy}, "let the proxy look names up, in place of giving it checked addresses"},
		{"web.timeout", intValue{&w.Timeout, 1, 600}, "seconds for a download, a search or a step in the browser"},
		{"web.browser", stringValue{&w.Browser, nil}, "the path of Chromium or Chrome, if it is not found"},
	}, w.Vision.fields("roles.vision")...)
}

// hostsValue is a list that is typed like one of paths.
type hostsValue struct{ pathsValue }

func (v hostsValue) set(decoded any) error {
	items, isList := decoded.([]any)
	if !isList {
		items = []any{decoded}
	}
	var hosts []string
	for _, item := range items {
		host, isText := item.(string)
		host = strings.TrimSpace(host)
		if _, err := netip.ParsePrefix(host); !isText || err != nil && host != "*" && strings.ContainsAny(host, "/* @") {
			return errors.New(`must be a list of hosts or ranges, such as ["localhost:3000", "nas.lan", "192.168.1.0/24"], or "*"`)
		} else if host != "" {
			hosts = append(hosts, host)
		}
	}
	*v.p = hosts
	return nil
}
