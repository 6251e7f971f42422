package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/work/cron"
)

// jobArgs has Hermes's names.
type jobArgs struct {
	Action      string    `json:"action" enum:"create,list,update,pause,resume,run,remove"`
	ID          string    `json:"job_id,omitempty" jsonschema:"its id or name; with list, shows all of that job"`
	Schedule    string    `json:"schedule,omitempty" jsonschema:"every 30m, every monday 9am, 0 9 * * 1-5; for one run: in 2h, tomorrow at noon, 2027-01-15 09:00"`
	Zone        string    `json:"timezone,omitempty" jsonschema:"such as Europe/Berlin"`
	Prompt      string    `json:"prompt,omitempty" jsonschema:"the whole task: a run knows nothing of this conversation and cannot ask"`
	Name        string    `json:"name,omitempty"`
	Repeat      *int      `json:"repeat,omitempty" jsonschema:"stop after this many runs"`
	Deliver     string    `json:"deliver,omitempty" jsonschema:"leave out for this chat; else local, all or PLATFORM[:CHAT[:THREAD]]"`
	Skills      *[]string `json:"skills,omitempty"`
	Script      *string   `json:"script,omitempty" jsonschema:"a file that runs first; its output goes to the model, and with none the model is not woken"`
	NoAgent     *bool     `json:"no_agent,omitempty" jsonschema:"deliver the script's output with no model"`
	Monitor     *string   `json:"monitor,omitempty" jsonschema:"a script or URL; the model is woken only when what it shows changes"`
	ContextFrom *[]string `json:"context_from,omitempty" jsonschema:"jobs whose last output it is given; self is its own"`
	Toolsets    *[]string `json:"enabled_toolsets,omitempty"`
	Workdir     *string   `json:"workdir,omitempty"`

	Model         jobModel `json:"model,omitzero" hidden:"true"`
	Provider      string   `json:"provider,omitempty" hidden:"true"`
	Skill         string   `json:"skill,omitempty" hidden:"true"`
	MonitorScript string   `json:"monitor_script,omitempty" hidden:"true"`
	MonitorURL    string   `json:"monitor_url,omitempty" hidden:"true"`
	Alerts        string   `json:"failure_deliver,omitempty" hidden:"true"`
	Check         string   `json:"check,omitempty" hidden:"true"`    // only to be refused,
	BaseURL       string   `json:"base_url,omitempty" hidden:"true"` // and not dropped in silence
}

// jobModel is a name, or an object with a model and a provider.
type jobModel struct {
	Model    string `json:"model"`
	Provider string `json:"provider"`
}

func (m *jobModel) UnmarshalJSON(data []byte) error {
	type object jobModel
	if json.Unmarshal(data, &m.Model) == nil {
		return nil
	}
	return json.Unmarshal(data, (*object)(m))
}

// edit takes an empty word for one that was left out, as models fill in every argument.
func (args jobArgs) edit(place string) JobEdit {
	given := func(s string) *string { return map[bool]*string{true: &s}[s != ""] }
	if args.Skills == nil && args.Skill != "" {
		args.Skills = &[]string{args.Skill}
	}
	return JobEdit{
		Name: given(args.Name), Schedule: given(args.Schedule), Zone: given(args.Zone), Prompt: given(args.Prompt), Repeat: args.Repeat,
		Script: args.Script, NoAgent: args.NoAgent, Monitor: cmp.Or(given(args.MonitorScript), given(args.MonitorURL), args.Monitor), Workdir: args.Workdir,
		Skills: args.Skills, ContextFrom: args.ContextFrom, Toolsets: args.Toolsets,
		Model: given(args.Model.Model), Provider: given(cmp.Or(args.Model.Provider, args.Provider)),
		Deliver: given(args.Deliver), FailureDeliver: given(args.Alerts), Place: place,
	}
}

// jobTools are the tools with which the agent reaches the schedule. Only the owner's
// live conversations have them, so no job, task or subagent can leave work behind it.
func (s *Session) jobTools() []*tool.Tool {
	if s.user.Guest || s.user.Job != "" || s.conversation.Purpose != journal.PurposeChat {
		return nil
	}
	t := &jobTool{Session: s}
	return []*tool.Tool{tool.New(tool.Def[jobArgs]{
		Name: "cronjob", Aliases: []string{"cronjob_manage"},
		Description: "Schedule a task for later or to repeat, and manage such jobs. Each run is a new conversation, and its answer is delivered.",
		Keywords:    "cron schedule remind reminder timer recurring daily weekly watch monitor",
		Effects:     t.effects,
		Run:         t.run,
	})}
}

type jobTool struct {
	*Session
	asked string // what the call that is about to run needed approval for
}

func (t *jobTool) effects(args jobArgs) tool.Effects {
	var job Job
	var err error
	if t.asked = ""; args.Action == "list" {
		return tool.Effects{}
	} else if args.Action != "create" {
		job, err = t.app.Job(args.ID)
	}
	if err == nil { // otherwise run says what is wrong
		t.asked, _ = t.change(context.Background(), &job, args)
	}
	return tool.Effects{Confirm: t.asked}
}

// change makes a call's change to a job, and returns why that needs approval, if it does. It stores nothing.
func (t *jobTool) change(ctx context.Context, job *Job, args jobArgs) (needsApproval string, err error) {
	before, edit := job.Job, args.edit(t.user.Place)
	switch args.Action {
	case "create":
		job.Author, job.Workdir, job.Toolsets = journal.JobByAgent, t.conversation.Folder, t.app.toolsets
		edit.Deliver = cmp.Or(edit.Deliver, new(cron.Origin))
		if args.Workdir != nil && *args.Workdir == "" {
			edit.Workdir = nil
		}
		if args.Toolsets != nil && len(*args.Toolsets) == 0 {
			edit.Toolsets = nil
		}
		fallthrough
	case "update":
		if args.Check != "" || args.BaseURL != "" {
			return "", errors.New("only the user can give a job a check or a base_url, with `assay cron edit`; leave it out")
		} else if edit == (JobEdit{Place: edit.Place}) {
			return "", errors.New("nothing was given to change")
		}
		err = t.app.editJob(ctx, job, t.conversation.Folder, edit)
	case "pause":
		job.Pause()
	case "resume":
		job.Resume(t.app.Store.Now())
	}
	if err != nil {
		return "", err
	}
	if job.Author == journal.JobByImport {
		job.Author = journal.JobByUser // they approve the change, and a later import must not undo it
	}
	return t.weigh(args.Action, before, job.Job)
}

func (t *jobTool) run(ctx context.Context, args jobArgs) tool.Result {
	if args.Action == "list" {
		return t.list(args.ID)
	}
	change := func(job *Job) error {
		needed, err := t.change(ctx, job, args)
		if err == nil && needed != "" && needed != t.asked {
			err = errors.New("the job or its files changed while the call was being checked; try again")
		}
		return err
	}
	var job Job
	var err error
	switch args.Action {
	case "create":
		job, err = t.app.Jobs().Change("", change)
	case "run", "remove":
		if job, err = t.app.Job(args.ID); err == nil {
			err = change(&job)
		}
		if err == nil && args.Action == "run" {
			return t.runNow(ctx, job)
		} else if err == nil {
			job, err = t.app.RemoveJob(job.ID)
		}
	default:
		job, err = t.app.changeJob(args.ID, change)
	}
	if err != nil {
		return jobFailure(err)
	}
	return t.done(ctx, args.Action, job)
}

func jobFailure(err error) tool.Result {
	if problem, ok := errors.AsType[*Problem](err); ok && problem.Usage {
		return tool.Failf(tool.ClassLasting, "Not done: %s.", strings.TrimSuffix(problem.Cause, ".")) // its advice is for the command line
	} else if errors.Is(err, errUsersAlone) {
		return tool.Refusef("Not done: %v.", err)
	}
	return tool.Failf(tool.ClassLasting, "Not done: %v", err)
}

// done tells the user too, whatever the model goes on to say.
func (t *jobTool) done(ctx context.Context, action string, job Job) tool.Result {
	said := map[string]string{"create": "Scheduled", "update": "Changed", "pause": "Paused", "resume": "Resumed", "remove": "Removed"}[action] + " the job " + summarizeJob(job)
	if job.Enabled && !job.Removed {
		if !t.app.JobsAreTended() {
			said += "\n" + JobsDoNotRun
		}
		if lacks, err := t.app.JobLacks(ctx, job); err == nil && GrantFlags(lacks) != "" {
			said += "\nNobody can be asked during a run, and it seems to need more than it has. The user can allow that with: assay grants add --job " + job.ID + GrantFlags(lacks)
		}
	}
	result := tool.OK("Done.")
	result.Notes = []tool.Note{{Kind: "job", TellUser: true, Text: said}}
	return result
}

func summarizeJob(job Job) string {
	said := fmt.Sprintf("%s (%s): %s, %s", job.Name, job.ID, job.Schedule, job.Zone)
	switch {
	case job.Removed:
		return said + "."
	case job.Hold != "":
		said += "; paused"
	case job.Next.IsZero():
		said += "; no run is left"
	default:
		said += "; next " + job.Next.Format(time.RFC3339)
	}
	if job.Last != nil {
		said += "; last run " + string(job.Last.Status)
	}
	if targets := strings.Join(job.Deliver, ", "); targets != "" && targets != cron.Local {
		return said + "; delivers to " + targets + "."
	}
	return said + "; its output goes to no chat, and `assay cron runs` shows it."
}

func (t *jobTool) list(ref string) tool.Result {
	jobs, err := t.app.CurrentJobs(ref)
	switch {
	case err != nil:
		return jobFailure(err)
	case len(jobs) == 0:
		return tool.OK("There are no jobs.")
	case ref != "":
		whole, _ := json.Marshal(jobs[0]) // a job always encodes
		return tool.OK(string(whole))
	}
	var lines []string
	for _, job := range jobs {
		lines = append(lines, summarizeJob(job)+" "+text.Line(cmp.Or(job.Prompt, job.Script), 100))
	}
	return tool.OK(strings.Join(lines, "\n"))
}

func (t *jobTool) runNow(ctx context.Context, job Job) tool.Result {
	run, err := t.app.RunJob(ctx, job.ID)
	if err != nil {
		return jobFailure(err)
	}
	runs, said := []RunReport{run}, run.Notices
	if err := errors.Join(t.app.SendDeliveries(ctx, func(news string) { said = append(said, news) }), t.app.Detail(runs)); err != nil {
		said = append(said, "Its output may not have been delivered: "+err.Error())
	}
	for _, delivery := range runs[0].Deliveries {
		said = append(said, strings.TrimSpace("To "+delivery.Target+": "+delivery.State+". "+delivery.Error))
	}
	whole := strings.Join(append([]string{DescribeRun(run.Name, run.JobRun), runs[0].Output}, said...), "\n")
	if run.Status.Failed() {
		return tool.Failf(tool.ClassUnknown, "%s", whole)
	}
	return tool.OK(whole)
}
