package hermes

import (
	"cmp"
	"slices"
	"strings"
)

// Web is the settings of the web and browser tools.
type Web struct {
	Search       string // the backend, under Hermes's name
	AllowPrivate bool
	Blocklist    bool // a list of sites is kept from the agent
	Browser      string
}

func readWeb(root setting, env Env) Web {
	isOn := func(value string) bool {
		return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(value))
	}
	web, security := root.get("web"), root.get("security")
	allowed := isOn(security.get("allow_private_urls").text())
	allowed = isOn(root.get("browser").get("allow_private_urls").text()) || allowed
	if override := env.Get("HERMES_ALLOW_PRIVATE_URLS"); override != "" {
		allowed = isOn(override)
	}
	return Web{
		Search:       strings.ToLower(cmp.Or(web.get("search_backend").text(), web.get("backend").text())),
		AllowPrivate: allowed,
		Blocklist:    isOn(security.get("website_blocklist").get("enabled").text()),
		Browser:      env.Get("AGENT_BROWSER_EXECUTABLE_PATH"),
	}
}
