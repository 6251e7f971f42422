package ralph_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/guard/guardtest"
	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/guard/opinion"
	"github.com/assay-agent/assay/internal/guard/ralph"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm/scripted"
	"github.com/assay-agent/assay/internal/tool"
)

const content = `{"expected":true,"grounded":true,"verify_first":false,"serves_goal":true}`

func watched(t *testing.T, onlyDoubtful bool, answer string) (*guardtest.Rig, *scripted.Model) {
	r, model := guardtest.New(t), scripted.Always(scripted.Say(answer))
	r.Door.Inspectors = []tool.Inspector{inspect.Marks{}, ralph.Loop{
		Source: opinion.Source{Store: r.Store, Model: model}, OnlyDoubtful: onlyDoubtful, Goal: func() string { return "Goal: tidy" },
	}}
	return r, model
}

func TestEachDoubtReachesModelAndUser(t *testing.T) {
	for want, answer := range map[string]string{
		"":                        content,
		"not what was expected":   strings.Replace(content, `"expected":true`, `"expected":false`, 1),
		"not grounded":            strings.Replace(content, `"grounded":true`, `"grounded":false`, 1),
		"does not serve the goal": strings.Replace(content, `"serves_goal":true`, `"serves_goal":false`, 1),
		"going on. Look again.":   strings.Replace(content, `false`, `true,"note":"Look again."`, 1),
	} {
		r, model := watched(t, false, answer)
		notes := r.Send("count them", guardtest.Shell("ls")).Steps()[0].Result.Notes
		if want == "" && len(notes) > 0 || want != "" && (len(notes) != 1 || !notes[0].TellUser || !strings.Contains(notes[0].Text, want)) {
			t.Errorf("%s gives %+v, want %q", answer, notes, want)
		}
		if asked := guardtest.LastRequest(model); !strings.Contains(asked, "count them\nGoal: tidy") || !strings.Contains(asked, "ran ls") {
			t.Errorf("the model was asked %q", asked)
		}
	}
}

func TestAutoAsksOnlyOfMarkedResults(t *testing.T) {
	r, model := watched(t, true, content)
	r.Send("work", guardtest.Shell("ls"), guardtest.Shell("go test || true"))
	if len(model.Requests()) != 1 || !strings.Contains(guardtest.LastRequest(model), "ran go test") {
		t.Errorf("it asked %d times", len(model.Requests()))
	}
}

func TestFailureIsToldOnceAndStopsNothing(t *testing.T) {
	r, _ := watched(t, false, "Looks fine.")
	turn := r.Send("work", guardtest.Shell("ls"), guardtest.Shell("pwd"))
	entries, err := turn.Entries()
	notices := slices.DeleteFunc(entries, func(e journal.Entry) bool { _, ok := e.Body.(*journal.Notice); return !ok })
	if err != nil || len(notices) != 1 || turn.End.Status != journal.StatusDone || len(r.Ran) != 2 {
		t.Errorf("the turn is %s, with %d notices: %v", turn.End.Status, len(notices), err)
	}
}
