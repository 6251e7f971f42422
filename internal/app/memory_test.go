package app

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/scripted"
)

// converse takes one turn of a new conversation of owner's, and returns all that the model was sent.
func converse(t *testing.T, a *App, owner journal.Owner, message string, steps ...scripted.Step) string {
	t.Helper()
	model := scripted.New(append(steps, scripted.Say("Fine."))...)
	a.StandIn = model
	record := NewConversation(t.TempDir())
	record.Owner = owner
	session := must(a.Start(record, User{}))
	defer session.Close()
	if report := session.Send(t.Context(), Input{Text: message}, func(agent.Event) {}); report.Status != journal.StatusDone {
		t.Fatalf("%+v", report)
	}
	requests := model.Requests()
	return string(must(json.Marshal(requests[len(requests)-1])))
}

func TestMemoryStaysWithWhoeverToldIt(t *testing.T) {
	a := must(Open(ScratchHome(t.TempDir())))
	defer a.Close()
	owners := []journal.Owner{{}, {Person: "ann"}, {Person: "Ann"}, {Person: "ann", Group: true}, {Person: "../.."}, {Group: true}}
	for i, owner := range owners {
		converse(t, a, owner, fmt.Sprintf("Remember that the safe opens with fact%dx.", i),
			scripted.Call("memory", fmt.Sprintf(`{"target":"user","action":"add","content":"Nickname: note%dx"}`, i)))
	}
	for i, owner := range owners {
		other := (i + 1) % len(owners)
		converse(t, a, owner, "Go on.", scripted.Call("memory", fmt.Sprintf(`{"target":"user","action":"remove","old_text":"note%dx"}`, other)))
	}
	for i, owner := range owners {
		sent := converse(t, a, owner, "What opens the safe?", scripted.Call("memory", `{"action":"search","content":"safe nickname"}`))
		for j := range owners {
			for _, word := range []string{fmt.Sprintf("fact%dx", j), fmt.Sprintf("note%dx", j)} {
				if strings.Contains(sent, word) != (i == j) {
					t.Errorf("%+v: being shown %s should be %t", owner, word, i == j)
				}
			}
		}
	}

	model := scripted.Always(scripted.Say(`{"missing":[]}`))
	a.StandIn = model
	_, _ = a.ModelUser(t.Context()) // only its first request matters
	if sent := model.Requests()[0].Messages[0].Text; !strings.Contains(sent, "fact0x") || strings.Contains(sent, "fact1x") || strings.Contains(sent, "note3x") {
		t.Errorf("the user model is sent:\n%s", sent)
	}
}

func TestAFactIsAttachedAgainOnceItHasBeenSummarisedAway(t *testing.T) {
	a := must(Open(ScratchHome(t.TempDir())))
	defer a.Close()
	converse(t, a, journal.Owner{}, "Remember that Kiwi is a parrot.")
	model := scripted.Always(scripted.Say(strings.Repeat("A long answer. ", 200)))
	a.StandIn = model
	session := must(a.Start(NewConversation(t.TempDir()), User{}))
	defer session.Close()
	attached := func() (count int) {
		session.Send(t.Context(), Input{Text: "Who is Kiwi?"}, func(agent.Event) {})
		requests := model.Requests()
		for _, message := range requests[len(requests)-1].Messages {
			if message.Role == llm.RoleUser {
				count += strings.Count(message.Text, "parrot")
			}
		}
		return count
	}
	for range 4 {
		if count := attached(); count != 1 {
			t.Fatalf("it is in view %d times", count)
		}
	}
	must(session.Compress(t.Context(), "", func(agent.Event) {}))
	if count := attached(); count != 1 {
		t.Errorf("after a summary it is in view %d times", count)
	}
}
