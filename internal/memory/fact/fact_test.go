package fact

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/assay-agent/assay/internal/journal"
)

func newStore(t testing.TB) Store {
	t.Helper()
	store, err := journal.Open(filepath.Join(t.TempDir(), "assay.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return Store{Journal: store}
}

func add(t testing.TB, s Store, draft Draft) Added {
	t.Helper()
	added, err := s.Add(draft)
	if err != nil {
		t.Fatal(err)
	}
	return added
}

func fitting(t testing.TB, s Store, request string) (texts []string) {
	t.Helper()
	matches, err := s.Fitting(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range matches {
		texts = append(texts, match.Text)
	}
	return texts
}

func TestNewerFactSupersedesAndKeepsHistory(t *testing.T) {
	s := newStore(t)
	first := add(t, s, Draft{Text: "I live in Paris.", Stated: true})
	if again := add(t, s, Draft{Text: "i live in  paris"}); !again.Known || !again.Stated {
		t.Errorf("the same words gave %+v", again)
	}
	for _, draft := range []Draft{{Text: "Moved to Oslo", Replaces: first.ID}, {Text: "I live in Oslo"}} {
		if _, err := s.Add(draft); !errors.Is(err, ErrStated) {
			t.Errorf("the inference %q gave %v", draft.Text, err)
		}
	}
	second := add(t, s, Draft{Text: "I moved to Berlin.", Stated: true, Replaces: first.ID})
	if history, _ := s.History(second.ID); !slices.Equal(textsOf(history), []string{first.Text, second.Text}) {
		t.Errorf("the history is %v", history)
	}
	if got := fitting(t, s, "Paris or Berlin?"); !slices.Equal(got, []string{second.Text}) {
		t.Errorf("recalled %q", got)
	}
	add(t, s, Draft{Text: "Queue: Redis", Key: "queue"})
	if keyed := add(t, s, Draft{Text: "Jobs go through River", Key: "queue"}); keyed.Superseded == nil {
		t.Error("a fact with the same key superseded nothing")
	}
}

func TestOnlyPlainUpdatesSupersede(t *testing.T) {
	for _, c := range []struct {
		old, next string
		want      bool
	}{
		{"The staging server is at 10.0.0.5", "The staging server is at 10.0.0.19.", true},
		{"My editor is vim", "My editor is now helix", true},
		{"My favourite colour is blue", "My favourite colour is green", true},
		{"I live in Paris", "I now live in New York", true},
		{"My dog is brown", "My dog is old", false},
		{"My dog is brown", "My dog is now 5", false},
		{"My favourite editor is vim", "My favourite editor is slow on big files", false},
		{"Ticket 101 is open", "Ticket 102 is open", false},
		{"There are 3 servers", "There are 5 servers", false},
		{"I like tea", "I like coffee", false},
	} {
		s := newStore(t)
		add(t, s, Draft{Text: c.old})
		if got := add(t, s, Draft{Text: c.next}).Superseded != nil; got != c.want {
			t.Errorf("%q after %q: superseded is %t", c.next, c.old, got)
		}
	}
}

func TestOnlyWhatFitsIsRecalled(t *testing.T) {
	s := newStore(t)
	facts := []string{"My name is Ada.", "Anna is allergic to nuts.", "The staging database listens on port 5433.", "我的猫叫小白", "The user always wants the files in one folder."}
	for _, text := range facts {
		add(t, s, Draft{Text: text})
	}
	for request, want := range map[string][]string{
		"What is my name?": facts[:1],
		"Book a restaurant for Friday dinner with Anna": facts[1:2],
		"connect to the staging databases":              facts[2:3],
		"小白是谁":                                          facts[3:4],
		"list the files in this folder, by name":        nil,
		"write a haiku about a port in winter fog":      nil,
		"ok, thanks": nil,
		`" OR * ((`:  nil,
	} {
		if got := fitting(t, s, request); !slices.Equal(got, want) {
			t.Errorf("%q recalls %q, want %q", request, got, want)
		}
	}
}

func TestFactsStayWithTheirOwner(t *testing.T) {
	mine := newStore(t)
	owners := []journal.Owner{{}, {Person: "ann"}, {Person: "ann", Group: true}, {Group: true}}
	for i, owner := range owners {
		mine.Owner = owner
		if added := add(t, mine, Draft{Text: "The safe's code is " + string(rune('1'+i)) + "00"}); added.Superseded != nil {
			t.Errorf("%+v superseded another's fact", owner)
		}
	}
	for i, owner := range owners {
		mine.Owner = owner
		if got := fitting(t, mine, "the safe"); !slices.Equal(got, []string{"The safe's code is " + string(rune('1'+i)) + "00"}) {
			t.Errorf("%+v recalls %q", owner, got)
		}
		if _, err := mine.Add(Draft{Text: "It is open", Stated: true, Replaces: int64((i+1)%len(owners) + 1)}); !errors.Is(err, ErrUnknown) {
			t.Errorf("%+v replacing another's fact: %v", owner, err)
		}
	}
}
