package notes

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/fact"
)

func newBook(t *testing.T, content string) Book {
	t.Helper()
	store, err := journal.Open(filepath.Join(t.TempDir(), "assay.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	b := Book{Dir: t.TempDir(), Facts: fact.Store{Journal: store, Vet: func(text string) error {
		if strings.Contains(text, "hunter2") {
			return errors.New("it holds a key")
		}
		return nil
	}}}
	if err := os.WriteFile(b.Path(User), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return b
}

func apply(t *testing.T, b Book, changes ...Change) {
	t.Helper()
	if _, err := b.Apply(User, changes...); err != nil {
		t.Fatal(err)
	}
}

func inFile(b Book) string {
	data, _ := os.ReadFile(b.Path(User))
	return string(data)
}

func inFacts(t *testing.T, b Book) (all string) {
	t.Helper()
	facts, err := b.Facts.List()
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range facts {
		all += f.Text + "\n"
	}
	return all
}

func inPrompt(b Book, window int) (all string) {
	for _, part := range (Reader{Book: b, Window: func() int { return window }, Warn: func(string) {}}).Parts() {
		all += part.Text
	}
	return all
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := []string{"Café at 9", "See § 4\nof the lease"}
	for name, content := range map[string]string{
		"Hermes's":         "Café at 9\n§\nSee § 4\nof the lease",
		"Windows":          "\uFEFFCafé at 9\r\n§\r\nSee § 4\r\nof the lease\r\n",
		"Windows-1252":     "Caf\xe9 at 9\n\xa7\nSee \xa7 4\nof the lease",
		"loose delimiters": "§\n\nCafé at 9\n\n  § \n§\nSee § 4\nof the lease\n§",
		"encoded twice":    "Café at 9\nÂ§\nSee § 4\nof the lease",
	} {
		if got := User.parse([]byte(content)); !slices.Equal(got, want) {
			t.Errorf("%s: %q", name, got)
		}
	}
}

// Each word is unique, so that the loss of any shows.
func TestNoTextIsLostFromAMangledFile(t *testing.T) {
	gaps := []string{" ", " ", " ", " ", "\n", "\n\n", "\r\n", "\n§\n", " § ", "\n§§\n", " \x00 ", " \xff ", "\n- ", "\n...\n", " </notes> "}
	for seed := range uint64(30) {
		random, words, content := rand.New(rand.NewPCG(seed, 0)), []string{}, ""
		for i := range random.IntN(600) {
			words = append(words, fmt.Sprintf("é%dx", i))
			content += words[i] + gaps[random.IntN(1+int(seed)%len(gaps))]
		}
		b := newBook(t, content)
		missing := func(when, kept string) {
			if at := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(kept, word) }); at >= 0 {
				t.Errorf("seed %d: %s is lost %s", seed, words[at], when)
			}
		}
		for window, budget := range map[int]int{0: User.Budget, 8192: 787} {
			shown := inPrompt(b, window)
			if missing("from the prompt and the facts", shown+inFacts(t, b)); len(shown) > budget+80 || strings.Count(shown, "</notes>") > 1 || inFile(b) != content {
				t.Errorf("seed %d: the prompt has %d bytes, or the file was changed", seed, len(shown))
			}
		}
		apply(t, b, Change{Text: "A new note."})
		if missing("after a write", inFile(b)+inFacts(t, b)); len(inFile(b)) > User.Budget || !strings.HasSuffix(inFile(b), "A new note.") {
			t.Errorf("seed %d: the file has %d bytes", seed, len(inFile(b)))
		}
	}
}

func TestTheAgentsNotesMakeRoomFirstAndKeepTheirSource(t *testing.T) {
	b := newBook(t, "Written by hand.\n§\nThe password is hunter2")
	for i := range 100 {
		apply(t, b, Change{Text: fmt.Sprintf("The agent's note number %d.", i), Source: journal.FactSource{Kind: fact.FromConversation}})
	}
	facts, _ := b.Facts.List()
	if !strings.HasPrefix(inFile(b), "Written by hand.\n§\nThe password is hunter2") || facts[0].Source.Kind != fact.FromConversation {
		t.Errorf("the first fact is %+v, and the file is:\n%s", facts[0], inFile(b))
	}
	apply(t, b, Change{Old: "note number 0.", Text: "Renumbered."}, Change{Old: "by hand"})
	if all := inFile(b) + inFacts(t, b); strings.Contains(all, "number 0.") || strings.Contains(all, "by hand") || !strings.HasSuffix(inFile(b), "Renumbered.") {
		t.Errorf("after a replacement and a removal:\n%s", all)
	}
	if versions, _ := b.Facts.Journal.Facts(journal.Owner{}, true); !slices.ContainsFunc(versions, func(f fact.Fact) bool { return f.Text == "Written by hand." }) {
		t.Error("the removed note has no history")
	}
}

func TestAFailedChangeChangesNothing(t *testing.T) {
	const content = "Likes tea.\n§\nLikes cake."
	b := newBook(t, content)
	for _, bad := range []Change{{Old: "Likes", Text: "x"}, {Old: "absent"}, {Text: "§"}, {Text: strings.Repeat("x ", 2_000) + "hunter2"}} {
		if _, err := b.Apply(User, Change{Text: "Fine."}, bad); err == nil || inFile(b) != content || inFacts(t, b) != "" {
			t.Errorf("%.40v gave %v and left %q", bad, err, inFile(b))
		}
	}
}

func TestAWriteThatNoFileCanTakeBecomesAFact(t *testing.T) {
	b := newBook(t, "")
	apply(t, b, Change{Text: strings.Repeat("long ", 600) + "tail"})
	if err := errors.Join(os.Remove(b.Path(User)), os.Mkdir(b.Path(User), 0o700)); err != nil {
		t.Fatal(err)
	}
	apply(t, b, Change{Text: "Likes tea."})
	if facts := inFacts(t, b); !strings.Contains(facts, "tail") || !strings.Contains(facts, "Likes tea.") {
		t.Errorf("the facts are %q", facts)
	}
}
