package mcp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestMain(m *testing.M) {
	if os.Getenv("SERVE") != "" {
		_ = testServer().Run(context.Background(), &sdk.StdioTransport{})
		return
	}
	os.Exit(m.Run())
}

func testServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	type args struct {
		Do string `json:"do"`
	}
	sdk.AddTool(server, &sdk.Tool{Name: "act"}, func(ctx context.Context, _ *sdk.CallToolRequest, a args) (*sdk.CallToolResult, any, error) {
		switch a.Do {
		case "crash":
			os.Stderr.WriteString("out of cheese")
			os.Exit(1)
		case "hang":
			<-ctx.Done()
		case "fail":
			return nil, nil, errors.New("cannot")
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: os.Getenv("GIVEN") + "," + os.Getenv("WITHHELD")}}}, nil, nil
	})
	return server
}

func lookup(_ context.Context, name string) (string, error) {
	if name != "GIVEN" {
		return "", errors.New("no secret " + name)
	}
	return "value", nil
}

func TestAProgramGetsOnlyItsSecretsAndIsRestarted(t *testing.T) {
	t.Setenv("WITHHELD", "private")
	client := New(Server{Name: "t", Command: os.Args[0], Env: []string{"SERVE=1"}, Secrets: []string{"GIVEN"}, Lookup: lookup})
	defer client.Close()
	if client.link != nil {
		t.Error("started before its first use")
	}
	if _, err := client.Call(t.Context(), "act", []byte(`{"do":"crash"}`)); err == nil || !strings.Contains(err.Error(), "out of cheese") {
		t.Errorf("crash: %v", err)
	}
	if result, err := client.Call(t.Context(), "act", []byte(`{"do":"fail"}`)); err != nil || result.Text != "cannot" || !result.IsError {
		t.Errorf("fail: %+v, %v", result, err)
	}
	client.server.Timeout = 50 * time.Millisecond
	if _, err := client.Call(t.Context(), "act", []byte(`{"do":"hang"}`)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("hang: %v", err)
	}
	client.server.Timeout = 0
	if result, err := client.Call(t.Context(), "act", []byte(`{"do":"show"}`)); err != nil || result.Text != "value," {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestOverHTTP(t *testing.T) {
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return testServer() }, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer value" {
			t.Errorf("%s came without the token", r.Method)
		}
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()
	client := New(Server{URL: server.URL, Token: "GIVEN", Lookup: lookup})
	defer client.Close()
	if tools, err := client.Tools(t.Context()); err != nil || len(tools) != 1 || !strings.Contains(string(tools[0].Schema), `"do"`) {
		t.Errorf("got %+v, %v", tools, err)
	}
	if result, err := client.Call(t.Context(), "act", []byte(`{"do":"show"}`)); err != nil || result.Text != "," {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestServersThatDoNotStart(t *testing.T) {
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer silent.Close()
	moved := httptest.NewServer(http.RedirectHandler(silent.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	const short = 50 * time.Millisecond
	for _, tc := range []struct {
		want   string
		server Server
	}{
		{"either a command or a url", Server{}},
		{"not found", Server{Command: "no-such-program"}},
		{"no secret OTHER", Server{Command: "cat", Secrets: []string{"OTHER"}, Lookup: lookup}},
		{"it wrote: hello", Server{Command: "sh", Args: []string{"-c", "read line; echo hello"}}},
		{"deadline exceeded", Server{Command: "sleep", Args: []string{"600"}, Timeout: short}},
		{"deadline exceeded", Server{URL: silent.URL, Timeout: short}},
		{"redirects elsewhere", Server{URL: moved.URL}},
	} {
		if _, err := New(tc.server).Tools(t.Context()); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("want %q, got %v", tc.want, err)
		}
	}
}
