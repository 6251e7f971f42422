package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/scripted"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/work/board"
)

// castOf plays each agent by the word that ends its task. A part's last step repeats, and each costs a cent.
func castOf(t *testing.T, parts map[string][]scripted.Step) (a *App, folder string) {
	a = must(Open(ScratchHome(filepath.Join(t.TempDir(), "home"))))
	t.Cleanup(func() { _ = a.Close() })
	a.Config.Sandbox.Enabled = false
	a.StandIn = scripted.Always(func(request llm.Request) (llm.Reply, error) {
		words, step := strings.Fields(request.Messages[0].Text), 0
		for _, message := range request.Messages {
			if message.Role == llm.RoleAssistant {
				step++
			}
		}
		part := parts[words[len(words)-1]]
		if len(part) == 0 {
			return llm.Reply{}, errors.New("nobody has that part")
		}
		reply, err := part[min(step, len(part)-1)](request)
		reply.Usage = llm.Usage{Input: 10, CostUSD: 0.01}
		return reply, err
	})
	return a, must(filepath.EvalSymlinks(t.TempDir()))
}

func running(line string) scripted.Step {
	return scripted.Call("terminal", fmt.Sprintf(`{"command": %q}`, line))
}

func handingOut(role, goal string, count int) scripted.Step {
	tasks := strings.Repeat(fmt.Sprintf(`,{"goal": %q}`, goal), count)
	return scripted.Call("delegate_task", fmt.Sprintf(`{"role": %q, "tasks": [%s]}`, role, tasks[1:]))
}

// tally has no lock, so the race detector sees any two callers that overlap.
type tally struct {
	answer  tool.Answer
	reasons []string
	events  int
}

func (u *tally) Prompt(_ context.Context, _ tool.Call, reason string) (tool.Answer, error) {
	u.reasons, u.events = append(u.reasons, reason), u.events+1
	return u.answer, nil
}

func TestSubagentsReachTheUserOneAtATime(t *testing.T) {
	for answer, asked := range map[tool.Answer]int{tool.Once: 6, tool.ForConversation: 1} {
		a, folder := castOf(t, map[string][]scripted.Step{
			"top":    {handingOut("orchestrator", "middle", 2), scripted.Say("Over.")},
			"middle": {handingOut("leaf", "leaf", 3), scripted.Say("Over.")},
			"leaf":   {running("echo x >> log; true || git push --force"), scripted.Say("Over.")},
		})
		user := &tally{answer: answer}
		session := must(a.Start(NewConversation(folder), User{Prompter: user}))
		defer session.Close()
		report := session.Send(t.Context(), Input{Text: "top"}, func(agent.Event) { user.events++ })
		if log, _ := os.ReadFile(filepath.Join(folder, "log")); len(log) != 12 || report.Steps != 18 || report.Usage.Input != 180 {
			t.Fatalf("the log is %q, and the report %+v", log, report)
		}
		if len(user.reasons) != asked || !strings.Contains(user.reasons[0], "for subagent ") {
			t.Errorf("the user was asked %q, want %d times", user.reasons, asked)
		}
		if undone := must(a.Undo(t.Context(), session.Conversation(), false)); len(undone.Reverted) != 1 {
			t.Errorf("the undo gave %+v", undone)
		}
	}
}

func TestSubagentsShareTheParentsDollars(t *testing.T) {
	a, folder := castOf(t, map[string][]scripted.Step{
		"top":  {handingOut("leaf", "leaf", 2), scripted.Say("Over.")},
		"leaf": {running("echo x >> log")},
	})
	a.Config.Agent.MaxUSD = 0.085 // a share is two and a half steps
	session := must(a.Start(NewConversation(folder), User{}))
	defer session.Close()
	if report := session.Send(t.Context(), Input{Text: "top"}, func(agent.Event) {}); report.Steps != 1+3+3+1 || report.Status != journal.StatusDone {
		t.Errorf("got %+v", report)
	}
}

func TestRunBoardMakesNoBoard(t *testing.T) {
	a, _ := castOf(t, nil)
	ctx, stop := context.WithCancel(t.Context())
	stop()
	must(0, a.RunBoard(ctx, func(news string) { t.Error(news) }))
	if made := must(filepath.Glob(a.Home.board() + "*")); len(made) > 0 {
		t.Errorf("it made %v", made)
	}
}

func TestRunBoardWorksSideBySideAndReportsToTheChat(t *testing.T) {
	var meeting sync.WaitGroup
	meeting.Add(2)
	a, folder := castOf(t, map[string][]scripted.Step{
		"plan": {scripted.Call("kanban_create", `{"title": "first meet"}`), scripted.Call("kanban_create", `{"title": "second meet"}`), scripted.Say("Planned.")},
		"meet": {func(request llm.Request) (llm.Reply, error) {
			meeting.Done()
			meeting.Wait()
			return running("echo x > made")(request)
		}, scripted.Say("Met.")},
	})
	session := must(a.Start(NewConversation(folder), User{Place: "telegram:7"}))
	defer session.Close()
	session.Send(t.Context(), Input{Text: "plan"}, func(agent.Event) {})
	b := must(a.OpenBoard())
	defer b.Close()
	held := board.Task{ID: "t_held", Status: board.Ready, Spec: board.Spec{Title: "held", Assignee: DefaultProfile, Workspace: board.Scratch}}
	must(b.Adopt(board.Default, []board.Foreign{{Task: held}}, board.Hold))

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := 0
	must(0, a.RunBoard(ctx, func(news string) {
		if !strings.Contains(news, " starts") {
			if ended++; ended == 2 {
				stop()
			}
		}
	}))
	done := must(b.List(board.Filter{Status: board.Done}))
	for _, task := range done {
		if sent := must(a.Deliveries("task/" + task.ID + "/1")); len(sent) != 1 || sent[0].Target != "telegram:7" || task.Untold {
			t.Errorf("%+v was reported as %+v", task, sent)
		}
	}
	if runs := must(b.Get(held.ID)).Runs; len(done) != 2 || runs != 0 {
		t.Errorf("%d tasks are done, and the held one had %d runs", len(done), runs)
	}
}

func TestOutcomeIsRecordedOnlyWithItsCheckAndItsClaim(t *testing.T) {
	a, folder := castOf(t, map[string][]scripted.Step{"make": {running("touch made"), scripted.Say("Made.")}})
	b := must(a.OpenBoard())
	defer b.Close()
	id := must(b.Create(board.Task{Spec: board.Spec{Title: "make", Check: "test -e made", MaxRetries: 3}})).ID
	first := must(b.Claim(id, "elsewhere", taskLease))
	outcome := a.RunTask(t.Context(), must(b.Order(first)), folder)
	if task := must(b.Record(t.Context(), first, TaskOutcome{Ending: board.Finished})); task.Status != board.Ready || task.Failures != 1 {
		t.Errorf("with no check run, the task is %+v", task)
	}
	second := must(b.Claim(id, "elsewhere", taskLease))
	if _, err := b.Record(t.Context(), first, outcome); !errors.Is(err, board.ErrConflict) {
		t.Errorf("a run with no claim gave %v", err)
	}
	if task := must(b.Record(t.Context(), second, outcome)); task.Status != board.Done || task.Result != "Made." {
		t.Errorf("got %+v", task)
	}
}
