package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

const (
	defaultHits   = 5
	maxHits       = 20
	maxQueryBytes = 2000
)

// Searcher asks one search engine. If that fails, no other is tried.
type Searcher struct {
	Fetcher // its Transport is not used: the user chose the engine, which may well be on a private address

	Engine string // "auto" takes the first that is set up
	URL    string // in place of the engine's usual address

	// Variable reads the environment or the vault. It returns "" for one that is in neither.
	Variable func(ctx context.Context, name string) (string, error)
}

type searchArgs struct {
	Query string `json:"query"`
	Limit int    `json:"limit,omitempty" jsonschema:"results; default 5, at most 20"`
}

type hit struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"content"`
}

// question is a search, with what an engine needs in order to be asked.
type question struct {
	searchArgs
	base, key string
}

// Tool returns web_search.
func (s Searcher) Tool() *tool.Tool {
	return tool.New(tool.Def[searchArgs]{
		Name:        "web_search",
		Description: "Search the web. Returns titles, addresses and snippets; web_extract reads a result.",
		Keywords:    "internet online google look up find news research",
		Run:         s.run,
	})
}

func (s Searcher) run(ctx context.Context, args searchArgs) tool.Result {
	if args.Query = strings.TrimSpace(args.Query); args.Query == "" || len(args.Query) > maxQueryBytes {
		return tool.Failf(tool.ClassLasting, `"query" must have 1 to %d bytes.`, maxQueryBytes)
	}
	args.Limit = min(cmp.Or(max(args.Limit, 0), defaultHits), maxHits)
	if err := s.KeepSecrets("the query", args.Query); err != nil {
		return Failure(ctx, "", err)
	}
	engine, q, err := s.choose(ctx)
	var hits []hit
	if err == nil {
		q.searchArgs = args
		hits, err = s.ask(ctx, engine, q)
	}
	if err != nil {
		return Failure(ctx, engine.name, err)
	} else if len(hits) == 0 {
		return tool.OK(engine.name + " found nothing. Try other words.")
	}
	hits = hits[:min(len(hits), args.Limit)]
	listed := make([]string, len(hits))
	for i, h := range hits {
		listed[i] = fmt.Sprintf("%d. %s\n   %s\n   %s", i+1, text.Line(h.Title, 200), text.Line(h.URL, 2000), text.Line(h.Snippet, 600))
	}
	return tool.OK(strings.Join(listed, "\n")).From("search:" + engine.name)
}

func (s Searcher) choose(ctx context.Context) (engine, question, error) {
	wanted := s.Engine
	if wanted == "auto" && s.URL != "" {
		wanted = "searxng" // no key may go to an address that was meant for another engine
	}
	for _, e := range engines() {
		if wanted != "auto" && wanted != e.name {
			continue
		}
		key, keyErr := s.variable(ctx, e.keyVariable)
		base, baseErr := s.variable(ctx, e.urlVariable)
		q := question{base: strings.TrimRight(cmp.Or(s.URL, base, e.base), "/"), key: key}
		switch err := cmp.Or(keyErr, baseErr); {
		case err != nil:
			return e, q, Faultf(tool.ClassEnvironment, "Its settings could not be read: %v.", err)
		case q.base != "" && (key != "" || e.keyVariable == ""):
			return e, q, nil
		case wanted != "auto":
			return e, q, Faultf(tool.ClassEnvironment, "%s is not set. The user can run `assay secrets set %[1]s`, or change web.search.", cmp.Or(e.keyVariable, e.urlVariable))
		}
	}
	return engine{}, question{}, Faultf(tool.ClassEnvironment, "There is no search engine %q; see web.search.", wanted)
}

func (s Searcher) variable(ctx context.Context, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	value, err := s.Variable(ctx, name)
	return strings.TrimSpace(value), err
}

func (s Searcher) ask(ctx context.Context, e engine, q question) ([]hit, error) {
	request, err := e.request(ctx, q)
	if err != nil || !IsWeb(request.URL) {
		return nil, Faultf(tool.ClassEnvironment, "Its address must start with http:// or https://. The user can mend %s.", cmp.Or(e.urlVariable, "web.search_url"))
	}
	// A redirect would take the key along.
	answer, err := s.send(&http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}, request)
	if status, ok := errors.AsType[StatusError](err); ok && status.class() != tool.ClassTransient {
		return nil, Faultf(tool.ClassEnvironment, "It answered %v. %s", status, e.advice)
	} else if err != nil {
		return nil, err
	}
	hits, err := e.hits(answer.Body)
	if _, worded := errors.AsType[*Fault](err); err != nil && !worded {
		err = Faultf(tool.ClassEnvironment, "Its answer is not a list of results. %s", e.advice)
	}
	return hits, err
}
