package app

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/journal"
)

func TestTheQueueLooksForWorkOnlyWhenThatMayHaveChanged(t *testing.T) {
	a, err := Open(ScratchHome(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	a.Config.Budget.IdleMinutes, a.Config.Work.DatabaseURL = 1e-9, "UNSET_QUEUE" // to connect would be an error
	watch := queueWatch{App: a, news: func(string) {}}
	want := func(when string, looks bool) {
		t.Helper()
		if _, looked, err := watch.look(t.Context()); looked != looks || err != nil {
			t.Errorf("%s: it looked: %t (%v)", when, looked, err)
		}
	}
	want("at the start", true)
	want("with nothing new", false)
	if err := os.Mkdir(a.Home.join("locks"), 0o700); err != nil { // as any earlier turn has
		t.Fatal(err)
	}
	release := a.Store.Attend()
	if err := a.Store.AppendToHome(&journal.Notice{}); err != nil {
		t.Fatal(err)
	}
	want("during a turn", false)
	release()
	want("after it", true)
	if _, err := os.Stat(a.Home.join("work.db")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the queue was opened: %v", err)
	}

	if err := a.Store.AppendToHome(&journal.RemoteResult{ID: "out", Awaited: &journal.Errand{}}); err != nil {
		t.Fatal(err)
	}
	if _, _, err := watch.look(t.Context()); err == nil || !strings.Contains(err.Error(), "cannot collect 1 job") {
		t.Errorf("with a result awaited: %v", err)
	}
}
