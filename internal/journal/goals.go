package journal

import (
	"fmt"
	"strings"
)

// Goal sets what a conversation works towards. An empty one clears it.
type Goal struct {
	Text   string   `json:"text,omitempty"`
	Checks []string `json:"checks,omitempty"`

	// Given are the checks that the user has just named. Each starts afresh, with
	// its own files as they now are. The others keep their run before the work.
	Given []string `json:"given,omitempty"`
}

// IsSet reports whether there is anything to work towards.
func (g Goal) IsSet() bool { return g.Text != "" || len(g.Checks) > 0 }

// CheckVerdict is what a run of a check shows.
type CheckVerdict string

// The verdicts. Only CheckPass is evidence that the work did something.
const (
	CheckPass     CheckVerdict = "pass"      // red before the work, green now
	CheckFail     CheckVerdict = "fail"      // red now
	CheckWasGreen CheckVerdict = "was_green" // green all along
	CheckAltered  CheckVerdict = "altered"   // green, but its own files have changed
	CheckUnproven CheckVerdict = "unproven"  // in a scratch copy, it showed nothing either way
)

// Check is one run of a check by Assay itself.
type Check struct {
	Command  string       `json:"command"`
	Green    bool         `json:"green"`
	ExitCode int          `json:"exit_code"` // -1 after a time-out
	Output   string       `json:"output,omitempty"`
	Verdict  CheckVerdict `json:"verdict,omitempty"` // empty for the run before the work
	Changed  []string     `json:"changed,omitempty"` // own files that differ from that run
	Why      string       `json:"why,omitempty"`     // it is unproven

	Extended []string  `json:"extended,omitempty"` // test files that only gained tests
	Baseline *Baseline `json:"baseline,omitempty"` // only the run before the work has one
}

// Baseline is a check's own files as they were before the work.
type Baseline struct {
	Files    []OwnFile `json:"files,omitempty"`
	AllTests bool      `json:"all_tests,omitempty"` // Files has every test of the workspace, so any other is new
}

// OwnFile is one of the files that make up a check.
type OwnFile struct {
	Path   string   `json:"path"`
	Digest string   `json:"digest,omitempty"` // empty if it is missing
	Lines  []uint32 `json:"lines,omitempty"`  // hashes, if tests may be added to it
}

// GoalReview is where a goal stood when the model wanted to stop.
type GoalReview struct {
	Text   string  `json:"text"`
	Met    bool    `json:"met"`
	Basis  Basis   `json:"basis"`
	Reason string  `json:"reason,omitempty"` // the judge's
	Checks []Check `json:"checks,omitempty"`
}

// Basis is what a GoalReview rests on.
type Basis string

// The bases.
const (
	BasisChecked  Basis = "checked"
	BasisJudged   Basis = "judged, not checked"
	BasisUnjudged Basis = "neither checked nor judged" // the judge failed
)

// Kind implements Body.
func (*Goal) Kind() string { return "goal" }

// Kind implements Body.
func (*Check) Kind() string { return "check" }

// Kind implements Body.
func (*GoalReview) Kind() string { return "goal_review" }

// Describe states the goal and its checks, word for word.
func (g *Goal) Describe() string {
	if !g.IsSet() {
		return "There is no goal."
	}
	var lines []string
	if g.Text != "" {
		lines = append(lines, "Goal: "+g.Text)
	}
	for _, check := range g.Checks {
		lines = append(lines, "Check that must exit 0: "+check)
	}
	return strings.Join(lines, "\n")
}

// Describe says what the run showed, without its output.
func (c *Check) Describe() string {
	if c.Verdict == CheckUnproven {
		return fmt.Sprintf("The check `%s` proves nothing: %s.", c.Command, c.Why)
	}
	state := "green"
	switch {
	case c.ExitCode < 0:
		state = "red (it timed out)"
	case !c.Green:
		state = fmt.Sprintf("red (exit %d)", c.ExitCode)
	}
	switch c.Verdict {
	case "":
		state += " before the work"
	case CheckPass:
		state += ", and was red before: a pass"
	case CheckWasGreen:
		state += ", as it was before the work, so it proves nothing about the work"
	case CheckAltered:
		state += ", but that is not a pass"
	}
	switch changed := strings.Join(c.Changed, ", "); {
	case changed != "" && c.Verdict == "":
		state += ". Its own files had been changed, and giving it again accepts them as they are: " + changed
	case changed != "":
		state += ". Its own files were changed: " + changed
	}
	if len(c.Extended) > 0 {
		state += ". Tests were added to " + strings.Join(c.Extended, ", ")
	}
	return fmt.Sprintf("The check `%s` is %s.", c.Command, state)
}

// Describe says whether the goal is met, and how that is known.
func (r *GoalReview) Describe() string {
	switch {
	case r.Basis == BasisUnjudged:
		return "The goal could not be judged: " + r.Reason
	case r.Met:
		return strings.TrimSpace(fmt.Sprintf("The goal is met (%s). %s", r.Basis, r.Reason))
	}
	return strings.TrimSpace(fmt.Sprintf("The goal is not met (%s). %s", r.Basis, r.Reason))
}
