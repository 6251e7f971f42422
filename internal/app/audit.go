package app

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/guard/auditor"
	"github.com/assay-agent/assay/internal/guard/opinion"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/history"
	"github.com/assay-agent/assay/internal/tool/skills"
)

// AuditBrief is what the auditor is asked.
type AuditBrief = auditor.Brief

const selfAudit = "The auditor is the main model, and so shares its blind spots. Set roles.auditor.name to another."

// AuditWarning is a warning if the auditor is no outsider, or "".
func (a *App) AuditWarning() string {
	if role := a.Config.Roles.Auditor; role.IsSet() && a.Config.Role(role).Name == a.Config.Model.Name {
		return selfAudit
	}
	return ""
}

// auditor recalls what the audited conversation may, and no more.
func (a *App) auditor(model llm.Model, conversation string, asker journal.Owner) auditor.Auditor {
	readOnly := slices.DeleteFunc(a.skillTools(skills.Options{Conversation: conversation}), func(t *tool.Tool) bool { return t.Name != "skill_view" })
	return auditor.Auditor{Source: opinion.Source{Store: a.Store, Model: model}, Tools: append(readOnly, history.Tool(a.Store, a.Hybrid, &journal.Conversation{Owner: asker}))}
}

// Consult asks the auditor by hand. about, if not empty, names the conversation to quote as evidence.
func (a *App) Consult(ctx context.Context, brief AuditBrief, about string) (*journal.Consultation, error) {
	if !a.Config.Roles.Auditor.IsSet() {
		return nil, Usagef("Choose one with `assay config set roles.auditor.name MODEL`.", "no auditor is set up")
	}
	model, err := a.model("roles.auditor", a.Config.Roles.Auditor)
	if err != nil {
		return nil, err
	}
	var asker journal.Owner
	if about != "" {
		conversation, err := a.Find(about)
		if err != nil {
			return nil, err
		}
		asker = conversation.Owner
		if brief.Journal, err = a.Record(conversation); err != nil {
			return nil, err
		}
	}
	if err := a.Home.secrets.Refresh(); err != nil {
		return nil, err
	}
	rules, err := a.renderDirectives()
	if err != nil {
		return nil, err
	}
	brief.Trigger, brief.Constraints = "the user asked", strings.TrimSpace(rules+"\n"+brief.Constraints)
	consultation := a.auditor(model, "", asker).Consult(ctx, brief)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return consultation, a.Store.AppendToHome(consultation)
}

// ConsultLog is every consultation, with what they caught and cost.
type ConsultLog struct {
	Consultations []LoggedConsultation `json:"consultations"`
	Catches       int                  `json:"catches"` // verdicts other than agree
	Failures      int                  `json:"failures"`
	Usage         llm.Usage            `json:"usage"`
}

// LoggedConsultation is a consultation with its place in the journal.
type LoggedConsultation struct {
	Time         time.Time `json:"time"`
	Conversation string    `json:"conversation"`
	journal.Consultation
}

// ConsultLog reads the consultations, oldest first.
func (a *App) ConsultLog() (ConsultLog, error) {
	entries, err := a.Store.About(journal.TopicConsultations)
	log := ConsultLog{Consultations: []LoggedConsultation{}}
	for _, entry := range entries {
		consultation, ok := entry.Body.(*journal.Consultation)
		if !ok {
			continue
		}
		log.Consultations = append(log.Consultations, LoggedConsultation{entry.Time, entry.Conversation, *consultation})
		log.Usage.Add(consultation.Usage)
		if consultation.IsCatch() {
			log.Catches++
		} else if consultation.Verdict == journal.VerdictFailed {
			log.Failures++
		}
	}
	return log, err
}
