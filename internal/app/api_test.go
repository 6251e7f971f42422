package app

import (
	"strconv"
	"testing"
	"time"
)

func TestTheAPIClosesIdleSessions(t *testing.T) {
	a, err := Open(ScratchHome(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	a.StandIn = keyless{}
	ignore := func(string) {}
	desk, err := a.OpenAPI(t.Context(), APIOptions{Workspace: t.TempDir(), News: ignore, Trouble: ignore})
	if err != nil {
		t.Fatal(err)
	}
	defer desk.Close()
	begin := func(session string) *APITurn {
		turn, err := desk.Begin(APIRequest{Thread: Thread{Session: session}})
		if err != nil {
			t.Fatal(err)
		}
		return turn
	}
	isOpen := func(turn *APITurn) bool {
		desk.mu.Lock()
		defer desk.mu.Unlock()
		return desk.seats[turn.Conversation()] != nil
	}

	busy := begin("busy")
	var idle []*APITurn
	for i := range maxIdleSessions + 1 {
		idle = append(idle, begin(strconv.Itoa(i)))
		idle[i].Close()
	}
	if !isOpen(busy) || isOpen(idle[0]) || !isOpen(idle[1]) {
		t.Error("the limit did not close just the session that was idle longest")
	}
	desk.patience = 0
	busy.Close()
	for deadline := time.Now().Add(time.Minute); isOpen(busy); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("an idle session stayed open")
		}
	}
}
