package auditor_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/guard/auditor"
	"github.com/assay-agent/assay/internal/guard/guardtest"
	"github.com/assay-agent/assay/internal/guard/opinion"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm/scripted"
	"github.com/assay-agent/assay/internal/tool"
)

const (
	agrees  = `{"verdict":"agree","reasons":["Sound."]}`
	objects = `{"verdict":"disagree","reasons":["No backup."]}`
)

// wipesAsk calls only the line "wipe" destructive.
type wipesAsk struct{}

func (wipesAsk) Check(_ context.Context, call tool.Call) (tool.Decision, error) {
	if call.Effects.Command == "wipe" {
		return tool.Decision{Verdict: tool.Ask}, nil
	}
	return tool.Decision{}, nil
}

func audited(t *testing.T, goal, verdict string) (*guardtest.Rig, *scripted.Model) {
	r, model := guardtest.New(t), scripted.Always(scripted.Say(verdict))
	c := &auditor.Checkpoints{
		Auditor: auditor.Auditor{Source: opinion.Source{Store: r.Store, Model: model}}, Destructive: wipesAsk{},
		Goal:        func() journal.Goal { return journal.Goal{Text: goal} },
		Constraints: func() (string, error) { return "Keep backups.", nil },
	}
	r.Door.Guards, r.Reviewers = []tool.Guard{c}, []agent.Reviewer{c}
	r.Offer(c.Tool())
	r.Reopen(c)
	return r, model
}

func consultations(t *testing.T, r *guardtest.Rig) string {
	entries, err := r.Conversation.Entries(0)
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, entry := range entries {
		if c, ok := entry.Body.(*journal.Consultation); ok {
			all = append(all, c.Checkpoint+":"+c.Verdict)
		}
	}
	return strings.Join(all, " ")
}

func shell(lines ...string) (steps []scripted.Step) {
	for _, line := range lines {
		steps = append(steps, guardtest.Shell(line))
	}
	return steps
}

func TestTriggers(t *testing.T) {
	const both = "plan:agree reason:agree"
	for _, c := range []struct {
		goal  string
		lines []string
		want  string
	}{
		{"", []string{"ls", "touch a", "./gen"}, ""},
		{"", []string{"wipe", "wipe"}, both},
		{"", []string{"echo yes > docs/adr/1.md", "echo no >> DECISIONS.md"}, "reason:agree"},
		{"", slices.Repeat([]string{"ls"}, 14), ""},
		{"", slices.Repeat([]string{"ls"}, 15), "reason:agree"},
		{"g", []string{"ls", "go test"}, ""},
		{"g", []string{"touch a", "touch b", "wipe"}, both},
		{"g", []string{`python3 -c "open('a','w').write('b')"`}, both},
		{"g", []string{"./gen"}, "reason:agree"},
	} {
		r, _ := audited(t, c.goal, agrees)
		if r.Send("work", shell(c.lines...)...); consultations(t, r) != c.want || !slices.Equal(r.Ran, c.lines) {
			t.Errorf("%q under goal %q: consulted %q and ran %q, want %q", c.lines, c.goal, consultations(t, r), r.Ran, c.want)
		}
	}
}

func TestATaskIsATurnOrAGoal(t *testing.T) {
	for goal, want := range map[string]int{"": 4, "g": 2} {
		r, model := audited(t, goal, agrees)
		r.Send("work", shell("wipe")...)
		r.Send("more", shell("wipe")...)
		if got := len(model.Requests()); got != want {
			t.Errorf("under goal %q: %d consultations, want %d", goal, got, want)
		}
	}
}

func TestObjectionHoldsOnce(t *testing.T) {
	r, model := audited(t, "", objects)
	turn := r.Send("free some space", shell("ls data", "wipe", "wipe")...)
	if !slices.Equal(r.Ran, []string{"ls data", "wipe"}) || turn.Nudged("auditor") != 1 || turn.End.Status != journal.StatusDone {
		t.Errorf("ran %q, and the turn is %s after %d nudges", r.Ran, turn.End.Status, turn.Nudged("auditor"))
	}
	for _, want := range []string{"free some space", "Keep backups.", "ran ls data"} {
		if !strings.Contains(guardtest.LastRequest(model), want) {
			t.Errorf("the auditor was not shown %q", want)
		}
	}
}

func TestFailedConsultationHoldsNothing(t *testing.T) {
	r, _ := audited(t, "", `{"verdict":"sure"}`)
	if r.Send("work", shell("wipe")...); consultations(t, r) != "plan:failed reason:failed" || len(r.Ran) != 1 {
		t.Errorf("consulted %q and ran %q", consultations(t, r), r.Ran)
	}
}

func TestAskingEarlySharesTheCap(t *testing.T) {
	r, _ := audited(t, "", agrees)
	ask := scripted.Call("consult", `{"checkpoint":"plan","plan":"wipe it"}`)
	turn := r.Send("work", scripted.Call("consult", `{"checkpoint":"plan"}`), ask, ask, guardtest.Shell("wipe"))
	var got []tool.Status
	for _, step := range turn.Steps() {
		got = append(got, step.Result.Status)
	}
	if !slices.Equal(got, []tool.Status{tool.StatusFailed, tool.StatusOK, tool.StatusRefused, tool.StatusOK}) || consultations(t, r) != "plan:agree reason:agree" {
		t.Errorf("got %v and consulted %q", got, consultations(t, r))
	}
}
