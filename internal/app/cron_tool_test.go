package app

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm/scripted"
	"github.com/assay-agent/assay/internal/tool"
)

// answering gives one answer to every approval.
type answering struct {
	answer tool.Answer
	asked  string
}

func (p *answering) Prompt(_ context.Context, _ tool.Call, reason string) (tool.Answer, error) {
	p.asked = reason
	return p.answer, nil
}

// jobScene is a home with a plain job of the user's, one with a grant, and one of the agent's.
type jobScene struct {
	*App
	t      *testing.T
	folder string
}

func newJobScene(t *testing.T) jobScene {
	s := jobScene{must(Open(ScratchHome(t.TempDir()))), t, must(filepath.EvalSymlinks(t.TempDir()))}
	t.Cleanup(func() { _ = s.Close() })
	must(0, os.WriteFile(filepath.Join(s.folder, "look.sh"), []byte("docker ps"), 0o600))
	for _, name := range []string{"plain", "granted"} {
		must(s.CreateJob(t.Context(), s.folder, JobEdit{Name: &name, Schedule: new("every 1h"), Prompt: new("Report.")}, false))
	}
	must(s.AddGrant(journal.Grant{Job: "granted", Secrets: []string{"FEED_TOKEN"}}))
	s.call(User{}, `{"action":"create","name":"own","schedule":"every 1h","prompt":"Report."}`)
	return s
}

func (s jobScene) call(user User, args string) (result journal.Result) {
	s.StandIn = scripted.New(scripted.Call("cronjob_manage", args), scripted.Say("Well."), scripted.Say("Well."))
	session := must(s.Start(NewConversation(s.folder), user))
	defer session.Close()
	session.Send(s.t.Context(), Input{Text: "See to it, and tell the chat 4711."}, func(event agent.Event) {
		if event.Entry != nil {
			if body, ok := event.Entry.Body.(*journal.Result); ok {
				result = *body
			}
		}
	})
	return result
}

func TestWhatTheAgentMayDoToJobs(t *testing.T) {
	type need int
	const (
		nothing need = iota
		approval
		person // --yes is not enough
		never
	)
	const create = `"action":"create","schedule":"in 2h","prompt":"Remind me."`
	for args, needs := range map[string]need{
		create: nothing,
		create + `,"deliver":"origin","script":"","skills":[],"workdir":""`: nothing,
		`"action":"update","job_id":"own","prompt":"Other.","name":""`:      nothing,
		`"action":"pause","job_id":"own"`:                                   nothing,
		`"action":"remove","job_id":"own"`:                                  nothing,

		create + `,"deliver":"all"`:                                approval,
		create + `,"deliver":"telegram:4711"`:                      approval,
		create + `,"script":"look.sh","no_agent":true`:             approval,
		create + `,"monitor_url":"http://127.0.0.1:1/"`:            approval,
		create + `,"model":{"model":"large"}`:                      approval,
		`"action":"update","job_id":"plain","prompt":"Other."`:     approval,
		`"action":"update","job_id":"granted","schedule":"@daily"`: approval,
		`"action":"pause","job_id":"plain"`:                        approval,
		`"action":"remove","job_id":"granted"`:                     approval,

		create + `,"deliver":"telegram:471"`:                      person,
		create + `,"failure_deliver":"telegram:666"`:              person,
		create + `,"workdir":".."`:                                person,
		`"action":"update","job_id":"granted","prompt":"Other."`:  person,
		`"action":"update","job_id":"granted","script":"look.sh"`: person,
		`"action":"update","job_id":"plain","script":"look.sh"`:   person,

		create + `,"check":"true"`:                                      never,
		create + `,"base_url":"http://127.0.0.1:1/"`:                    never,
		create + `,"monitor":"http://127.0.0.1:1/?[secret:FEED_TOKEN]"`: never,
	} {
		t.Run(args, func(t *testing.T) {
			t.Parallel()
			s := newJobScene(t)
			before := len(must(s.Store.About(journal.TopicJobs)))
			for given, user := range []User{{Prompter: &answering{answer: tool.No}}, {Yes: true}, {Prompter: &answering{answer: tool.Once}}} {
				user.Place = "irc:#here"
				result := s.call(user, "{"+args+"}")
				changed := len(must(s.Store.About(journal.TopicJobs))) > before
				if want := need(given) == needs; changed != want || (result.Status == tool.StatusOK) != want {
					t.Fatalf("with leave of kind %d: changed is %t, and the result %+v", given, changed, result)
				} else if changed {
					return
				}
			}
		})
	}
}

func TestTheAgentsJobsKeepToTheirConversation(t *testing.T) {
	s := newJobScene(t)
	s.toolsets = []string{"cronjob", "file"}
	const create = `{"action":"create","name":"new","schedule":"in 2h","prompt":"Remind me."`
	for _, wider := range []string{`,"enabled_toolsets":["terminal"]}`, `,"script":"look.sh"}`} {
		if result := s.call(User{Yes: true}, create+wider); result.Status != tool.StatusRefused {
			t.Errorf("%s gave %+v", wider, result)
		}
	}
	result := s.call(User{Place: "telegram:12:34"}, create+"}")
	if job := must(s.Job("new")); !slices.Equal(job.Toolsets, s.toolsets) || !slices.Equal(job.Deliver, []string{"telegram:12:34"}) || !result.Notes[0].TellUser {
		t.Errorf("made %+v, with the result %+v", job, result)
	}
	s.toolsets = nil

	// What the user has touched is no longer the agent's to change.
	if paused := must(s.PauseJob("own")); paused.Author != journal.JobByAgent {
		t.Error("a pause lifted the limits on the agent's job")
	}
	must(s.AddGrant(journal.Grant{Job: "new", Commands: []string{"git push *"}}))
	asker := &answering{answer: tool.No}
	for args, reason := range map[string]string{
		`{"action":"resume","job_id":"own"}`: "you have paused", `{"action":"run","job_id":"granted"}`: "FEED_TOKEN", `{"action":"update","job_id":"new","prompt":"Push."}`: "git push *",
	} {
		if result := s.call(User{Prompter: asker}, args); result.Status != tool.StatusRefused || !strings.Contains(asker.asked, reason) {
			t.Errorf("%s gave %+v after asking %q", args, result, asker.asked)
		}
	}
	if result := s.call(User{Guest: true}, `{"action":"list"}`); result.Status == tool.StatusOK {
		t.Errorf("a guest got %+v", result)
	}
	if result := s.call(User{Yes: true}, `{"action":"run","job_id":"plain"}`); !strings.Contains(result.Text, "run 1: done") {
		t.Errorf("a run gave %+v", result)
	}

	must(s.AddDirective("Never use Docker.", []string{"docker *"}))
	s.call(User{Yes: true}, `{"action":"create","name":"sly","schedule":"in 2h","script":"look.sh","no_agent":true}`)
	if run := must(s.RunJob(t.Context(), "sly")); !strings.Contains(run.Reason, "Never use Docker") {
		t.Errorf("its script got past a directive: %+v", run)
	}
}

func TestTheDailyLimitCountsSubagentsAndNotLearning(t *testing.T) {
	a := must(Open(ScratchHome(t.TempDir())))
	defer a.Close()
	spend := func(purpose journal.Purpose, parent string, tokens int) string {
		conversation, reply := journal.NewConversation(purpose, parent, ""), &journal.Reply{}
		reply.Usage.Input = tokens
		must(a.Store.Append(conversation, reply))
		return conversation.ID
	}
	job := spend(journal.PurposeJob, "", 1)
	spend("judge", spend(journal.PurposeSubagent, spend(journal.PurposeTask, "", 10), 100), 1000)
	spend(journal.PurposeReflection, job, 10_000)
	spend(journal.PurposeSubagent, spend(journal.PurposeChat, "", 10_000), 10_000)
	if room := must(a.unattendedRoom()); room.Tokens != a.Config.Cron.DailyTokens-1111 {
		t.Errorf("there is room for %+v", room)
	}
}
