package app

import (
	"errors"
	"slices"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/tool"
)

// Report is the outcome of a turn, as `assay run --json` prints it.
type Report struct {
	Conversation string              `json:"conversation"`
	Status       journal.Status      `json:"status"`
	Answer       string              `json:"answer"`
	Steps        int                 `json:"steps"`
	Usage        llm.Usage           `json:"usage"`
	Skills       []string            `json:"skills"` // those that were loaded
	Unverified   []string            `json:"unverified"`
	Diagnostic   *tool.Diagnostic    `json:"diagnostic"`
	Goal         *journal.GoalReview `json:"goal,omitempty"`
	Notices      []string            `json:"notices,omitempty"`    // what the user was told beside the answer
	ToApprove    []string            `json:"to_approve,omitempty"` // skills that the user is asked about, this once
	Error        string              `json:"error,omitempty"`
	Mistake      bool                `json:"-"` // Error is the user's, and the turn did not begin
}

// FailureReport is the report of a turn that could not start.
func FailureReport(err error) Report {
	return Report{Status: journal.StatusError, Error: err.Error(), Mistake: errors.Is(err, skill.ErrAmbiguous), Skills: []string{}, Unverified: []string{}}
}

func (s *Session) report(turn *agent.Turn) Report {
	report := Report{
		Conversation: s.ID(), Status: turn.End.Status, Answer: turn.Answer, Steps: turn.End.Steps, Usage: turn.End.Usage,
		Skills: []string{}, Unverified: append([]string{}, turn.End.Unverified...),
		Diagnostic: turn.End.Diagnostic, Goal: s.goal.Outcome(), Error: turn.End.Error, Mistake: refusedCheck(turn.Err),
	}
	for _, use := range turn.Request.Skills {
		report.Skills = append(report.Skills, use.Name)
	}
	report.ToApprove = s.witness.ToApprove
	for _, step := range turn.Steps() {
		if use := step.Result.Skill; use != nil && use.Action == tool.SkillLoaded && !slices.Contains(report.Skills, use.Name) {
			report.Skills = append(report.Skills, use.Name)
		}
	}
	if report.Goal != nil && report.Goal.Basis == journal.BasisUnjudged {
		report.Unverified = append(report.Unverified, "that the goal is met: it could not be judged")
	}
	mask := s.app.Home.secrets.Text
	report.Answer, report.Error = mask(report.Answer), mask(report.Error)
	for i, claim := range report.Unverified {
		report.Unverified[i] = mask(claim)
	}
	if d := report.Diagnostic; d != nil {
		d.Reason, d.Known = mask(d.Reason), mask(d.Known)
	}
	return report
}
