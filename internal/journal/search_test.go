package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/tool"
)

// synonyms embeds a text by which of some words it holds.
type synonyms struct {
	name   string
	words  [][]string
	before func()
}

func (s synonyms) Name() string { return s.name }
func (s synonyms) Embed(_ context.Context, texts []string) ([][]float32, error) {
	if s.before != nil {
		s.before()
	}
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vectors[i] = make([]float32, len(s.words))
		for j, group := range s.words {
			if slices.ContainsFunc(group, func(word string) bool { return strings.Contains(text, word) }) {
				vectors[i][j] = 1
			}
		}
	}
	return vectors, nil
}

func (s *Store) texts(asker Owner, query Query) (texts []string) {
	query.Limit = max(query.Limit, 10)
	for _, entry := range must(s.Search(context.Background(), asker, query)) {
		texts = append(texts, entry.Text())
	}
	return texts
}

func (s *Store) count(table string) (rows int) {
	must(0, s.db.QueryRow("SELECT count(*) FROM "+table).Scan(&rows))
	return rows
}

func filler(count int) (bodies []Body) {
	for range count {
		bodies = append(bodies, &Request{Text: "filler"})
	}
	return bodies
}

func toTheEnd(_, _ int64) bool { return true }

func TestSearchIndexIsDerived(t *testing.T) {
	store := newStore(t)
	store.chat(filler(4200)...)
	conversation := store.chat(&Request{Text: "deploying the café"}, &Result{Tool: SearchTool, Result: tool.OK("deploying the café")})
	must(store.Append(NewConversation("reflection", conversation.ID, "/project"), &Request{Text: "deploying the café"}))
	for _, loss := range []string{"SELECT 1", "DROP TABLE history_words", "DROP TABLE history_vectors", "DELETE FROM history_blocks"} {
		must(store.db.Exec(loss))
		if hits := must(store.Search(t.Context(), Owner{}, Query{Text: `deploy "cafe AND (`, Limit: 5})); len(hits) != 1 || hits[0].Conversation != conversation.ID {
			t.Errorf("after %s, found %+v", loss, hits)
		}
	}
}

func TestAnswerIsFoundPastToolsAndOtherConversations(t *testing.T) {
	store := newStore(t)
	asked := store.chat(&Request{Text: "Which port does staging use?"}, &Reply{}, &Result{Tool: "terminal", Result: tool.OK("noise")})
	store.texts(Owner{}, Query{Text: "anything"})
	store.chat(filler(4200)...)
	must(store.Append(asked, &Reply{Message: llm.Message{Text: "It is 8443."}}))
	if got := store.texts(Owner{}, Query{Text: "staging port"}); !slices.Equal(got, []string{"Which port does staging use?", "It is 8443."}) {
		t.Errorf("found %q", got)
	}
	if got := store.texts(Owner{}, Query{Text: "staging port", Skip: asked.ID}); got != nil {
		t.Errorf("in the others, found %q", got)
	}
}

// An index that grew piecemeal, through deletions, ranks as one built at once, and never crosses owners.
func TestIndexProperties(t *testing.T) {
	store, random := newStore(t), rand.New(rand.NewPCG(1, 2))
	owners := []Owner{{}, {Person: "a"}, {Person: "a", Group: true}, {Group: true}}
	hybrid := &search.Hybrid{Embedder: synonyms{words: [][]string{{"w1", "w2"}, {"w3"}, {"w4", "w5"}}}}
	phrase := func() string { return fmt.Sprintf("w%d w%d", random.IntN(30), random.IntN(30)) }
	var open []*Conversation
	for step := range 150 {
		if len(open) < 6 {
			open = append(open, NewConversation(PurposeChat, "", "/project"))
			open[len(open)-1].Owner = owners[step%len(owners)]
		}
		i := random.IntN(len(open))
		bodies := []Body{&Request{Text: fmt.Sprint(open[i].Owner, " ", phrase())}}
		for range random.IntN(80) {
			bodies = append(bodies, &Notice{})
		}
		must(store.Append(open[i], bodies...))
		if step%25 == 24 {
			must(0, store.Delete([]string{open[i].ID}, nil))
			open = slices.Delete(open, i, i+1)
		} else if step%4 == 0 {
			must(0, store.Embed(t.Context(), hybrid, toTheEnd))
		}
	}
	queries := []string{phrase(), phrase(), phrase(), "w1", "w4"}
	ask := func() (all []string) {
		must(0, store.Embed(t.Context(), hybrid, toTheEnd))
		for _, owner := range owners {
			for _, query := range queries {
				for _, text := range store.texts(owner, Query{Text: query, Hybrid: hybrid}) {
					if all = append(all, text); !strings.HasPrefix(text, fmt.Sprint(owner)) {
						t.Errorf("%v found %q", owner, text)
					}
				}
			}
		}
		return all
	}
	grown := ask()
	must(store.db.Exec("DROP TABLE history_blocks"))
	if built := ask(); len(grown) < 20 || !slices.Equal(grown, built) {
		t.Errorf("grown: %q\nbuilt: %q", grown, built)
	}
}

func TestSearchWorksWhileVectorsAreRebuilt(t *testing.T) {
	store := newStore(t)
	store.chat(&Request{Text: "the puppy slept"})
	store.chat(filler(100)...)
	store.chat(&Request{Text: "the sedan stalled"})
	dog, car := []string{"dog", "puppy"}, []string{"car", "sedan"}
	must(0, store.Embed(t.Context(), &search.Hybrid{Embedder: synonyms{name: "old", words: [][]string{dog, car}}}, toTheEnd))

	var warnings []string
	changed := &search.Hybrid{Warn: func(s string) { warnings = append(warnings, s) }}
	changed.Embedder = synonyms{name: "new", words: [][]string{car, dog}, before: func() { time.Sleep(embedWhileAsked) }}
	if got := store.texts(Owner{}, Query{Text: "dog stalled", Hybrid: changed}); len(warnings) != 1 || !slices.Contains(got, "the sedan stalled") {
		t.Errorf("meanwhile found %q, and said %q", got, warnings)
	}
	changed.Embedder = synonyms{name: "new", words: [][]string{car, dog}}
	must(0, store.Embed(t.Context(), changed, toTheEnd))
	if got := store.texts(Owner{}, Query{Text: "car", Hybrid: changed}); !slices.Equal(got, []string{"the sedan stalled"}) {
		t.Errorf("afterwards found %q", got)
	}
}

func TestDeleteErasesAndKeepsEvidence(t *testing.T) {
	store, ref := newStore(t), SkillRef{Name: "s", ID: "s", Version: "1"}
	other := must(Open(store.path)) // keeps the WAL alive
	defer other.Close()
	kept := store.chat(&Request{Text: "an ordinary day"})
	outcome := &Outcome{SkillRef: ref, Check: "test -f zanzibar", Folder: "/project"}
	gone := store.chat(&Request{Text: strings.Repeat("zanzibar ", 2000)}, &Snapshot{Tree: "zanzibar"}, outcome,
		&LineRun{SkillRef: ref, Line: 3, Fault: FaultPath, Error: "no zanzibar"}, &TurnEnd{Reflect: "why"})
	reflection := NewConversation("reflection", gone.ID, "/project")
	must(store.Append(reflection, &Request{Text: "zanzibar"}))
	must(store.Append(NewConversation("judge", reflection.ID, "/project"), &Request{Text: "zanzibar"}))
	must(0, store.AppendToHome(&SkillChange{SkillRef: ref, Source: gone.ID, Reason: "zanzibar"}, &Pair{SkillRef: ref, From: gone.ID, Title: "zanzibar"}))
	must(0, store.Embed(t.Context(), &search.Hybrid{Embedder: synonyms{words: [][]string{{"zanzibar"}}}}, toTheEnd))

	release := must(other.Claim(gone.ID))
	if err := store.Delete([]string{gone.ID}, nil); !errors.Is(err, ErrClaimed) {
		t.Errorf("in a turn: %v", err)
	}
	release()
	must(0, store.Delete([]string{gone.ID}, nil))

	if store.count("conversations") != 1 || store.count("history_vectors") != 1 || store.count("reflections_due") != 0 {
		t.Error("rows were left, or too many were deleted")
	}
	evidence := must(store.About(SkillTopic("s")))
	if len(evidence) != 4 || evidence[0].Body.(*Outcome).Work() != outcome.Work() || evidence[1].Body.(*LineRun).Fault != FaultPath || evidence[2].Body.(*SkillChange).Source != gone.ID {
		t.Errorf("the evidence is now %+v", evidence)
	}
	if hits := must(store.Search(t.Context(), Owner{}, Query{Text: "ordinary", Limit: 5})); len(hits) != 1 || hits[0].Conversation != kept.ID {
		t.Errorf("found %+v", hits)
	}
	for _, suffix := range []string{"", "-wal"} {
		if bytes.Contains(must(os.ReadFile(store.path+suffix)), []byte("zanzibar")) {
			t.Errorf("%s still has the word", filepath.Base(store.path+suffix))
		}
	}
	// A process that still had it open starts it afresh, without the old title.
	must(store.Append(gone, &Request{Text: "again"}))
	if title := must(store.Conversation(gone.ID)).Title; title != "again" {
		t.Errorf("its title is %q", title)
	}
}

func TestExportedIDsAreDistinct(t *testing.T) {
	store := newStore(t)
	must(store.Import(Owner{}, []Message{{Conversation: "..", ID: "2", Time: time.Now(), Role: "user", Text: "from the file"}}))
	must(store.Claim(".."))()
	must(store.Append(must(store.Conversation("..")), &Request{Text: "entry 2"}))
	messages := must(store.Messages(".."))
	if fates := must(store.Import(Owner{}, messages)); messages[0].ID == messages[1].ID || !slices.Equal(fates, []error{ErrPresent, ErrPresent}) {
		t.Errorf("%+v met %v", messages, fates)
	}
}
