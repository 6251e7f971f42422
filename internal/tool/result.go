package tool

import (
	"encoding/json"
	"fmt"
)

// Status is how a call ended. Every call ends in exactly one.
type Status string

// The ways that a call ends.
const (
	StatusOK          Status = "ok"
	StatusFailed      Status = "failed"      // it ran, or tried to, and did not succeed
	StatusRefused     Status = "refused"     // a guard or the user said no, and it did not run
	StatusCancelled   Status = "cancelled"   // the user or a limit stopped the turn
	StatusInterrupted Status = "interrupted" // Assay died before the result was known
)

// Class is the cause of a failure, which decides what may be learned from it.
type Class string

// The classes of failure.
const (
	ClassTransient   Class = "transient"   // may pass by itself: a time-out, a reset, a held lock
	ClassEnvironment Class = "environment" // this machine lacks a program, a permission or a secret
	ClassLasting     Class = "lasting"     // will fail the same way again
	ClassUnknown     Class = "unknown"

	ClassLimit Class = "limit" // only in a Diagnostic: the turn ran out of steps, time or money
)

// Result is what a call produced. Facts are fields, so that nothing has to
// parse Text. Its JSON form is stored in the journal.
type Result struct {
	Status Status `json:"status"`
	Text   string `json:"text"` // what the model reads

	Class     Class    `json:"class,omitempty"`     // set by the tool when it knows the cause
	ExitCode  *int     `json:"exit_code,omitempty"` // of a command that ran to its end
	TimedOut  bool     `json:"timed_out,omitempty"`
	Denied    bool     `json:"denied,omitempty"`    // the sandbox stopped it
	Truncated bool     `json:"truncated,omitempty"` // Text says what was cut and how to get it
	Paths     []string `json:"paths,omitempty"`     // absolute paths that it wrote or removed
	Diff      string   `json:"diff,omitempty"`      // for people; the model is not sent it

	// Untrusted names where Text came from, if strangers wrote it: a page's
	// address, or a server. Set it with From. Assay's own words about such text belong in Notes.
	Untrusted []string `json:"untrusted,omitempty"`

	Subagents []Subagent `json:"subagents,omitempty"` // that did the call's work, so that Text is only their word

	Skill *SkillUse       `json:"skill,omitempty"`
	State json.RawMessage `json:"state,omitempty"` // what the tool needs back after a restart

	Notes       []Note      `json:"notes,omitempty"`
	Fingerprint string      `json:"fingerprint,omitempty"` // the same for equivalent failures
	Halt        *Diagnostic `json:"halt,omitempty"`        // the turn must end here
}

// Subagent says where a subagent's own record is.
type Subagent struct {
	Name         string `json:"name"`
	Conversation string `json:"conversation"`
	Folder       string `json:"folder"`
	Apart        bool   `json:"apart,omitempty"` // it had a work tree of its own
}

// Note is a remark of Assay's own on a result. The model reads it after Text.
type Note struct {
	Kind     string `json:"kind"`
	Text     string `json:"text"`
	TellUser bool   `json:"tell_user,omitempty"`
}

// Diagnostic explains why a turn was halted.
type Diagnostic struct {
	Reason   string `json:"reason"`
	Class    Class  `json:"class"`
	Attempts int    `json:"attempts"`
	Advice   string `json:"advice"`          // what the user can do
	Known    string `json:"known,omitempty"` // what was tried, and what it gave
}

// ForModel is the text that answers the call.
func (r Result) ForModel() string {
	text := r.Text
	if len(r.Untrusted) > 0 {
		text = fence(text, r.Untrusted)
	}
	for _, note := range r.Notes {
		text += "\n\n[assay] " + note.Text
	}
	return text
}

// SkillUse records what a call did with a skill.
type SkillUse struct {
	Action  SkillAction `json:"action"`
	Name    string      `json:"name"`
	ID      string      `json:"id"` // its folder within the library
	Tier    string      `json:"tier,omitempty"`
	Path    string      `json:"path"`              // of its SKILL.md
	Version string      `json:"version,omitempty"` // the hash of its files after the call
	Secrets []string    `json:"secrets,omitempty"` // the variables that it declares

	Warnings []string `json:"warnings,omitempty"` // for the user
}

// SkillAction is something done with a skill.
type SkillAction string

// What a call can do with a skill.
const (
	SkillLoaded   SkillAction = "loaded"
	SkillCreated  SkillAction = "created"
	SkillUpdated  SkillAction = "updated"
	SkillArchived SkillAction = "archived"
	SkillProposed SkillAction = "proposed"
)

// OK returns a successful result.
func OK(text string) Result { return Result{Status: StatusOK, Text: text} }

// Failf returns a failure whose text should name the cause and the next step.
func Failf(class Class, format string, args ...any) Result {
	return Result{Status: StatusFailed, Class: class, Text: fmt.Sprintf(format, args...)}
}

// Refusef returns the result of a call that was not allowed to run.
func Refusef(format string, args ...any) Result {
	return Result{Status: StatusRefused, Text: fmt.Sprintf(format, args...)}
}
