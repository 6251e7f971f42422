package journal

import (
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/llm"
)

// TopicConsultations holds every Consultation.
const TopicConsultations Topic = "consultations"

// Consultation is one opinion of the auditor, or the failure to get one.
type Consultation struct {
	Checkpoint string    `json:"checkpoint"` // plan or reason
	Trigger    string    `json:"trigger"`
	Verdict    string    `json:"verdict"` // agree, narrow, disagree, insufficient, or failed
	Reasons    []string  `json:"reasons"`
	Record     string    `json:"record,omitempty"` // the auditor's own conversation
	Usage      llm.Usage `json:"usage"`
}

// The verdicts that are not objections.
const (
	VerdictAgree  = "agree"
	VerdictFailed = "failed"
)

// Kind implements Body.
func (*Consultation) Kind() string { return "consultation" }

func (*Consultation) topic() Topic { return TopicConsultations }

// IsCatch reports whether the auditor objected.
func (c *Consultation) IsCatch() bool { return c.Verdict != VerdictAgree && c.Verdict != VerdictFailed }

// Describe gives the verdict with its reasons.
func (c *Consultation) Describe() string {
	if c.Verdict == VerdictFailed {
		return fmt.Sprintf("The auditor's %s consultation failed, so there is no second opinion: %s", c.Checkpoint, strings.Join(c.Reasons, " "))
	}
	return strings.Join(append([]string{fmt.Sprintf("The auditor's verdict at the %s checkpoint: %s.", c.Checkpoint, c.Verdict)}, c.Reasons...), "\n- ")
}
