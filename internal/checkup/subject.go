package checkup

import (
	"time"

	"github.com/assay-agent/assay/internal/learn/curate"
	"github.com/assay-agent/assay/internal/learn/probe"
	"github.com/assay-agent/assay/internal/memory/rules"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/trust"
)

// Subject is what has been read from a target, in terms that are the same for every kind.
type Subject struct {
	Target
	Program string // how to call the target's own agent on it, such as "hermes -p work"

	Skills   []curate.Skill
	Blames   map[string][]trust.Blame // by a skill's ID
	Problems []skill.Problem
	Machine  probe.Machine

	History History
	Uses    []time.Time // moments at which the agent was in use
	Keys    *Keys

	Files   []string // to search for keys
	Scripts []string // to search for keys, and for reads of the files that hold them
	EnvFile string   // where the agent means its keys to be, if that is in plain text

	Memories []Memory
	Heard    rules.Finder // fed with the user's own conversations
	Binding  []string     // directives, which memory cannot soften
	Jobs     []Job
	Prefixes []Prefix
	Advice   []string // on what to trim from the prefix

	Unread []Item   // what could not be read
	Notes  []string // what could not be checked
}

// NewSubject starts on a target. The redactor may know keys already, and will learn the target's.
func NewSubject(target Target, machine probe.Machine, redactor *redact.Redactor) *Subject {
	return &Subject{Target: target, Program: target.program(), Machine: machine, Blames: map[string][]trust.Blame{}, Keys: &Keys{Redactor: redactor}}
}

// Missed notes that a part of the target could not be read, if err says so.
func (s *Subject) Missed(what string, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			s.Missed(what, each)
		}
	} else if err != nil {
		s.Unread = append(s.Unread, Item{Subject: what, Detail: err.Error()})
	}
}

// Memory is a note that is in every prompt.
type Memory struct{ Path, Text string }

// Job is a scheduled job whose last run failed.
type Job struct {
	ID, Name string
	Failures int // in a row
	LastRun  time.Time
	Error    string
}
