package fact

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func readLines[T any](t *testing.T, name string) (all []T) {
	t.Helper()
	dir := os.Getenv("ASSAY_CORPUS")
	if dir == "" {
		t.Skip("set ASSAY_CORPUS to the unpacked public corpus to run this")
	}
	file, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); decoder.More(); {
		var item T
		if err := decoder.Decode(&item); err != nil {
			t.Fatal(err)
		}
		all = append(all, item)
	}
	return all
}

// Each turn of one LoCoMo conversation stands in for a fact. Its questions should bring one
// that answers them, and requests for technical work should bring none.
func TestFitOnPublicData(t *testing.T) {
	turns := readLines[struct {
		Conversation, Speaker, Text string
		ID                          string `json:"turn_id"`
	}](t, "locomo/conversations.jsonl")
	questions := readLines[struct {
		Conversation, Question string
		Evidence               []string
	}](t, "locomo/questions.jsonl")
	tasks := readLines[struct{ Query string }](t, "skill-queries.jsonl")

	s, idOf := newStore(t), map[string]string{}
	for _, turn := range turns {
		if turn.Conversation == turns[0].Conversation {
			idOf[add(t, s, Draft{Text: turn.Speaker + ": " + turn.Text, Separate: true}).Text] = turn.ID
		}
	}
	asked, answered, disturbed := 0, 0, 0
	for _, q := range questions {
		if q.Conversation == turns[0].Conversation && len(q.Evidence) > 0 {
			texts := fitting(t, s, q.Question)
			if asked++; slices.ContainsFunc(texts[:min(len(texts), MaxAttached)], func(text string) bool { return slices.Contains(q.Evidence, idOf[text]) }) {
				answered++
			}
		}
	}
	for _, task := range tasks {
		if len(fitting(t, s, task.Query)) > 0 {
			disturbed++
		}
	}
	t.Logf("%d facts: %d of %d questions bring their evidence, and %d of %d unrelated tasks bring a fact", len(idOf), answered, asked, disturbed, len(tasks))
	if 5*answered < 2*asked || 50*disturbed > len(tasks) {
		t.Error("want two in five questions answered, and at most one task in fifty disturbed")
	}
}
