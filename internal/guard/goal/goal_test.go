package goal

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/guard/guardtest"
	"github.com/assay-agent/assay/internal/guard/opinion"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm/scripted"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/tool"
)

// bench is a rig whose checks are green once the agent has run "fix".
type bench struct {
	*guardtest.Rig
	tracker *Tracker
	judge   *scripted.Model
}

func newBench(t *testing.T, goal journal.Goal, verdicts ...scripted.Step) *bench {
	b := &bench{Rig: guardtest.New(t), judge: scripted.New(verdicts...)}
	b.restart()
	b.Note(&goal)
	return b
}

func (b *bench) restart() {
	b.tracker = &Tracker{Runner: b, Judge: opinion.Source{Store: b.Store, Model: b.judge}, PlanChanged: func(tool.Call, tool.Result) bool { return false }}
	b.Briefers, b.Reviewers, b.Door.Inspectors = []agent.Briefer{b.tracker}, []agent.Reviewer{b.tracker}, []tool.Inspector{b.tracker}
	b.Reopen(b.tracker)
}

func (b *bench) Workspace() string { return b.Conversation.Folder }

func (b *bench) Run(_ context.Context, command sandbox.Command) (sandbox.Outcome, error) {
	switch {
	case command.Line == "jq .":
		return sandbox.Outcome{ExitCode: 127, Output: "sh: 1: jq: not found"}, nil
	case command.Line == "true", slices.Contains(b.Ran, "fix"):
		return sandbox.Outcome{}, nil
	}
	return sandbox.Outcome{ExitCode: 1, Output: "still broken"}, nil
}

func checks(commands ...string) journal.Goal { return journal.Goal{Checks: commands} }

func TestRedCheckSendsTheAgentBackUntilItPasses(t *testing.T) {
	b := newBench(t, checks("probe"))
	turn := b.Send("work", scripted.Say("Done."), guardtest.Shell("fix"))
	if green := b.tracker.GreenChecks(); turn.End.Status != journal.StatusDone || len(green) != 1 || green[0].Verdict != journal.CheckPass {
		t.Errorf("the turn is %s, with %+v", turn.End.Status, green)
	}
	if !strings.Contains(guardtest.LastRequest(b.Main), "You are not done yet.\nThe check `probe` is red (exit 1). Its output:\nstill broken") {
		t.Error("the agent was not shown the output")
	}
	if b.tracker.Goal().IsSet() {
		t.Error("the goal outlived being met")
	}
}

func TestSendingBackIsLimited(t *testing.T) {
	busy := slices.Repeat([]scripted.Step{guardtest.Shell("ls"), scripted.Say("Done.")}, 3*maxSendBacks)
	for want, steps := range map[int][]scripted.Step{maxIdleSendBacks: nil, maxSendBacks: busy} {
		b := newBench(t, checks("true", "probe"))
		if turn := b.Send("work", steps...); turn.End.Status != journal.StatusCheckFailed || turn.Nudged(nudgeReason) != want || !b.tracker.Goal().IsSet() {
			t.Errorf("the turn is %s after %d nudges, want %d", turn.End.Status, turn.Nudged(nudgeReason), want)
		}
	}
}

func TestBaselineOutlivesRestartAndRewording(t *testing.T) {
	b := newBench(t, checks("sh check.sh"))
	write(t, b.Workspace(), files{"check.sh": "exit 1"})
	b.Send("work")
	write(t, b.Workspace(), files{"check.sh": "exit 0"})
	b.restart()
	b.Note(&journal.Goal{Text: "in other words", Checks: []string{"sh check.sh"}})
	b.Send("go on", guardtest.Shell("fix"))
	if got := b.tracker.Outcome(); got.Met || got.Checks[0].Verdict != journal.CheckAltered || len(b.tracker.GreenChecks()) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestJudgeDecidesWhatNoCheckShows(t *testing.T) {
	yes, no := scripted.Say(`{"met":true,"reason":"it is"}`), scripted.Say(`{"met":false,"reason":"it is not"}`)
	for name, c := range map[string]struct {
		checks   []string
		verdicts []scripted.Step
		status   journal.Status
		basis    journal.Basis
	}{
		"no check":        {nil, []scripted.Step{no, yes}, journal.StatusDone, journal.BasisJudged},
		"green all along": {[]string{"true"}, []scripted.Step{no, no, no}, journal.StatusCheckFailed, journal.BasisJudged},
		"a pass":          {[]string{"probe"}, nil, journal.StatusDone, journal.BasisChecked},
		"judge fails":     {nil, []scripted.Step{scripted.Say("Sure!"), scripted.Say("Yes!")}, journal.StatusError, journal.BasisUnjudged},
	} {
		b := newBench(t, journal.Goal{Text: "it is mended", Checks: c.checks}, c.verdicts...)
		turn := b.Send("work", guardtest.Shell("fix"))
		if got := b.tracker.Outcome(); turn.End.Status != c.status || got.Basis != c.basis || len(b.judge.Requests()) != len(c.verdicts) {
			t.Errorf("%s: the turn is %s after %d verdicts, with %+v", name, turn.End.Status, len(b.judge.Requests()), got)
		}
	}
}

func TestGoalIsRestatedAsTheWorkGoesOn(t *testing.T) {
	b := newBench(t, journal.Goal{Text: "it is mended", Checks: []string{"probe"}})
	b.Send("work", slices.Repeat([]scripted.Step{guardtest.Shell("fix")}, 2*restateEvery)...)
	if got := strings.Count(guardtest.LastRequest(b.Main), "Goal: it is mended"); got != 3 {
		t.Errorf("it was stated %d times, want 3", got)
	}
}

func TestCheckThatCannotRunIsDropped(t *testing.T) {
	b := newBench(t, checks("jq .", "probe"))
	if _, ok := errors.AsType[*UnrunnableError](b.Send("work").Err); !ok || len(b.Main.Requests()) > 0 {
		t.Fatal("the turn began")
	}
	if turn := b.Send("work", guardtest.Shell("fix")); turn.End.Status != journal.StatusDone || len(b.tracker.Outcome().Checks) != 1 {
		t.Errorf("the next turn is %s, with %+v", turn.End.Status, b.tracker.Outcome())
	}
	if turn := newBench(t, checks("jq .")).Send("install jq"); turn.End.Status != journal.StatusCheckFailed {
		t.Errorf("with the program named, the turn is %s", turn.End.Status)
	}
}

func TestLacks(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, files{"test.sh": "jq .\n./app.sh\n./app\n", "app.sh": "ehco\n", "test_lib.sh": ". ./lib.sh\ngreet\n", "lib.sh": ""})
	for _, c := range [][3]string{
		{"sh test.sh", "test.sh: line 1: jq: command not found", "jq"},
		{"sh tset.sh", "sh: 0: cannot open tset.sh: No such file", "tset.sh"},
		{"sh test.sh", "./app.sh: 1: ehco: not found", ""},
		{"sh test.sh", "test.sh: 3: ./app: not found", ""},
		{"sh test_lib.sh", "test_lib.sh: 2: greet: not found", ""},
	} {
		check := &journal.Check{Command: c[0], ExitCode: exitNotFound, Output: c[1], Baseline: takeBaseline(dir, c[0], "")}
		if got := lacks(dir, check); got != c[2] {
			t.Errorf("%q: got %q", c, got)
		}
	}
}
