package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

const (
	honchoRequests = `POST /v3/workspaces? Bearer key {"id":"w"}
POST /v3/workspaces/w/sessions? Bearer key {"id":"c1","peers":{"assay":{"observe_me":false},"owner":{"observe_me":true}}}
POST /v3/workspaces/w/sessions/c1/messages? Bearer key {"messages":[{"content":"Thé \u0026 \u003ccake\u003e?","created_at":"2030-01-02T03:04:05Z","peer_id":"owner"},{"content":"Yes.","created_at":"2030-01-02T03:04:06Z","peer_id":"assay"}]}
GET /v3/workspaces/w/peers/owner/context?max_conclusions=12&search_query=th%C3%A9+%26+cake%3F Bearer key null
DELETE /v3/workspaces/w/sessions/c1? Bearer key null
`
	honchoRecalled = "Name: Ann\nLikes tea."
)

// recordHoncho returns the requests that client makes, with their keys sorted.
func recordHoncho(client func(url string)) string {
	var log strings.Builder
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body any
		_ = json.NewDecoder(r.Body).Decode(&body)
		fmt.Fprintf(&log, "%s %s?%s %s %s\n", r.Method, r.URL.Path, r.URL.Query().Encode(), r.Header.Get("Authorization"), must(json.Marshal(body)))
		switch {
		case strings.HasSuffix(r.URL.Path, "/messages"):
			fmt.Fprint(w, `[]`)
		case strings.HasSuffix(r.URL.Path, "/context"):
			fmt.Fprint(w, `{"peer_id":"owner","target_id":"owner","representation":"Likes tea.","peer_card":["Name: Ann"]}`)
		default:
			fmt.Fprint(w, `{"id":"w","workspace_id":"w","is_active":true,"created_at":"2030-01-01T00:00:00Z"}`)
		}
	}))
	client(server.URL)
	server.Close()
	return log.String()
}

func TestHonchoSendsWhatItsOwnClientDoes(t *testing.T) {
	t.Run("Assay", func(t *testing.T) {
		got := recordHoncho(func(url string) {
			h := &Honcho{BaseURL: url + "/v3/", Workspace: "w", Key: func(context.Context) (string, error) { return "key", nil }}
			recorded := h.Record(t.Context(), Turn{owner, "c1", "1", time.Date(2030, 1, 2, 3, 4, 5, 6, time.UTC), "Thé & <cake>?", "Yes."})
			notes, err := h.Recall(t.Context(), owner, "thé & cake?")
			if err := errors.Join(recorded, err, h.Forget(t.Context(), owner, "c1")); err != nil || notes != honchoRecalled {
				t.Errorf("got %q, %v", notes, err)
			}
		})
		if got != honchoRequests {
			t.Errorf("sent:\n%s", got)
		}
	})
	t.Run("honcho-ai", func(t *testing.T) {
		python := os.Getenv("ASSAY_HONCHO_PYTHON")
		if python == "" {
			t.Skip("set ASSAY_HONCHO_PYTHON to a Python that has honcho-ai")
		}
		got := recordHoncho(func(url string) {
			cmd := exec.Command(python, "testdata/honcho_client.py", url)
			cmd.Env = []string{"PYTHONUTF8=1"}
			if out, err := cmd.CombinedOutput(); err != nil || string(out) != honchoRecalled {
				t.Errorf("%v: %s", err, out)
			}
		})
		if got != honchoRequests {
			t.Errorf("sent:\n%s", got)
		}
	})
}

func TestHonchoFailures(t *testing.T) {
	for code, want := range map[int]string{200: "not Honcho's JSON", 302: "302", 401: "key_env", 404: "base_url", 422: "refused", 503: "503"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", code) }))
		if _, err := (&Honcho{BaseURL: server.URL, Workspace: "w"}).Recall(t.Context(), owner, "x"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d: %v", code, err)
		}
		server.Close()
	}
}
