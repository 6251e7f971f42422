package main

import (
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/platform/telegram/telegramtest"
	"github.com/assay-agent/assay/internal/journal"
)

func TestCronDeliversOutputAndOneAlert(t *testing.T) {
	m := newJobMachine(t)
	telegram := telegramtest.New(t)
	telegram.SetPace(false)
	room, err := telegram.NewRoom(chattest.Private)
	if err != nil {
		t.Fatal(err)
	}
	for name, value := range telegram.Settings() {
		m.storeSecret(name, value)
	}
	m.create("disk", "--deliver", "telegram:"+room.Address.Chat, "Look.")
	m.makeDue("disk")
	m.ok("cron", "tick")
	for _, answer := range []string{"[SILENT]", "", "", "", "Full."} {
		m.says(answer)
		m.runJob("disk", map[string]journal.RunStatus{"[SILENT]": journal.RunSilent, "": journal.RunFailed, "Full.": journal.RunDone}[answer])
	}
	m.ok("cron", "tick")
	want := [][]string{{"late", "The news."}, {"disk failed"}, {"works again, after 3"}, {"Full."}}
	seen, err := telegram.Seen(room)
	if err != nil || len(seen) != len(want) {
		t.Fatalf("the chat shows %+v (%v)", seen, err)
	}
	for i, shown := range seen {
		m.wantText(shown.Text, want[i]...)
	}

	if err := telegram.Block(room); err != nil {
		t.Fatal(err)
	}
	result := capture(m.command("cron", "run", "--json", "disk"))
	run := decode[app.RunReport](t, result.stdout)
	if run.Status != journal.RunDone || len(run.Deliveries) != 1 || run.Deliveries[0].State != "held" || result.code != 1 || !strings.Contains(result.stderr, "did not reach") {
		t.Errorf("a run that could not be delivered gave %+v", result)
	}
}
