package web

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/trust"
)

const (
	maxWatchers = 64
	watchEvery  = time.Second
	watchTime   = 25 * time.Second // within the patience of proxies
)

// routes are those that need a session, below api/.
func (s *site) routes() map[string]http.HandlerFunc {
	view := s.view
	get := func(read func(context.Context, *query) (any, error)) http.HandlerFunc { return reading(s, read) }
	return map[string]http.HandlerFunc{
		"GET session":    get(func(context.Context, *query) (any, error) { return view.Identity(), nil }),
		"DELETE session": s.logOut,
		"GET changes":    s.watch,
		"GET overview":   get(func(ctx context.Context, _ *query) (any, error) { return view.Overview(ctx) }),

		"GET skills": get(func(ctx context.Context, q *query) (any, error) {
			return view.Skills(ctx, app.SkillQuery{Words: q.Get("q"), Order: q.Get("order"), Tier: trust.Tier(q.Get("tier")), First: q.number("first")})
		}),
		"GET skill":      get(func(ctx context.Context, q *query) (any, error) { return view.Skill(ctx, q.Get("id")) }),
		"POST skill":     changing(s, view.ActOnSkill),
		"GET proposals":  get(func(ctx context.Context, q *query) (any, error) { return view.Proposals(ctx, q.number("first")) }),
		"POST proposal":  changing(s, view.Decide),
		"GET evolutions": get(func(context.Context, *query) (any, error) { return view.Evolutions() }),
		"GET evolution":  get(func(_ context.Context, q *query) (any, error) { return view.Evolution(q.Get("id")) }),

		"GET conversations": get(func(_ context.Context, q *query) (any, error) {
			return view.Conversations(q.Get("scope"), q.number("first"))
		}),
		"GET search": get(func(ctx context.Context, q *query) (any, error) { return view.Search(ctx, q.Get("q")) }),
		"GET trace": get(func(_ context.Context, q *query) (any, error) {
			return view.Trace(app.TraceQuery{ID: q.Get("id"), First: q.number("first"), At: int64(q.number("at")), Everything: q.Has("all")})
		}),
		"GET entry":   get(func(_ context.Context, q *query) (any, error) { return view.Entry(int64(q.number("seq"))) }),
		"POST rating": changing(s, view.Rate),
		"GET context": get(func(ctx context.Context, q *query) (any, error) { return view.Context(ctx, q.Get("id")) }),
		"GET usage":   get(func(_ context.Context, q *query) (any, error) { return view.Usage(q.number("days")) }),

		"GET memories": get(func(ctx context.Context, q *query) (any, error) {
			return view.Memories(ctx, q.Get("q"), q.Has("all"), q.number("first"))
		}),
		"GET memory":            get(func(_ context.Context, q *query) (any, error) { return view.WhyMemory(int64(q.number("id"))) }),
		"POST memory":           changing(s, view.Remember),
		"POST memory/forget":    changing(s, view.Forget),
		"POST memory/answer":    changing(s, view.Answer),
		"POST directive":        changing(s, view.AddDirective),
		"POST directive/remove": changing(s, view.RemoveDirective),

		"GET jobs":          get(func(_ context.Context, q *query) (any, error) { return view.Jobs(q.Get("job")) }),
		"POST job":          changing(s, view.ActOnJob),
		"GET board":         get(func(_ context.Context, q *query) (any, error) { return view.Board(q.Get("board")) }),
		"GET task":          get(func(_ context.Context, q *query) (any, error) { return view.Task(q.Get("id")) }),
		"POST task":         changing(s, view.SaveTask),
		"POST task/move":    changing(s, view.MoveTask),
		"POST task/comment": changing(s, view.Comment),

		"POST runs":               s.passToRuns,
		"GET runs/{run}/events":   s.passToRuns,
		"POST runs/{run}/{order}": s.passToRuns,
	}
}

// passToRuns makes the chat a client of the API, with the key that the browser never holds.
func (s *site) passToRuns(w http.ResponseWriter, r *http.Request) {
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = "/v1/runs"+strings.TrimPrefix(r.URL.EscapedPath(), Root+"api/runs"), ""
	r.Header.Set("Authorization", "Bearer "+s.key)
	s.host.Routes().ServeHTTP(w, r)
}

// watch answers once the home differs from a stamp, or after a while. With no page open, nothing looks.
func (s *site) watch(w http.ResponseWriter, r *http.Request) {
	select {
	case s.watchers <- struct{}{}:
		defer func() { <-s.watchers }()
	default:
		refuse(w, http.StatusTooManyRequests, fmt.Sprintf("%d pages are open, which is the limit. Close some.", maxWatchers))
		return
	}
	ctx, stop := context.WithTimeout(r.Context(), watchTime)
	defer stop()
	defer context.AfterFunc(s.life, stop)()
	since, library := r.URL.Query().Get("since"), r.URL.Query().Has("library")
	stamp := s.view.Stamp(ctx, library)
	for ; stamp == since && ctx.Err() == nil; stamp = s.view.Stamp(ctx, library) {
		select {
		case <-time.After(watchEvery):
		case <-ctx.Done():
		}
	}
	sendOwn(w, http.StatusOK, struct {
		Stamp string `json:"stamp"`
	}{stamp})
}
