package web

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/tool"
)

const query = `a&b "c"`

// services answers as each engine's reference says, and only to a request of the form that it describes.
func services(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Query      string
		MaxResults int `json:"max_results"`
		NumResults int
		Contents   struct{ Highlights json.RawMessage }
	}
	if r.Header.Get("Content-Type") == "application/json" {
		_ = json.NewDecoder(r.Body).Decode(&body)
	}
	switch route := r.Method + " " + r.URL.Path; {
	case route == "POST /search" && r.Header.Get("Authorization") == "Bearer good" && body.Query == query && body.MaxResults == 5:
		fmt.Fprint(w, `{"query":"q","results":[{"title":"A & B","url":"https://a.test/?x=1","content":"About it","score":0.8,"raw_content":null}],"response_time":1.1}`)
	case route == "POST /search" && r.Header.Get("X-Api-Key") == "good" && body.Query == query && body.NumResults == 5 && body.Contents.Highlights != nil:
		fmt.Fprint(w, `{"requestId":"1","results":[{"id":"i","title":"A & B","url":"https://a.test/?x=1","author":null,"highlights":["About it"]}]}`)
	case route == "GET /search" && r.FormValue("format") == "json" && r.FormValue("q") == query:
		fmt.Fprint(w, `{"query":"q","results":[{"url":"https://a.test/?x=1","title":"A & B","content":"About\nit","engine":"e"}],"unresponsive_engines":[["x","timeout"]]}`)
	case route == "GET /res/v1/web/search" && r.Header.Get("X-Subscription-Token") == "good" && r.FormValue("q") == query && r.FormValue("count") == "5":
		fmt.Fprint(w, `{"type":"search","web":{"type":"search","results":[{"title":"A &amp; B","url":"https://a.test/?x=1","description":"About <strong>it</strong>"}]}}`)
	case route == "POST /html/" && r.PostFormValue("q") == query:
		fmt.Fprint(w, `<div class="result result--ad"><a class="result__a" href="https://duckduckgo.com/y.js?ad=1">Buy</a><a class="result__snippet">Now</a></div>
<div class="result web-result"><h2><a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.test%2F%3Fx%3D1&amp;rut=1">A &amp; B</a></h2><a class="result__snippet">About <b>it</b></a></div>`)
	default:
		w.WriteHeader(http.StatusUnauthorized)
	}
}

func searcher(engine, address string, variables map[string]string) Searcher {
	return Searcher{
		Fetcher: Fetcher{Timeout: time.Minute, SecretIn: func(string) string { return "" }}, Engine: engine, URL: address,
		Variable: func(_ context.Context, name string) (string, error) { return variables[name], nil },
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestEachEngine(t *testing.T) {
	address := serve(t, services)
	for _, e := range engines() {
		got := searcher(e.name, address+"/", map[string]string{e.keyVariable: "good\n"}).run(t.Context(), searchArgs{Query: query})
		if got.Text != "1. A & B\n   https://a.test/?x=1\n   About it" || fmt.Sprint(got.Untrusted) != "[search:"+e.name+"]" {
			t.Errorf("%s: %+v", e.name, got)
		}
		if e.keyVariable == "" {
			continue
		}
		for _, key := range []string{"", "wrong"} {
			got := searcher(e.name, address, map[string]string{e.keyVariable: key}).run(t.Context(), searchArgs{Query: query})
			if got.Class != tool.ClassEnvironment || !strings.Contains(got.Text, e.keyVariable) {
				t.Errorf("%s with the key %q: %+v", e.name, key, got)
			}
		}
	}
}

func TestAutoTakesTheFirstThatIsSetUp(t *testing.T) {
	for _, c := range []struct{ address, set, want string }{
		{"", "", "duckduckgo"}, {"", "BRAVE_SEARCH_API_KEY", "brave"}, {"", "BRAVE_SEARCH_API_KEY SEARXNG_URL", "searxng"},
		{"", "EXA_API_KEY SEARXNG_URL", "exa"}, {"", "EXA_API_KEY TAVILY_API_KEY", "tavily"}, {"http://mine.test", "TAVILY_API_KEY", "searxng"},
	} {
		variables := map[string]string{}
		for name := range strings.FieldsSeq(c.set) {
			variables[name] = "x"
		}
		if e, _, err := searcher("auto", c.address, variables).choose(t.Context()); e.name != c.want || err != nil {
			t.Errorf("%+v: %s, %v", c, e.name, err)
		}
	}
}

func TestAnEngineThatFailsIsNotTakenForOneThatFoundNothing(t *testing.T) {
	for _, c := range []struct {
		engine string
		status int
		body   string
		class  tool.Class
		want   string
	}{
		{"duckduckgo", 202, `<div class="anomaly-modal__title">`, tool.ClassTransient, "robot"},
		{"duckduckgo", 200, `<p>A new design`, tool.ClassEnvironment, "not a list"},
		{"duckduckgo", 200, `<div class="no-results">`, "", "found nothing"},
		{"searxng", 403, ``, tool.ClassEnvironment, "search.formats"},
		{"searxng", 200, `{"results":[],"unresponsive_engines":[["a","CAPTCHA"]]}`, tool.ClassTransient, "did not answer"},
		{"brave", 200, `{"type":"search"}`, "", "found nothing"},
		{"brave", 429, ``, tool.ClassTransient, "429"},
		{"brave", 302, ``, tool.ClassEnvironment, "302"},
		{"tavily", 432, `{"detail":{"error":"limit"}}`, tool.ClassEnvironment, "quota"},
		{"exa", 200, `{"error":"x"}`, tool.ClassEnvironment, "not a list"},
	} {
		requests := 0
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			requests++
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		keys := map[string]string{"BRAVE_SEARCH_API_KEY": "k", "TAVILY_API_KEY": "k", "EXA_API_KEY": "k"}
		if got := searcher(c.engine, address, keys).run(t.Context(), searchArgs{Query: "q"}); got.Class != c.class || !strings.Contains(got.Text, c.want) || requests != 1 {
			t.Errorf("%+v: %+v, after %d requests", c, got, requests)
		}
	}
}
