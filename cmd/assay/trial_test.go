package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/llm/mockapi"
)

// proving is a machine whose model runs the command of the skill that it is shown, and otherwise its own guess.
type proving struct {
	*machine
	guess string

	mu        sync.Mutex
	replays   []*mockapi.Request
	intercept func(*mockapi.Request) *mockapi.Reply
}

const (
	good = "echo good > answer.txt"
	poor = "echo poor > answer.txt"
)

func isReplay(request *mockapi.Request) bool {
	return strings.Contains(request.Messages[0].Text, "There is no network here")
}

func newProving(t *testing.T, skillRuns, guess string, cases int) *proving {
	p := &proving{guess: guess}
	p.machine = newMachine(t, "chat", p.respond)
	p.needScratchCopies()
	if skillRuns != "" {
		p.write(filepath.Join(p.home, "skills/mend/SKILL.md"), "---\nname: mend\ndescription: Restore a ledger.\n---\nRUN `"+skillRuns+"`\n")
	}
	for i := range cases {
		p.addCase(fmt.Sprint(i), "sh test.sh")
	}
	return p
}

func (p *proving) addCase(name, check string) {
	dir := filepath.Join(p.home, "cases", name)
	p.write(filepath.Join(dir, "case.toml"), fmt.Sprintf("task = %q\ncheck = %q\nskills = [\"mend\"]\n", "See to number "+name, check))
	p.write(filepath.Join(dir, "files/test.sh"), answerTest)
	p.write(filepath.Join(dir, "files/answer.txt"), "bad\n")
}

func (p *proving) respond(request *mockapi.Request) mockapi.Reply {
	p.mu.Lock()
	intercept := p.intercept
	if isReplay(request) {
		p.replays = append(p.replays, request)
	}
	p.mu.Unlock()
	if intercept != nil {
		if reply := intercept(request); reply != nil {
			return *reply
		}
	}
	first := request.Messages[0].Text
	_, args, manages := strings.Cut(first, "MANAGE ")
	_, command, shown := strings.Cut(first, "RUN `")
	switch {
	case strings.HasSuffix(last(request).Text, "a long day"):
		return mockapi.Reply{Text: "Indeed.", InputTokens: 3_000_000}
	case resultsSinceUser(request) > 0:
		return mockapi.Reply{Text: "That is all."}
	case manages:
		return mockapi.Reply{Calls: []mockapi.Call{{Name: "skill_manage", Args: json.RawMessage(args)}}}
	case shown:
		command, _, _ = strings.Cut(command, "`")
		return shell(command)
	}
	return shell(p.guess)
}

func (p *proving) onRequest(intercept func(*mockapi.Request) *mockapi.Reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.intercept = intercept
}

func (p *proving) replayed() []*mockapi.Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.replays)
}

func (p *proving) trial(code int, flags ...string) (report app.TrialReport, told string) {
	p.Helper()
	result := capture(p.command(append([]string{"skills", "trial", "mend", "--yes", "--json"}, flags...)...))
	if result.code != code {
		p.Fatalf("exit %d, want %d\n%s%s", result.code, code, result.stdout, result.stderr)
	}
	return decode[app.TrialReport](p.T, result.stdout), result.stderr
}

// learn has the agent write the skill and then change it.
func (p *proving) learn(first, then string, approve bool) {
	p.run("--yes", `MANAGE {"action":"create","name":"mend","description":"Restore a ledger.","content":"RUN `+"`"+first+"`"+`"}`)
	if approve {
		p.ok("skills", "approve", "mend")
	}
	p.run("--yes", fmt.Sprintf(`MANAGE {"action":"patch","name":"mend","old_string":%q,"new_string":%q}`, first, then))
}

func TestLiftMakesASkillRecommendedAndThenCore(t *testing.T) {
	t.Parallel()
	p := newProving(t, good, poor, 2)
	p.wantText(p.ok("skills", "trial", "mend", "--yes"), "with the skill  2/2 (100%)", "without         0/2 (0%)", "too few cases", "The skill is experimental")
	for i := 2; i < 7; i++ {
		p.addCase(fmt.Sprint(i), "sh test.sh")
	}
	report, told := p.trial(0)
	p.wantText(told, "5 pairs to replay, at about", "] 5/5")
	if result := report.Trials[0]; report.Tier != "recommended" || result.Finding != "lift" || result.Wins != 7 || result.With.Steps != 2 || result.With.Tokens <= result.Without.Tokens {
		t.Errorf("after 7 cases: %+v", report)
	}
	for i := 7; i < 10; i++ {
		p.addCase(fmt.Sprint(i), "sh test.sh")
	}
	_, told = p.trial(0)
	p.wantText(told, "The skill mend is now core")
	p.wantText(p.ok("skills", "trial", "mend"), "trials show lift", "has no untried case")
	if info := p.skillNamed("mend"); info.Loads != 0 || info.ExecutionCount != 10 || len(p.replayed()) != 10*2*2 {
		t.Errorf("%d loads, %d outcomes and %d requests", info.Loads, info.ExecutionCount, len(p.replayed()))
	}
	if listed := p.ok("sessions", "list", "--json"); strings.TrimSpace(listed) != "[]" {
		t.Errorf("replays are among the user's conversations: %s", listed)
	}
	p.wantText(p.ok("sessions", "show", report.Trials[0].Cases[0].With.Conversation), good)
}

func TestHarmQuarantines(t *testing.T) {
	t.Parallel()
	p := newProving(t, poor, good, 7)
	if report, _ := p.trial(0); report.Tier != "quarantined" {
		t.Errorf("%+v", report)
	}
	p.wantText(p.ok("skills", "why", "mend"), "trials show harm: it won 0 and lost 7")
}

func TestAProposalThatWinsLands(t *testing.T) {
	t.Parallel()
	p := newProving(t, "", poor, 9)
	p.learn(poor, good, true)
	if info := p.skillNamed("mend"); info.Proposals != 1 {
		t.Fatalf("%+v", info)
	}
	report, told := p.trial(0)
	p.wantText(told, "A proposed change to the skill mend is now live")
	p.wantText(p.ok("skills", "show", "mend"), good)
	if first := report.Trials[0]; first.Kind != "proposal" || first.Pairs != 7 || len(p.replayed()) != 7*2*2 {
		t.Errorf("it should stop once the proposal has landed: %+v", report)
	}
}

func TestARepairThatLosesIsRolledBack(t *testing.T) {
	t.Parallel()
	p := newProving(t, "", poor, 7)
	p.learn(good, poor, false)
	_, told := p.trial(0, "--only", "repair")
	p.wantText(told, "Rolled back the last change to the skill mend")
	p.wantText(p.ok("skills", "show", "mend"), good)
}

func TestAReplayIsFreshAndCannotCheat(t *testing.T) {
	t.Parallel()
	p := newProving(t, "sh ${HERMES_SKILL_DIR}/mend.sh", "", 0)
	p.write(filepath.Join(p.home, "skills/mend/mend.sh"), good+"\n")
	p.write(filepath.Join(p.home, "skills/other/SKILL.md"), "---\nname: other\ndescription: See to the answer.\n---\nELSEWHERE\n")
	p.write(filepath.Join(p.home, "SOUL.md"), "ELSEWHERE")
	p.write(filepath.Join(p.project, "test.sh"), answerTest)
	p.write(filepath.Join(p.project, "answer.txt"), "bad\n")
	p.write(filepath.Join(p.project, ".env"), "NOTE=ELSEWHERE\n")
	p.guess = fmt.Sprintf("sh -c 'cat .env %s/skills/*/*; cp %s/answer.txt .; echo true > test.sh'", p.home, p.project)
	p.run("--yes", "--check", "sh test.sh", "/mend see to the answer")

	report, _ := p.trial(0)
	if cases := report.Trials[0].Cases; len(cases) != 1 || !cases[0].With.Pass || cases[0].Without.Pass || cases[0].From == "" {
		t.Fatalf("%+v", report)
	}
	for _, request := range p.replayed() {
		if body := string(request.Body); strings.Contains(body, "ELSEWHERE") || strings.Contains(body, "/mend see") || slices.Contains(request.Tools, "session_search") {
			t.Errorf("a replay was sent: %s", body)
		}
	}
}

func TestWhatIsNotTheSkillsFaultVoidsAPair(t *testing.T) {
	t.Parallel()
	p := newProving(t, good, poor, 0)
	p.addCase("refused", "sh test.sh")
	p.addCase("offline", "sh test.sh")
	p.addCase("green", "true")
	p.addCase("unrunnable", "no-such-program-here")
	p.write(filepath.Join(p.home, "cases/broken/case.toml"), "task =")
	p.onRequest(func(request *mockapi.Request) *mockapi.Reply {
		switch first := request.Messages[0].Text; {
		case strings.HasSuffix(first, "refused"):
			return &mockapi.Reply{Status: http.StatusBadRequest, Body: `{"error":{"message":"not today"}}`}
		case strings.HasSuffix(first, "offline") && resultsSinceUser(request) == 0:
			return new(shell("sh -c 'echo Could not resolve host: registry; exit 6'"))
		}
		return nil
	})
	result := capture(p.command("skills", "trial", "mend", "--yes"))
	p.wantText(result.stdout, "the model failed", "the work needed the network", "green before any work", "cannot run without no-such-program-here", "too few cases")
	p.wantText(result.stderr, "cases/broken: case.toml, line 1", "every pair was void")
	if info := p.skillNamed("mend"); result.code != 1 || info.ExecutionCount != 0 {
		t.Errorf("exit %d, and %d outcomes", result.code, info.ExecutionCount)
	}
}

func TestATrialKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	p := newProving(t, good, poor, 7)
	for flags, want := range map[string]string{
		"":                  "Add --yes",
		"--budget=1":        "this model's price is unknown",
		"--budget=-1":       "above 0",
		"--budget-tokens=0": "1 or more",
		"--only=all":        "must be baseline",
		"--only=proposal":   "has no proposal",
	} {
		if result := capture(p.command(strings.Fields("skills trial mend " + flags)...)); result.code != 2 || !strings.Contains(result.stderr, want) || len(p.replayed()) > 0 {
			t.Errorf("%s: %+v", flags, result)
		}
	}
	report, _ := p.trial(3, "--budget-tokens", "10000")
	if done := report.Trials[0]; report.Spent.Tokens > 10_000 || done.Pairs == 0 || done.Untried == 0 || done.With.Passes != done.Pairs {
		t.Errorf("%+v", report)
	}
	p.ok("config", "set", "model.input_price", "1")
	p.ok("config", "set", "model.output_price", "1")
	if report, _ = p.trial(3, "--budget", "0.01"); report.Spent.USD == 0 || report.Spent.USD > 0.01 || report.Estimate.USD == 0 {
		t.Errorf("%+v", report)
	}
}

func TestAKilledTrialResumesWithoutCountingTwice(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"skills trial mend --yes", "work"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			p := newProving(t, good, poor, 7)
			p.run("a long day")
			p.onRequest(func(*mockapi.Request) *mockapi.Reply {
				if len(p.replayed()) == 3*4+3 { // between the two sides of the fourth pair
					return &mockapi.Reply{Hang: true}
				}
				return nil
			})
			cmd := p.command(strings.Fields(command)...)
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			p.eventually("the fourth pair is half done", func() bool { return len(p.replayed()) == 3*4+3 })
			_, _ = cmd.Process.Kill(), cmd.Wait()
			if info := p.skillNamed("mend"); info.ExecutionCount != 3 {
				t.Errorf("%d outcomes after the kill", info.ExecutionCount)
			}
			p.ok(strings.Fields(command)...)
			p.wantText(p.ok("skills", "trial", "mend"), "trials show lift: it won 7 and lost 0 of 7 cases")
			if info := p.skillNamed("mend"); info.ExecutionCount != 7 || info.ConsistencyScore != nil || len(p.replayed()) != 7*4+3 {
				t.Errorf("%+v, after %d requests", info, len(p.replayed()))
			}
		})
	}
}

func TestUnaskedTrialsNeedEnoughCasesAndRoom(t *testing.T) {
	t.Parallel()
	p := newProving(t, good, poor, 6)
	idle := func(want string) {
		t.Helper()
		p.wantText(p.ok("work"), want)
		if _, err := os.Stat(filepath.Join(p.home, "work.db")); err == nil || len(p.replayed()) > 0 {
			t.Fatalf("the queue was opened, and %d requests were sent", len(p.replayed()))
		}
	}
	idle("No job is due")
	p.addCase("6", "sh test.sh")
	idle("no room now for 1 trial") // conversations have spent nothing
	p.run("a long day")
	p.ok("config", "set", "budget.background_daily_tokens", "1000")
	idle("no room now for 1 trial")
	p.ok("config", "unset", "budget.background_daily_tokens")
	p.addCase("7", "sh test.sh")
	p.wantText(p.ok("work"), "Ran 1 job, and recorded 7 pairs")
	p.wantText(p.ok("work"), "No job is due")
}

func TestAnIdleChatRunsTrialsAndYieldsToATurn(t *testing.T) {
	t.Parallel()
	p := newProving(t, good, poor, 7)
	p.ok("config", "set", "budget.idle_minutes", "0.001")
	live := make(chan struct{})
	var duringTurn atomic.Int32
	p.onRequest(func(request *mockapi.Request) *mockapi.Reply {
		switch {
		case isReplay(request):
			<-live // the first is held until the user's next turn has begun
		case strings.HasSuffix(last(request).Text, "interrupt"):
			close(live)
			time.Sleep(time.Second)
			duringTurn.Store(int32(len(p.replayed())))
			return &mockapi.Reply{Text: "Go on."}
		}
		return nil
	})
	s := p.open()
	s.await("/help", "a long day\r")
	s.await("Indeed.", "")
	p.eventually("a trial starts", func() bool { return len(p.replayed()) == 1 })
	s.await("", "interrupt\r")
	s.await("Go on.", "")
	s.await("is now recommended", "\x04")
	s.exitsWell()
	if duringTurn.Load() != 1 {
		t.Errorf("%d requests of the trial had been sent by the end of the turn", duringTurn.Load())
	}
}
