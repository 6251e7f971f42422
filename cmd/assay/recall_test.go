package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm/mockapi"
)

type locomoTurn struct {
	Conversation, Date, Speaker, Text string
	ID                                string `json:"turn_id"`
}

type locomoQuestion struct {
	Conversation, Question string
	Evidence               []string
}

func readLoCoMo(tb testing.TB) ([]locomoTurn, []locomoQuestion) {
	corpus := os.Getenv("ASSAY_CORPUS")
	if corpus == "" {
		tb.Skip("set ASSAY_CORPUS to the unpacked public corpus to run this")
	}
	return readLines[locomoTurn](tb, filepath.Join(corpus, "locomo", "conversations.jsonl")),
		readLines[locomoQuestion](tb, filepath.Join(corpus, "locomo", "questions.jsonl"))
}

func readLines[T any](tb testing.TB, path string) (all []T) {
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var value T
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			tb.Fatal(err)
		}
		all = append(all, value)
	}
	return all
}

// TestLoCoMo measures turn recall@10 as a user's script would, with one home for each conversation.
func TestLoCoMo(t *testing.T) {
	t.Parallel()
	turns, questions := readLoCoMo(t)
	files := map[string][]byte{}
	for _, turn := range turns {
		line, _ := json.Marshal(map[string]string{"conversation": turn.Conversation, "id": turn.ID, "time": turn.Date + "Z", "role": "user", "name": turn.Speaker, "text": turn.Text})
		files[turn.Conversation] = append(append(files[turn.Conversation], line...), '\n')
	}
	chosenOn := []string{"conv-26", "conv-30"} // the weights; the others are held out

	measure := func(t *testing.T, model string, least float64) {
		homes := map[string]*machine{}
		for conversation, file := range files {
			m := newMachine(t, "chat", nil)
			if model != "" {
				m.ok("embeddings", "install", model)
			}
			m.write(filepath.Join(m.project, "turns.jsonl"), string(file))
			m.ok("sessions", "import", "turns.jsonl")
			homes[conversation] = m
		}
		sums, counts := map[string]float64{}, map[string]int{}
		for _, q := range questions {
			if len(q.Evidence) == 0 {
				continue
			}
			part := "held out"
			if slices.Contains(chosenOn, q.Conversation) {
				part = "chosen on"
			}
			hits := decode[[]journal.Message](t, homes[q.Conversation].ok("sessions", "search", "--json", "--limit", "10", "--", q.Question))
			hits = slices.DeleteFunc(hits, func(hit journal.Message) bool { return !slices.Contains(q.Evidence, hit.ID) })
			for _, part := range []string{"all", part} {
				sums[part] += 100 * float64(len(hits)) / float64(len(q.Evidence))
				counts[part]++
			}
		}
		for _, part := range []string{"all", "chosen on", "held out"} {
			recall := sums[part] / float64(counts[part])
			report := fmt.Sprintf("%s: recall@10 %.1f over %d questions", part, recall, counts[part])
			if t.Log(report); recall < least {
				t.Errorf("%s, which is under %v", report, least)
			}
		}
	}
	t.Run("words", func(t *testing.T) { measure(t, "", 74) })
	t.Run("words and vectors", func(t *testing.T) {
		model := os.Getenv("ASSAY_TEST_MODEL2VEC")
		if model == "" {
			t.Skip("set ASSAY_TEST_MODEL2VEC to the folder of a model2vec model to run this")
		}
		measure(t, model, 78)
	})
}

func TestLongImportIsResumedWithinTheWindow(t *testing.T) {
	t.Parallel()
	const window = 16_000
	m := newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
		if len(request.Body) > 4*window {
			t.Errorf("a request had %d bytes", len(request.Body))
		}
		return mockapi.Reply{Text: "Noted: " + last(request).Text[max(len(last(request).Text)-8, 0):]}
	})
	m.ok("config", "set", "model.context_window", fmt.Sprint(window))
	var file strings.Builder
	for i := range 1500 {
		role := []string{"assistant", "assistant", "user", "tool", "system"}[i%5]
		fmt.Fprintf(&file, `{"conversation":"long","id":%d,"time":"2024-01-01T00:00:00Z","role":%q,"text":%q}`+"\n", i, role, strings.Repeat("some words ", 10))
	}
	m.write(filepath.Join(m.project, "long.jsonl"), file.String())
	m.ok("sessions", "import", "long.jsonl")
	if answer := m.run("--resume", "long", "carry on").Answer; answer != "Noted: carry on" {
		t.Errorf("the answer is %q", answer)
	}
}
