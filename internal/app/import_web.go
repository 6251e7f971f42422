package app

import (
	"context"

	"github.com/assay-agent/assay/internal/config"
)

// importWeb leaves the engines' keys and addresses to importKeys: they keep their names.
func (m *migration) importWeb(context.Context) error {
	w := m.settings.Web
	engine := map[string]string{"tavily": "tavily", "exa": "exa", "searxng": "searxng", "brave-free": "brave", "ddgs": "duckduckgo"}[w.Search]
	if engine == "" && w.Search != "" {
		m.leave("config.yaml: web.backend", "Assay cannot search with "+w.Search+"; it takes the first of Tavily, Exa, SearXNG and Brave that is set up, or else DuckDuckGo")
	}
	if w.Blocklist {
		m.leave("config.yaml: security.website_blocklist", "Assay keeps no list of sites to refuse; web.enabled = false turns the web tools off")
	}
	all := changes(nil).with("web", "search", engine).with("web", "browser", w.Browser)
	if w.AllowPrivate {
		all = all.with("web", "allow_private", config.List([]string{"*"}))
	}
	for _, change := range all {
		if err := m.configure("setting", change.Key, func() (changes, error) { return changes{change}, nil }); err != nil {
			return err
		}
	}
	return nil
}
