package web

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestATicketLogsInOnceAndWhileFresh(t *testing.T) {
	const key = "a key"
	s := newSessions(key)
	now := s.started.Add(time.Hour)
	s.now = func() time.Time { return now }
	good := newTicket(key, forLogin, now)
	for name, ticket := range map[string]string{
		"of another key": newTicket("another", forLogin, now), "of a probe": newTicket(key, forProbe, now),
		"too old": newTicket(key, forLogin, now.Add(-TicketLife)), "from the future": newTicket(key, forLogin, now.Add(time.Hour)),
		"altered": "0" + good, "padded": good + "=", "empty": "",
	} {
		if s.spend(ticket) {
			t.Errorf("a ticket that is %s was taken", name)
		}
	}
	if !s.spend(good) || s.spend(good) {
		t.Error("a good ticket was not taken exactly once")
	}
	if s.started = now.Add(time.Second); s.spend(newTicket(key, forLogin, now)) {
		t.Error("a ticket from before a restart was taken")
	}
}

func TestSessionsAreBoundedAndEnd(t *testing.T) {
	s, now := newSessions("a key"), time.Now()
	s.now = func() time.Time { return now }
	var tokens []string
	for range maxSessions + 1 {
		now = now.Add(time.Second)
		tokens = append(tokens, s.begin())
	}
	if s.holds(tokens[0]) || !s.holds(tokens[1]) || s.holds("") {
		t.Error("the limit did not end just the oldest")
	}
	if now = now.Add(sessionLife); s.holds(tokens[maxSessions]) {
		t.Error("a session outlived its time")
	}
}

type bareHost struct{ *http.ServeMux }

func (h bareHost) Routes() http.Handler { return h.ServeMux }

func TestOnlyTheFilesNeedNoSession(t *testing.T) {
	host := bareHost{http.NewServeMux()}
	Mount(t.Context(), host, nil, "a key")
	statuses := map[string]int{"GET ": 200, "GET main.js": 200, "GET style.css": 200, "GET pages": 404, "GET api/probe": 401}
	for pattern := range new(site).routes() {
		statuses[strings.Replace(pattern, " ", " api/", 1)] = 401
	}
	for route, want := range statuses {
		method, path, _ := strings.Cut(route, " ")
		w := httptest.NewRecorder()
		host.ServeHTTP(w, httptest.NewRequest(method, Root+path, nil))
		if got := w.Header().Get("Content-Security-Policy"); w.Code != want || !strings.HasPrefix(got, "default-src 'none'") || strings.Contains(got, "unsafe") {
			t.Errorf("%s: %d, want %d; its policy is %q", route, w.Code, want, got)
		}
	}
}

func TestNoScriptParsesMarkup(t *testing.T) {
	sink := regexp.MustCompile(`(inner|outer|insertAdjacent|set)HTML|document\.write|DOMParser|\beval\(|new Function|@ts-|\{any\}`)
	err := fs.WalkDir(static, ".", func(name string, _ fs.DirEntry, err error) error {
		if data, _ := static.ReadFile(name); sink.Match(data) {
			t.Errorf("%s has %s", name, sink.Find(data))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheScriptsHaveSoundTypes(t *testing.T) {
	if _, err := exec.LookPath("tsc"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("TypeScript's tsc is not on PATH")
	}
	if output, err := exec.CommandContext(t.Context(), "tsc", "-p", ".").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
