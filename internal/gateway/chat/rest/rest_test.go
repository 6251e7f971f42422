package rest_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

func serve(t *testing.T, handler http.HandlerFunc) (*httptest.Server, *rest.Client) {
	server, token := httptest.NewServer(handler), rand.Text()
	t.Cleanup(server.Close)
	return server, &rest.Client{Base: server.URL, Header: rest.Bearer(token), Secrets: []string{token}, Advice: "check TOKEN"}
}

func TestStatusesBecomeFaultsWithNoSecret(t *testing.T) {
	calls := 0
	server, client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		calls++
		status, _ := strconv.Atoi(r.FormValue("status"))
		w.Header().Set("Retry-After", "7")
		w.Header().Set("Location", "/?status=200")
		http.Error(w, strings.Repeat("\x1b\n"+r.Header.Get("Authorization"), 100), status)
	})
	faults := map[int]chat.Fault{307: chat.Refused, 400: chat.Refused, 401: chat.Denied, 403: chat.Refused, 408: chat.Passing, 429: chat.Limited, 503: chat.Passing}
	for status, want := range faults {
		err := client.Get(t.Context(), fmt.Sprint("/?status=", status), nil)
		fault, wait := chat.FaultOf(err)
		if words := fmt.Sprint(err); err == nil || fault != want || want == chat.Limited && wait != 7*time.Second || len(words) > 1000 ||
			strings.Contains(words, client.Secrets[0]) || strings.ContainsAny(words, "\x1b\n") || strings.HasSuffix(words, "check TOKEN") != (want == chat.Denied) {
			t.Errorf("%d gave fault %d after %s: %v", status, fault, wait, err)
		}
	}
	server.Close()
	if calls != len(faults) {
		t.Errorf("%d requests were made", calls)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, path := range []string{"/private", "/private\n"} {
		if err := client.Get(ended, path, nil); err == nil || strings.Contains(err.Error(), "private") || errors.Is(err, context.Canceled) != (path == "/private") {
			t.Errorf("got %v", err)
		}
	}
}

func TestCredentialsStayOnTheirServer(t *testing.T) {
	other, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "[", r.Header.Get("Authorization"), r.Header.Get("X-Key"), r.Referer(), "]")
	})
	_, client := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other.URL, http.StatusFound) })
	for _, request := range []rest.Request{{Path: "/file", Header: http.Header{"X-Key": {"key"}}}, {URL: other.URL}} {
		body, err := client.Open(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := io.ReadAll(body); string(got) != "[]" {
			t.Errorf("the other server got %s", got)
		}
		body.Close()
	}
}

func TestUploadsAndBoundsTheAnswer(t *testing.T) {
	_, client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, file, err := r.FormFile("f"); err == nil {
			fmt.Fprintf(w, "%q", fmt.Sprint(r.FormValue("a"), file.Filename, len(file.Header)))
		}
	})
	request := rest.Request{Upload: &rest.Upload{Fields: map[string]string{"a": "b"}, Field: "f", File: &chat.File{Name: "é\"\r\nX: y", Type: "a/b\r\nZ: z"}}}
	var got string
	if err := client.Do(t.Context(), request, &got); err != nil || got != `bé" X: y2` {
		t.Errorf("got %q, %v", got, err)
	}
	request.Limit = 4
	if err := client.Do(t.Context(), request, &got); !errors.Is(err, rest.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestOversizeBodiesAreRefused(t *testing.T) {
	declared := httptest.NewRequest(http.MethodPost, "/", iotest.ErrReader(errors.New("it was read")))
	declared.ContentLength = chat.MaxEventBytes + 1
	for _, request := range []*http.Request{declared, httptest.NewRequest(http.MethodPost, "/", rand.Reader)} {
		answer := httptest.NewRecorder()
		if _, ok := rest.ReadBody(answer, request); ok || answer.Code != http.StatusRequestEntityTooLarge {
			t.Errorf("got %d", answer.Code)
		}
	}
}

func TestEmptySecretsAdmitNothing(t *testing.T) {
	if rest.SameSecret("", "") || rest.SignedHex(fmt.Sprintf("%x", rest.MAC(nil)), nil) {
		t.Error("an empty secret matched")
	}
}

func TestWatchEndsASilentLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, watch := rest.NewWatch(t.Context(), &chattest.Inbox{}, time.Minute)
		time.Sleep(50 * time.Second)
		watch.Heard()
		<-ctx.Done()
		if err := watch.Stop(ctx.Err()); time.Since(start) != 110*time.Second || !strings.Contains(err.Error(), "silent") {
			t.Errorf("got %v after %s", err, time.Since(start))
		}
	})
}
