package brain

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/fact"
)

func TestDistilling(t *testing.T) {
	f := adopt(t, "shop/brief.md", "The shop sells green tea in France.\n\nIt has a blog.\n")
	store := must(journal.Open(filepath.Join(t.TempDir(), "assay.db")))
	defer store.Close()
	d := Distiller{f.shelf, fact.Store{Journal: store}, filepath.Join(t.TempDir(), "ledger")}
	expect := func(want Distilled, texts ...string) []fact.Fact {
		t.Helper()
		got, facts := must(d.Run()), must(d.Facts.List())
		if got != want || len(facts) != len(texts) {
			t.Fatalf("got %+v and %+v, want %+v", got, facts, want)
		}
		for i, want := range texts {
			if !strings.Contains(facts[i].Text, want) || exists(facts[i].Source.Path) == facts[i].Stated {
				t.Errorf("got %+v, want %q", facts[i], want)
			}
		}
		return facts
	}
	first := f.add(Note{Page: Decisions, Text: "Use MySQL", Reason: "Known.", Rejected: []string{"Oracle"}})
	f.add(Note{Page: Questions, Text: "Norway?"})
	f.add(Note{Page: Timeline, Text: "Opened."})
	expect(Distilled{Added: 3}, "France", "blog", "shop decided: Use MySQL | Reason: Known. | Rejected: Oracle")
	expect(Distilled{Unchanged: 3}, "France", "blog", "MySQL")
	os.Remove(d.Ledger)
	expect(Distilled{Unchanged: 3}, "France", "blog", "MySQL")

	f.add(Note{Page: Decisions, Text: "Move to SQLite", Reason: "One file.", Supersedes: first.ID})
	f.write("shop/brief.md", "The shop sells green tea in Spain.\n")
	facts := expect(Distilled{Superseded: 2, Ended: 1}, "Spain", "SQLite")
	if history := must(d.Facts.History(facts[1].ID)); len(history) != 2 || facts[1].Stated {
		t.Errorf("history: %+v", history)
	}

	// What the user has said outranks the brain, and a brain that cannot be read loses no facts.
	must(d.Facts.Add(fact.Draft{Text: "We sell in Italy.", Stated: true, Replaces: facts[0].ID}))
	expect(Distilled{Unchanged: 2}, "SQLite", "Italy")
	os.Remove(filepath.Join(f.Dir, "brief.md"))
	if err := os.Symlink("elsewhere", filepath.Join(f.Dir, "brief.md")); err != nil {
		t.Fatal(err)
	}
	if done, err := d.Run(); err == nil || done.Ended > 0 {
		t.Errorf("%+v, %v", done, err)
	}
}

func TestDistillingIsDueAfterANight(t *testing.T) {
	d := Distiller{Ledger: filepath.Join(t.TempDir(), "ledger")}
	evening := time.Date(2030, 1, 1, 23, 0, 0, 0, time.Local)
	if os.WriteFile(d.Ledger, nil, 0o600) != nil || os.Chtimes(d.Ledger, evening, evening) != nil {
		t.Fatal("no ledger")
	}
	if d.IsDue(evening.Add(2*time.Hour)) || !d.IsDue(evening.Add(6*time.Hour)) {
		t.Error("it is due at 1:00, or not at 5:00")
	}
}
