package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/web/page"
)

type engine struct {
	name, base               string
	keyVariable, urlVariable string
	advice                   string // for when it turns a search down

	request func(context.Context, question) (*http.Request, error)
	hits    func(answer []byte) ([]hit, error)
}

var errNoList = errors.New("no list of results")

// engines is in the order in which "auto" looks, which is Hermes's.
func engines() []engine {
	checkKey := func(name string) string { return "The user should check " + name + " and the plan's quota." }
	return []engine{
		{"tavily", "https://api.tavily.com", "TAVILY_API_KEY", "TAVILY_BASE_URL", checkKey("TAVILY_API_KEY"), askTavily, plainHits},
		{"exa", "https://api.exa.ai", "EXA_API_KEY", "", checkKey("EXA_API_KEY"), askExa, exaHits},
		{"searxng", "", "", "SEARXNG_URL", "The user should check its address, and that search.formats in its settings.yml lists json.", askSearXNG, plainHits},
		{"brave", "https://api.search.brave.com", "BRAVE_SEARCH_API_KEY", "", checkKey("BRAVE_SEARCH_API_KEY"), askBrave, braveHits},
		{"duckduckgo", "https://html.duckduckgo.com", "", "", "The user can set up another engine: see web.search.", askDuckDuckGo, duckHits},
	}
}

func post(ctx context.Context, address, header, key string, body any) (*http.Request, error) {
	encoded, _ := json.Marshal(body) // strings and numbers always encode
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(encoded))
	if err == nil {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set(header, key)
	}
	return request, err
}

func askTavily(ctx context.Context, q question) (*http.Request, error) {
	return post(ctx, q.base+"/search", "Authorization", "Bearer "+q.key, struct {
		Query      string `json:"query"`
		MaxResults int    `json:"max_results"`
	}{q.Query, q.Limit})
}

func askExa(ctx context.Context, q question) (*http.Request, error) {
	return post(ctx, q.base+"/search", "X-Api-Key", q.key, struct {
		Query      string          `json:"query"`
		NumResults int             `json:"numResults"`
		Contents   json.RawMessage `json:"contents"`
	}{q.Query, q.Limit, json.RawMessage(`{"highlights":{"maxCharacters":600}}`)})
}

func askSearXNG(ctx context.Context, q question) (*http.Request, error) {
	return http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(q.base, "/search")+"/search?"+url.Values{"q": {q.Query}, "format": {"json"}}.Encode(), nil)
}

func askBrave(ctx context.Context, q question) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, q.base+"/res/v1/web/search?"+url.Values{"q": {q.Query}, "count": {strconv.Itoa(q.Limit)}}.Encode(), nil)
	if err == nil {
		request.Header.Set("Accept", "application/json")
		request.Header.Set("X-Subscription-Token", q.key)
	}
	return request, err
}

func askDuckDuckGo(ctx context.Context, q question) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, q.base+"/html/", strings.NewReader(url.Values{"q": {q.Query}}.Encode()))
	if err == nil {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	return request, err
}

// plainHits reads the shape that Tavily and SearXNG share.
func plainHits(answer []byte) ([]hit, error) {
	var found struct {
		Results      []hit             `json:"results"`
		Unresponsive []json.RawMessage `json:"unresponsive_engines"`
	}
	switch err := json.Unmarshal(answer, &found); {
	case err != nil || found.Results == nil:
		return nil, errNoList
	case len(found.Results) == 0 && len(found.Unresponsive) > 0:
		return nil, Faultf(tool.ClassTransient, "It has no results, and %d of its engines did not answer. Try again later.", len(found.Unresponsive))
	}
	return found.Results, nil
}

func exaHits(answer []byte) (hits []hit, err error) {
	var found struct {
		Results []struct {
			Title, URL string
			Highlights []string
		}
	}
	if json.Unmarshal(answer, &found) != nil || found.Results == nil {
		return nil, errNoList
	}
	for _, r := range found.Results {
		hits = append(hits, hit{r.Title, r.URL, strings.Join(r.Highlights, " … ")})
	}
	return hits, nil
}

func braveHits(answer []byte) (hits []hit, err error) {
	var found struct {
		Type string
		Web  struct {
			Results []struct{ Title, URL, Description string }
		} // absent if nothing was found
	}
	if json.Unmarshal(answer, &found) != nil || found.Type != "search" {
		return nil, errNoList
	}
	plain := func(s string) string {
		return html.UnescapeString(strings.NewReplacer("<strong>", "", "</strong>", "").Replace(s))
	}
	for _, r := range found.Web.Results {
		hits = append(hits, hit{plain(r.Title), r.URL, plain(r.Description)})
	}
	return hits, nil
}

// duckHits reads the page that DuckDuckGo serves to browsers without scripts. It has no API.
func duckHits(answer []byte) (hits []hit, err error) {
	root, err := html.Parse(bytes.NewReader(answer))
	if err != nil {
		return nil, err
	}
	none := false
	for node := range root.Descendants() {
		switch classes := strings.Fields(page.Attribute(node, "class")); {
		case slices.Contains(classes, "result__a"):
			hits = append(hits, hit{Title: page.TextOf(node), URL: duckTarget(page.Attribute(node, "href"))})
		case slices.Contains(classes, "result__snippet") && len(hits) > 0:
			hits[len(hits)-1].Snippet = page.TextOf(node)
		case slices.Contains(classes, "no-results"), slices.Contains(classes, "result--no-result"):
			none = true
		case slices.ContainsFunc(classes, func(class string) bool { return strings.HasPrefix(class, "anomaly") }):
			return nil, Faultf(tool.ClassTransient, "It takes this machine for a robot and gives no results. Try again later; the user can set up another engine (web.search).")
		}
	}
	if len(hits) == 0 && !none {
		return nil, errNoList
	}
	return slices.DeleteFunc(hits, func(h hit) bool { return strings.Contains(h.URL, "duckduckgo.com/y.js") }), nil // advertisements
}

func duckTarget(link string) string {
	if address, err := url.Parse(link); err == nil && address.Query().Has("uddg") {
		return address.Query().Get("uddg")
	}
	return link
}
