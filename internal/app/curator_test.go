package app

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
)

// TestWeeklyCuration lives through months of short daily conversations, with a holiday among them.
func TestWeeklyCuration(t *testing.T) {
	a, err := Open(ScratchHome(t.TempDir()))
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(err)
	defer a.Close()
	now := time.Date(2020, 1, 1, 12, 0, 0, 0, time.Local)
	a.Store.Clock = func() time.Time { return now }
	made := map[string]skill.Skill{}
	for name, content := range map[string]string{"forgotten": "Boil water.", "favourite": "Sweep floors.", "moved": "Feed cats."} {
		made[name], _, err = a.Ledger().Create(t.Context(), skill.Draft{Name: name, Description: content, Content: content}, nil, ledger.Basis{By: journal.ByAgent})
		must(err)
	}
	var news []string
	live := func(days int) {
		for range days {
			now = now.AddDate(0, 0, 1)
			_, err := a.Store.Append(NewConversation("/"), &journal.Request{Text: "hello"},
				&journal.SkillUsage{SkillRef: ledger.Ref(made["favourite"], ""), Loaded: true}, &journal.SkillUsage{SkillRef: ledger.Ref(made["moved"], ""), Loaded: true})
			must(err)
			must(a.CurateIfDue(t.Context(), func(said string) { news = append(news, said) }))
		}
	}
	live(50)
	if runs, _ := a.Store.About(journal.TopicCurations); len(runs) != 7 {
		t.Errorf("%d runs in 50 days, want 7", len(runs))
	}
	now = now.AddDate(1, 0, 0)
	live(39)
	if status, err := a.CuratorStatus(t.Context()); err != nil || news != nil || !slices.Equal(status.Marked["candidate"], []string{"forgotten"}) {
		t.Fatalf("after 89 days of use: %+v, %q, %v", status, news, err)
	}
	must(os.Mkdir(filepath.Join(a.Home.Skills(), "pets"), 0o755))
	must(os.Rename(made["moved"].Dir(), filepath.Join(a.Home.Skills(), "pets", "moved")))
	old := time.Date(2020, 1, 1, 12, 0, 0, 0, time.Local)
	must(os.Chtimes(filepath.Join(a.Home.Skills(), "pets", "moved", skill.FileName), old, old))
	live(8)
	if len(news) != 1 || !strings.Contains(news[0], "archived 1 unused skill (forgotten).") {
		t.Fatalf("after 97 days of use: %q", news)
	}
	_, err = a.RestoreSkills(t.Context(), []string{"forgotten"})
	must(err)
	if live(21); len(news) != 1 {
		t.Errorf("a restored skill was not left alone: %q", news)
	}
}
