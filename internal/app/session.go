package app

import (
	"context"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/agent/prompt"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/guard/policy"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/clarify"
	"github.com/assay-agent/assay/internal/tool/files"
	"github.com/assay-agent/assay/internal/tool/history"
	"github.com/assay-agent/assay/internal/tool/shell"
	"github.com/assay-agent/assay/internal/tool/todo"
)

// Session is a conversation with the agent that works in it.
type Session struct {
	app          *App
	conversation *agent.Conversation
	agent        *agent.Agent
	helper       *sandbox.Helper
}

// User is how a surface reaches the person. A nil field means that there is nobody to ask.
type User struct {
	Approver tool.Approver
	Asker    clarify.Asker
}

// Input is one message from the user.
type Input struct {
	Text   string
	Images []llm.Image
}

// Report is the outcome of a turn, as `assay run --json` prints it.
type Report struct {
	Conversation string           `json:"conversation"`
	Status       journal.Status   `json:"status"`
	Answer       string           `json:"answer"`
	Steps        int              `json:"steps"`
	Usage        llm.Usage        `json:"usage"`
	Skills       []string         `json:"skills"` // those that were loaded
	Unverified   []string         `json:"unverified"`
	Diagnostic   *tool.Diagnostic `json:"diagnostic"`
	Error        string           `json:"error,omitempty"`
}

// FailureReport is the report of a turn that could not start.
func FailureReport(err error) Report {
	return Report{Status: journal.StatusError, Error: err.Error(), Skills: []string{}, Unverified: []string{}}
}

// Start readies the agent for a conversation, old or new. Close the session after use.
func (a *App) Start(record *journal.Conversation, user User) (*Session, error) {
	model, err := a.model("model", config.Model{})
	if err != nil {
		return nil, err
	}
	session := a.assemble(record, user, model)
	if a.Config.Roles.Summary.IsSet() {
		if session.agent.Summarizer, err = a.model("roles.summary", a.Config.Roles.Summary); err != nil {
			return nil, err
		}
	}
	return session, nil
}

func (a *App) assemble(record *journal.Conversation, user User, model llm.Model) *Session {
	helper := sandbox.New(sandbox.Options{Dir: record.Folder, Env: a.commandEnv(), Hidden: []string{a.Home.journal(), a.Home.skillIndex()}})
	plan := &todo.List{}
	s := &Session{app: a, helper: helper, conversation: agent.Open(a.Store, record, plan)}
	s.agent = &agent.Agent{
		Model: model,
		Door: &tool.Door{
			Tools: toolSet(slices.Concat(
				shell.Tools(helper, time.Duration(a.Config.Terminal.Timeout)*time.Second),
				files.Tools(helper),
				a.skillTools(record.ID),
				[]*tool.Tool{plan.Tool(), clarify.Tool(user.Asker), history.Tool(a.Store, record.ID)},
			)),
			Guards:   []tool.Guard{policy.Approvals{Workspace: record.Folder, Home: string(a.Home)}},
			Approver: user.Approver,
		},
		Limits: agent.Limits{
			Steps: a.Config.Agent.MaxSteps,
			Time:  time.Duration(a.Config.Agent.MaxMinutes * float64(time.Minute)),
			USD:   a.Config.Agent.MaxUSD,
		},
		System: func(ctx context.Context) (string, error) {
			turn := agent.TurnOf(ctx)
			return prompt.Join(s.promptParts(func() int { return turn.Window(ctx) }, turn.NotifyOnce)), nil
		},
		Briefers: []agent.Briefer{&situation{helper: helper}, skillOffers{a.Library}},
	}
	if a.Config.Memory.SkillGeneration {
		s.agent.WorthReflecting = learn.WorthReflecting
	}
	return s
}

// toolSet keeps in every request only the tools that most turns need.
func toolSet(all []*tool.Tool) *tool.Set {
	var resident, deferred []*tool.Tool
	for _, t := range all {
		switch t.Name {
		case "terminal", "read_file", "write_file", "patch", "search_files", "skill_view":
			resident = append(resident, t)
		default:
			deferred = append(deferred, t)
		}
	}
	return tool.NewSet(resident, deferred)
}

func (s *Session) promptParts(window func() int, warn func(string)) []prompt.Part {
	return prompt.Sources{Soul: s.app.Home.soul(), Folder: s.conversation.Folder, Window: window, Warn: warn}.Parts()
}

// ID is the conversation's id.
func (s *Session) ID() string { return s.conversation.ID }

// Title is the start of the conversation's first request.
func (s *Session) Title() string { return s.conversation.Title }

// IsNew reports whether the conversation has had no turn.
func (s *Session) IsNew() bool { return s.conversation.Turns+s.conversation.TurnCount() == 0 }

// Model describes the model that answers.
func (s *Session) Model(ctx context.Context) llm.Info { return s.agent.Model.Info(ctx) }

// Send takes one turn.
func (s *Session) Send(ctx context.Context, input Input, emit func(agent.Event)) Report {
	turn := s.agent.Run(ctx, s.conversation, journal.Request{Text: input.Text, Images: input.Images}, emit)
	report := Report{
		Conversation: s.ID(), Status: turn.End.Status, Answer: turn.Answer, Steps: turn.End.Steps, Usage: turn.End.Usage,
		Skills: []string{}, Unverified: append([]string{}, turn.End.Unverified...), Diagnostic: turn.End.Diagnostic, Error: turn.End.Error,
	}
	for _, step := range turn.Steps() {
		if use := step.Result.Skill; use != nil && use.Action == tool.SkillLoaded && !slices.Contains(report.Skills, use.Name) {
			report.Skills = append(report.Skills, use.Name)
		}
	}
	return report
}

// Close ends the session, and returns the background commands that this stopped.
func (s *Session) Close() (stopped []string) { return s.helper.Close() }
