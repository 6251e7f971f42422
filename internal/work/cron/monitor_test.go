package cron

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestFetchKeepsToItsLimits(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another service was followed") }))
	defer other.Close()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch to := map[string]string{"/moved": "/page", "/loop": "/loop", "/away": other.URL}[r.URL.Path]; {
		case to != "":
			http.Redirect(w, r, to, http.StatusFound)
		case r.URL.Path == "/page":
			_, _ = io.WriteString(w, "all well")
		case r.URL.Path == "/huge":
			_, _ = w.Write(make([]byte, MaxMonitorBytes+1))
		default:
			http.NotFound(w, r)
		}
	}))
	defer site.Close()
	for path, want := range map[string]string{"/page": "all well", "/moved": "all well", "/loop": "more than 5 times", "/away": "give its address", "/huge": "2 MiB", "/gone": "404"} {
		got, err := Fetch(t.Context(), site.URL+path+"?key=private")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.Contains(got, "private") || (err == nil) != (want == "all well") {
			t.Errorf("%s gave %q (%v), want %q", path, got, err, want)
		}
	}
}
