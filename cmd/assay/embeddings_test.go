package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/llm/mockapi"
	"github.com/assay-agent/assay/internal/search/static/statictest"
)

const petsAndCars = `{"conversation":"a","id":"pet","time":"2024-01-01T00:00:00Z","text":"the puppy slept"}
{"conversation":"b","id":"car","time":"2024-01-02T00:00:00Z","text":"the sedan stalled"}
`

func (m *machine) finds(query, id string) outcome {
	m.Helper()
	result := capture(m.command("sessions", "search", "--json", "--", query))
	var ids []string
	for _, hit := range decode[[]struct{ ID string }](m.T, result.stdout) {
		ids = append(ids, hit.ID)
	}
	if strings.Join(ids, " ") != id {
		m.Errorf("%q found %v, want %q\n%s", query, ids, id, result.stderr)
	}
	return result
}

func TestEmbeddingEndpoint(t *testing.T) {
	t.Parallel()
	var (
		mu       sync.Mutex
		sent     = map[string]string{} // by model
		down     bool
		answered int
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var request struct {
			Model string
			Input []string
		}
		if down || r.URL.Path != "/v1/embeddings" || json.NewDecoder(r.Body).Decode(&request) != nil {
			http.Error(w, `{"error":{"message":"out of order"}}`, http.StatusServiceUnavailable)
			return
		}
		if slices.ContainsFunc(request.Input, func(text string) bool { return len(text) > 512 }) {
			http.Error(w, `{"error":{"message":"input is too large"}}`, http.StatusRequestEntityTooLarge)
			return
		}
		answered++
		var items []string
		for i, text := range request.Input {
			sent[request.Model] += text + "\n"
			vector := []int{strings.Count(text, "puppy") + strings.Count(text, "dog"), strings.Count(text, "sedan") + strings.Count(text, "car")}
			if request.Model == "second" {
				vector = []int{vector[1], 0, vector[0]}
			}
			encoded, _ := json.Marshal(vector)
			items = append([]string{fmt.Sprintf(`{"index":%d,"embedding":%s}`, i, encoded)}, items...)
		}
		fmt.Fprintf(w, `{"data":[%s],"usage":{"prompt_tokens":10}}`, strings.Join(items, ","))
	}))
	defer server.Close()
	sentTo := func(model string) string {
		mu.Lock()
		defer mu.Unlock()
		return sent[model]
	}
	m := newMachine(t, "chat", func(*mockapi.Request) mockapi.Reply { return mockapi.Reply{Text: "Hello."} })
	m.write(filepath.Join(m.project, "chats.jsonl"), petsAndCars)
	m.ok("sessions", "import", "chats.jsonl")
	m.finds("dog", "")
	m.ok("config", "set", "roles.embed.base_url", server.URL+"/v1")
	m.ok("config", "set", "roles.embed.name", "first")
	m.finds("dog", "pet")

	set := m.command("secrets", "set", "DOOR_CODE")
	set.Stdin = strings.NewReader("plain-test-words")
	capture(set)
	m.finds("car plain-test-words", "car")
	if got := sentTo("first"); strings.Contains(got, "plain-test-words") || !strings.Contains(got, "DOOR_CODE") {
		t.Errorf("the endpoint was sent:\n%s", got)
	}

	m.ok("config", "set", "roles.embed.name", "second")
	m.run(strings.Repeat("hi ", 500))
	if !strings.Contains(sentTo("second"), "the puppy slept") {
		t.Error("a new model's vectors were not made after the answer")
	}
	m.finds("dog", "pet")
	if count := strings.Count(sentTo("second"), "the puppy slept"); count != 1 {
		t.Errorf("one message was embedded %d times", count)
	}

	usage := decode[app.UsageReport](t, m.ok("usage", "--json"))
	mu.Lock()
	if recall := usage.Layers[3]; recall.Calls != answered || recall.Input != 10*answered || recall.Unpriced != answered || len(usage.Models) != 3 {
		t.Errorf("after %d requests to the endpoint: %+v", answered, usage)
	}
	down = true
	mu.Unlock()
	if said := m.finds("sedan", "car").stderr; !strings.Contains(said, "words alone") || !strings.Contains(said, "out of order") {
		t.Errorf("an outage was reported as %q", said)
	}
	if result := capture(m.command("embeddings", "status")); result.code != 1 {
		t.Errorf("in an outage, status gave %+v", result)
	}
}

func TestStaticEmbedding(t *testing.T) {
	t.Parallel()
	hub := httptest.NewServer(statictest.Hub("minishlab/potion-base-8M", statictest.Model(map[string][]float32{
		"puppy": {1, 0}, "dog": {1, 0.1}, "sedan": {0, 1}, "car": {0.1, 1}, "history": {-1, 0}, "yesteryear": {-1, 0},
	})))
	defer hub.Close()
	m := newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
		if last(request).Role == "tool" {
			return mockapi.Reply{Text: last(request).Text}
		}
		return call("tool_search", map[string]string{"query": "yesteryear"})
	})
	withHub := func(args ...string) outcome {
		cmd := m.command(args...)
		cmd.Env = append(cmd.Env, "HF_ENDPOINT="+hub.URL)
		return capture(cmd)
	}
	m.write(filepath.Join(m.project, "chats.jsonl"), petsAndCars)
	m.ok("sessions", "import", "chats.jsonl")
	if answer := m.run("find a tool").Answer; !strings.HasPrefix(answer, "No tool matches") {
		t.Errorf("by words, tool_search gave %q", answer)
	}
	for name, code := range map[string]int{"minishlab/unknown": 1, "../elsewhere": 2, m.project: 1} {
		if result := withHub("embeddings", "install", name); result.code != code || !strings.Contains(m.ok("embeddings"), "words alone") {
			t.Errorf("installing %s gave %+v", name, result)
		}
	}
	address := strings.TrimSpace(m.ok("config", "get", "model.base_url"))
	if result := withHub("setup", "--server", address, "--base-url", address, "--model", "main", "--no-test", "--embeddings"); result.code != 0 || !strings.Contains(result.stderr, "100%") {
		t.Fatalf("setup gave %+v", result)
	}
	m.finds("dog", "pet")
	if answer := m.run("find a tool").Answer; !strings.HasPrefix(answer, "session_search:") {
		t.Errorf("by meaning, tool_search gave %q", answer)
	}

	if err := os.RemoveAll(filepath.Join(m.home, "models")); err != nil {
		t.Fatal(err)
	}
	if said := m.finds("puppy", "pet").stderr; !strings.Contains(said, "words alone") {
		t.Errorf("a missing model was reported as %q", said)
	}
	if result := capture(m.command("doctor", "--offline")); !strings.Contains(result.stdout, "assay embeddings install") {
		t.Errorf("doctor gave %+v", result)
	}
}
