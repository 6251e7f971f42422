// Package checkup examines an Assay home, a Hermes home or a folder of skills,
// and says what is wrong with it. It writes nothing, runs nothing and reaches
// no network, and no key's value is in what it returns.
package checkup

import (
	"fmt"
	"slices"
	"time"
)

// Level is how much a finding matters.
type Level string

// The levels.
const (
	High   Level = "high"   // it is doing harm now
	Medium Level = "medium" // it is likely to
	Low    Level = "low"    // it is clutter
)

// Levels are in order, the worst first.
var Levels = []Level{High, Medium, Low}

func (l Level) rank() int { return slices.Index(Levels, l) }

// Kind is what a target is.
type Kind string

// The kinds.
const (
	Assay  Kind = "assay"
	Hermes Kind = "hermes"
	Folder Kind = "skills"
)

// Target is a folder to examine.
type Target struct {
	Kind    Kind   `json:"kind"`
	Dir     string `json:"dir"`
	Profile string `json:"profile,omitempty"`
}

// Title names the target for a person.
func (t Target) Title() string {
	title := map[Kind]string{Assay: "Assay", Hermes: "Hermes"}[t.Kind]
	switch {
	case t.Kind == Folder:
		return "Folder of skills"
	case t.Profile != "":
		return title + " profile " + t.Profile
	}
	return title + " home"
}

// Report is a whole check-up.
type Report struct {
	Time    time.Time `json:"time"`
	Counts  Counts    `json:"counts"`
	Targets []Result  `json:"targets"` // the worst first
}

// Counts is the number of findings at each level.
type Counts struct {
	High   int `json:"high"`
	Medium int `json:"medium"`
	Low    int `json:"low"`
}

func (c Counts) inOrder() []int { return []int{c.High, c.Medium, c.Low} }

// At returns the number of findings at one level.
func (c Counts) At(level Level) int { return c.inOrder()[level.rank()] }

// Reach reports whether any finding is at a level or worse.
func (c Counts) Reach(level Level) bool { return slices.Max(c.inOrder()[:level.rank()+1]) > 0 }

func (c *Counts) add(findings []Finding) {
	for _, f := range findings {
		*[]*int{&c.High, &c.Medium, &c.Low}[f.Level.rank()]++
	}
}

// NewReport puts results in order.
func NewReport(results []Result, now time.Time) Report {
	report := Report{Time: now.Truncate(time.Second), Targets: results}
	for _, result := range results {
		report.Counts.add(result.Findings)
	}
	slices.SortStableFunc(results, func(a, b Result) int { return slices.Compare(b.Counts.inOrder(), a.Counts.inOrder()) })
	return report
}

// Result is the check-up of one target.
type Result struct {
	Target
	Counts   Counts    `json:"counts"`
	Findings []Finding `json:"findings"` // the worst first

	History   History    `json:"history"`
	Skills    []SkillUse `json:"skills"`    // the most loaded first
	Histogram []Bar      `json:"histogram"` // empty without a history
	Prefixes  []Prefix   `json:"prefixes"`  // the target's own, then Assay's
	Notes     []string   `json:"notes"`     // what was not checked, and why
}

// Finding is one kind of trouble, with each place that has it.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Title   string `json:"title"`
	Remedy  string `json:"remedy"`
	Command string `json:"command,omitempty"` // for all the items at once
	Items   []Item `json:"items"`

	Brief bool `json:"-"` // the items' subjects say enough
}

// Item is one place with a finding's trouble.
type Item struct {
	Subject string `json:"subject"`
	Detail  string `json:"detail,omitempty"`
	Quote   string `json:"quote,omitempty"` // from the target, with keys masked
	Path    string `json:"path,omitempty"`
	Line    int    `json:"line,omitempty"`
	Command string `json:"command,omitempty"`
}

// History says how much there was to judge by.
type History struct {
	Conversations int       `json:"conversations"`
	Messages      int       `json:"messages"`
	First         time.Time `json:"first,omitzero"`
	Last          time.Time `json:"last,omitzero"`
	DaysOfUse     int       `json:"days_of_use"`
}

// SkillUse is one skill's record of use.
type SkillUse struct {
	Name     string    `json:"name"`
	Path     string    `json:"path"`
	Owner    string    `json:"owner"`
	Loads    int       `json:"loads"`
	LastLoad time.Time `json:"last_load,omitzero"`
}

// Bar counts the skills that were loaded so many times.
type Bar struct {
	Loads  string `json:"loads"`
	Skills int    `json:"skills"`
}

// Prefix is what an agent sends at the start of every request.
type Prefix struct {
	Sender string `json:"sender"`
	Basis  string `json:"basis"` // where the figures come from
	Bytes  int    `json:"bytes"`
	Tokens int    `json:"estimated_tokens"`
	Parts  []Part `json:"parts"`
}

// Part is a piece of a prefix. Its tokens are always an estimate, and its bytes are unless Measured.
type Part struct {
	Name     string `json:"name"`
	Bytes    int    `json:"bytes"`
	Tokens   int    `json:"estimated_tokens"`
	Measured bool   `json:"measured"`
}

// Measured reports whether the bytes of every part were.
func (p Prefix) Measured() bool {
	return !slices.ContainsFunc(p.Parts, func(part Part) bool { return !part.Measured })
}

func namesUnreadHistory(f Finding) bool {
	return f.Check == "unread" && slices.ContainsFunc(f.Items, func(item Item) bool { return item.Subject == "state.db" || item.Subject == "assay.db" })
}

// Scope says in one line what was read.
func (r Result) Scope() string {
	scope, h := Count(len(r.Skills), "skill"), r.History
	switch {
	case r.Kind == Folder:
		return scope
	case h.Messages == 0 && slices.ContainsFunc(r.Findings, namesUnreadHistory):
		return scope + "; its conversations could not be read"
	case h.Messages == 0:
		return scope + "; no conversations yet"
	}
	return fmt.Sprintf("%s; %s with %s, back to %s (%s of use)",
		scope, Count(h.Conversations, "conversation"), Count(h.Messages, "message"), Date(h.First), Count(h.DaysOfUse, "day"))
}
