package app

import (
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/work/board"
)

func TestAnOutcomeThatMissedTheBoardIsRecordedOnce(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	a, err := Open(ScratchHome(t.TempDir()))
	check(err)
	defer a.Close()
	b, err := a.OpenBoard()
	check(err)
	defer b.Close()
	task, err := b.Create(board.Task{Spec: board.Spec{Title: "it", Remote: true, MaxRetries: 9}})
	check(err)
	attempt := func() TaskOutcome {
		task, err = b.Claim(task.ID, "w", time.Minute)
		check(err)
		return b.attemptElsewhere(t.Context(), task, func(string) {})
	}

	// A result reaches the journal, and then the dispatcher dies.
	task, err = b.Claim(task.ID, "w", time.Minute)
	check(err)
	note, err := b.note(TaskOutcome{Ending: board.Failed, Text: "from afar"})
	check(err)
	check(a.Store.AppendToHome(&journal.RemoteResult{ID: "one", Task: task.ID, Digest: digestOf(task), Note: note}))
	_, err = b.Reap(func(board.Task) bool { return true })
	check(err)

	outcome := attempt()
	_, err = b.Record(t.Context(), task, outcome)
	check(err)
	if again := attempt(); outcome.Text != "from afar" || again.Text == outcome.Text {
		t.Errorf("%q, and then %q", outcome.Text, again.Text)
	}
}
