package mcp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assay-agent/assay/internal/tool"
)

func running(c *Client) link {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	return c.link
}

func TestConversationsShareOneCopyOfAServer(t *testing.T) {
	var pool Pool
	defer pool.Close()
	starts := filepath.Join(t.TempDir(), "starts")
	options := Options{
		Server: Server{Name: "t", Command: "sh", Args: []string{"-c", `echo >>"$1"; exec "$0"`, os.Args[0], starts}, Env: []string{"SERVE=1"}},
		Cache:  filepath.Join(t.TempDir(), "t.json"), Mask: func(data []byte) []byte { return data },
		SecretIn: func(string) string { return "" },
	}
	var conversations sync.WaitGroup
	for range 20 {
		conversations.Go(func() {
			act, err := tool.NewSet(nil, []*tool.Tool{pool.Source(options).Family(nil)}).Find("mcp__t__act")
			if err != nil {
				t.Error(err)
				return
			}
			_, run, _ := act.Prepare([]byte(`{"do":"show"}`))
			if result := run(t.Context()); result.Status != tool.StatusOK {
				t.Errorf("%+v", result)
			}
		})
	}
	conversations.Wait()
	if noted, _ := os.ReadFile(starts); len(noted) != 1 {
		t.Errorf("it started %d times", len(noted))
	}
}

func TestOnlyAFailureOrIdlenessStopsAServer(t *testing.T) {
	client := New(Server{Command: os.Args[0], Env: []string{"SERVE=1"}})
	defer client.Close()
	if _, err := client.Call(t.Context(), "absent", []byte(`{}`)); err == nil || !strings.Contains(err.Error(), "answered") {
		t.Errorf("an unknown tool: %v", err)
	}
	first := running(client)
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(20*time.Millisecond, cancel)
	if _, err := client.Call(ctx, "act", []byte(`{"do":"hang"}`)); !errors.Is(err, context.Canceled) || first == nil || running(client) != first {
		t.Fatalf("a refusal or a cancelled call stopped the server: %v", err)
	}

	_ = first.(*process).cmd.Process.Kill()
	<-first.(*process).exited
	client.server.Idle = time.Millisecond
	if _, err := client.Tools(t.Context()); err != nil {
		t.Errorf("after it died between calls: %v", err)
	}
	for deadline := time.Now().Add(time.Minute); running(client) != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("an idle server was not stopped")
		}
	}
}

func TestAServerThatForgetsItsSessionsIsJoinedAgain(t *testing.T) {
	var handler atomic.Pointer[sdk.StreamableHTTPHandler]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.Load().ServeHTTP(w, r) }))
	defer server.Close()
	client := New(Server{URL: server.URL})
	defer client.Close()
	for range 2 {
		handler.Store(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return testServer() }, nil))
		if _, err := client.Call(t.Context(), "act", []byte(`{"do":"show"}`)); err != nil {
			t.Error(err)
		}
	}
}

func TestBadAnswersOverHTTP(t *testing.T) {
	endless := func(mediaType string, status int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", mediaType)
			w.WriteHeader(status)
			for chunk := []byte("data: " + strings.Repeat("x", 1<<16)); ; {
				if _, err := w.Write(chunk); err != nil {
					return
				}
			}
		}
	}
	for _, tc := range []struct {
		want    string
		handler http.HandlerFunc
	}{
		{"more than 16 MiB", endless("application/json", http.StatusOK)},
		{"more than 16 MiB", endless("text/event-stream", http.StatusOK)},
		{"more than 16 MiB", endless("application/json", http.StatusBadRequest)},
		{"assay mcp login t", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }},
		{"text/html", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }},
	} {
		server := httptest.NewServer(tc.handler)
		if _, err := New(Server{Name: "t", URL: server.URL}).Tools(t.Context()); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("want %q, got %.300v", tc.want, err)
		}
		server.Close()
	}
}

func TestStructuredContentIsShownOnce(t *testing.T) {
	for _, tc := range []struct {
		text       string
		structured any
		want       string
	}{
		{`{ "b": 1, "a": "<" }`, map[string]any{"a": "<", "b": 1}, `{ "b": 1, "a": "<" }`},
		{"plain", map[string]any{"result": "plain"}, "plain"},
		{"Two rows.", map[string]any{"rows": []int{1, 2}}, "Two rows.\n" + `{"rows":[1,2]}`},
	} {
		if got := resultOf(&sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: tc.text}}, StructuredContent: tc.structured}); got.Text != tc.want {
			t.Errorf("got %q, want %q", got.Text, tc.want)
		}
	}
}
