// Package web serves the dashboard: its files, and the JSON that they read and send.
// It only translates: what is shown and done is app's, and a chat's turns are the API's runs.
package web

import (
	"context"
	"embed"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/assay-agent/assay/internal/app"
)

// Root is the path of the dashboard.
const Root = "/dashboard/"

// policy lets the page load only its own files, and has the browser refuse any string as markup or script.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed static
var static embed.FS

// Host is the server that the dashboard is mounted on. It checks Host and Origin.
type Host interface {
	Handle(pattern string, handler http.Handler)
	Routes() http.Handler
}

type site struct {
	life     context.Context
	view     *app.Dashboard
	host     Host
	key      string
	sessions *sessions
	watchers chan struct{}
}

// Mount adds the dashboard to a server. What it has begun ends with life.
func Mount(life context.Context, host Host, view *app.Dashboard, key string) {
	s := &site{life: life, view: view, host: host, key: key, sessions: newSessions(key), watchers: make(chan struct{}, maxWatchers)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+Root, serveFile)
	mux.HandleFunc("GET "+Root+"style.css", serveStyle)
	mux.HandleFunc("POST "+Root+"api/session", s.logIn)
	mux.HandleFunc("GET "+Root+"api/probe", s.answerProbe)
	for pattern, handler := range s.routes() {
		method, route, _ := strings.Cut(pattern, " ")
		mux.Handle(method+" "+Root+"api/"+route, s.requireSession(handler))
	}
	host.Handle("GET /{$}", http.RedirectHandler(Root, http.StatusFound))
	host.Handle(Root, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Referrer-Policy", "same-origin") // with none at all, a POST's Origin would be null
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		mux.ServeHTTP(w, r)
	}))
}

// serveFile needs no key: the files are the same in every copy of Assay.
func serveFile(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, Root)
	if name == "" {
		name = "index.html"
	}
	kind := map[string]string{".html": "text/html", ".js": "text/javascript", ".svg": "image/svg+xml"}[path.Ext(name)]
	data, err := static.ReadFile("static/" + name)
	if err != nil || kind == "" {
		refuse(w, http.StatusNotFound, "The dashboard has nothing at this address.")
		return
	}
	send(w, http.StatusOK, kind, data)
}

// serveStyle joins the stylesheet's parts, in the order of their names.
func serveStyle(w http.ResponseWriter, _ *http.Request) {
	var sheet []byte
	names, _ := fs.Glob(static, "static/css/*.css") // the pattern is sound, and what it finds can be read
	for _, name := range names {
		part, _ := static.ReadFile(name)
		sheet = append(sheet, part...)
	}
	send(w, http.StatusOK, "text/css", sheet)
}
