package usermodel

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/fact"
	"github.com/assay-agent/assay/internal/text"
)

// Question is one that waits for the user.
type Question struct {
	ID     int64     `json:"id"`
	Asked  time.Time `json:"asked"`
	Stands string    `json:"stands"` // the words of the directive or the fact
	journal.MemoryQuestion
}

// Describe puts the question, with the ways to answer it.
func (q Question) Describe() string {
	subject, change := "It is on record that", "replaces it with that, or with words that you add"
	if q.Directive != "" {
		subject, change = "Directive "+q.Directive+" says", "removes it, or replaces it with words that you add"
	}
	return fmt.Sprintf("%s: %s\nYour recent messages suggest: %s\nDoes it still stand? It does until you answer.\n"+
		"  assay memory answer %d keep\n  assay memory answer %[4]d change   %s", subject, text.Line(q.Stands, 300), q.Observed, q.ID, change)
}

// Questions returns those that have no answer, about what is still in force.
func (m Model) Questions() ([]Question, error) {
	s, err := m.state()
	if err != nil {
		return nil, err
	}
	asked, err := m.standing(s.questions)
	return slices.DeleteFunc(asked, func(q Question) bool { return s.answered[q.ID] }), err
}

// standing leaves out the questions whose subject has since been changed or removed.
func (m Model) standing(entries []journal.Entry) ([]Question, error) {
	rules, err := m.Rules()
	questions := []Question{}
	for _, entry := range entries {
		asked, ok := entry.Body.(*journal.MemoryQuestion)
		if !ok {
			continue
		}
		q := Question{ID: entry.Seq, Asked: entry.Time, MemoryQuestion: *asked}
		if at := slices.IndexFunc(rules, func(r fact.Rule) bool { return r.ID == q.Directive }); at >= 0 {
			q.Stands = rules[at].Text
		} else if q.Fact != 0 {
			versions, err := m.Notes.Facts.History(q.Fact)
			if err != nil && !errors.Is(err, fact.ErrUnknown) {
				return nil, err
			}
			q.Stands = unchangedSince(versions, q.Fact)
		}
		if q.Stands != "" {
			questions = append(questions, q)
		}
	}
	return questions, err
}

// unchangedSince returns the words of a version, if the latest still says them.
func unchangedSince(versions []fact.Fact, id int64) string {
	for _, version := range versions {
		if latest := versions[len(versions)-1]; version.ID == id && !latest.Ended && journal.Wording(latest.Text) == journal.Wording(version.Text) {
			return latest.Text
		}
	}
	return ""
}

// question asks about a subject, unless the user has been asked about it before.
func (s *study) question(about item, c candidate) error {
	before, err := s.standing(s.state.questions)
	if err != nil || slices.ContainsFunc(before, func(q Question) bool { return journal.Wording(q.Stands) == journal.Wording(about.text) }) {
		return err
	}
	if about.note != nil {
		if s.Notes.Facts.Check(about.text) != nil {
			return nil //nolint:nilerr // a note with a key in it gets no record
		}
		if about.fact, err = s.Notes.Record(*about.note); err != nil {
			return err
		}
	}
	if err := s.store().AppendToHome(&journal.MemoryQuestion{Directive: about.directive, Fact: about.fact.ID, Observed: c.text, Evidence: c.evidence}); err != nil {
		return err
	}
	if s.state, err = s.Model.state(); err != nil {
		return err
	}
	asked, err := s.standing(s.state.questions[max(len(s.state.questions)-1, 0):])
	s.report.Questions = append(s.report.Questions, asked...)
	return err
}

// Close records the user's answer. The caller has made the change, if there is one.
func (m Model) Close(q Question, changed bool) error {
	return m.store().AppendToHome(&journal.MemoryAnswer{Question: q.ID, Changed: changed})
}
